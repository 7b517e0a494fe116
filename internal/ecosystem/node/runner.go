package node

import (
	"bufio"
	"embed"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

//go:embed hooks
var runnerHooks embed.FS

// Runners implements ecosystem.Ecosystem.
func (Ecosystem) Runners() runners.Language {
	all := []runners.Runner{
		{Name: "jest", NamePattern: anyOf, Canary: jsDialect{only: true}.canary},
		{Name: "vitest", NamePattern: eitherSeparator, Canary: vitestCanary},
		// Mocha's .only reaches across files, so its hook, not the canary, sees that the canary runs.
		{Name: "mocha", NamePattern: anyOf, Canary: jsDialect{}.canary},
		// In node:test each file has a process of its own.
		{Name: "node", Replay: replayNode, Canary: jsDialect{module: "node:test", member: "test", only: true}.canary},
		{Name: "bun", Parse: parseBun, Replay: replayBun,
			Canary: jsDialect{module: "bun:test", member: "test", only: true}.canary},
		{Name: "ava", Canary: jsDialect{module: "ava", receiver: true, only: true}.canary},
		{Name: "tape", ReportsAs: "tap", Canary: jsDialect{module: "tape", receiver: true, ends: true}.canary},
		{Name: "tap", Parse: parseTap, Canary: tapCanary},
	}
	for i := range all {
		all[i].Loads = jsLoads
	}
	return runners.Language{
		Runners: all, Hooks: runnerHooks, Activate: preloadNode, Keep: "NODE_OPTIONS",
		Installed: "node_modules", Programs: "node_modules/.bin",
	}
}

// preloadNode serves every runner that Node.js runs.
func preloadNode(env map[string]string) {
	for _, name := range []string{"NODE_OPTIONS", "npm_config_node_options"} {
		if value, set := env[name]; set || name == "NODE_OPTIONS" {
			env[name] = strings.TrimSpace(value + " --require " + runners.HooksDir + "/js/preload.cjs")
		}
	}
}

func replayNode(call runners.Invocation, p runners.Pick) []string {
	// Without its parent, the file's process must print for people.
	args := []string{"env", "-u", "NODE_TEST_CONTEXT", call.Args[0]}
	names := slices.Clone(p.Canaries)
	for _, test := range p.Tests {
		// Versions differ on whether a subtest needs a match of its own.
		names = append(append(names, test.Name), strings.Split(test.Name, " > ")...)
	}
	filtered := slices.ContainsFunc(call.Args, func(arg string) bool { return strings.HasPrefix(arg, "--test-name-pattern") })
	if (p.Tests != nil || filtered) && len(names) > 0 {
		args = append(args, "--test-name-pattern="+anyOf(names))
	}
	return append(args, call.Args[1:]...)
}

func parseBun(p *runners.Process, r io.Reader) error {
	reader := bufio.NewReader(r)
	if _, err := reader.Peek(1); err == nil {
		if err := results.ParseJUnit(reader, results.JUnitOptions{Dir: p.Dir, Nested: true,
			LoadFailure: "(unhandled error)"}, p.Account); err != nil {
			return err
		}
	} else if p.Exit == "" || p.Exit == "0" && !slices.Contains(p.Args, "--pass-with-no-tests") {
		p.Account.CutShort("", "bun stopped before it had reported its tests")
	}
	if p.Exit != "0" && p.Account.Clean() {
		p.Account.Broken("", "bun failed outside any test, with status "+p.Exit)
	}
	return nil
}

func replayBun(call runners.Invocation, p runners.Pick) []string {
	args := slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool { return arg == "--coverage" })
	at := slices.Index(args, "test") + 1
	for _, suite := range p.Suites {
		args = slices.Insert(args, at, runners.InBox(suite))
	}
	if p.Tests != nil {
		args = append(args, "--test-name-pattern="+eitherSeparator(append(results.Names(p.Tests), p.Canaries...)))
	}
	return args
}

// parseTap reads the test file's path, and then what that file printed.
func parseTap(p *runners.Process, r io.Reader) error {
	reader := bufio.NewReader(r)
	first, _ := reader.ReadSlice('\n') // a fault shows again below
	suite := strings.TrimSpace(string(first))
	p.Account.Loaded(suite)
	_, err := results.ParseTAP(reader, results.TAPOptions{Suite: suite, FoldAssertions: true}, p.Account)
	return err
}

// anyOf is a JavaScript pattern for text that ends with one of the names.
func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(strings.TrimSuffix(name, "…"))
		if !strings.HasSuffix(name, "…") { // a long name is kept only in part
			quoted[i] += "$"
		}
	}
	slices.Sort(quoted)
	return `(?:^|\s)(?:` + strings.Join(slices.Compact(quoted), "|") + ")"
}

// eitherSeparator serves runners that show a name's parts joined by " > " and match them joined by spaces.
func eitherSeparator(names []string) string {
	return strings.ReplaceAll(anyOf(names), " > ", " (?:> )?")
}
