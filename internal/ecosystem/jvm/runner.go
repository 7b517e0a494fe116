package jvm

import (
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

//go:embed hooks
var runnerHooks embed.FS

// Runners implements ecosystem.Ecosystem. The builds are the runners, whichever test framework they start.
func (Ecosystem) Runners() runners.Language {
	return runners.Language{Hooks: runnerHooks, Runners: []runners.Runner{
		{Name: "maven", Launchers: []string{"mvn", "mvnw"}, Parse: parseMaven, Replay: replayMaven, Canary: canary, Loads: loads},
		{Name: "gradle", Launchers: []string{"gradlew"}, Parse: parseGradle, Replay: replayGradle, Canary: canary, Loads: loads},
	}}
}

var (
	// integrationTest matches the classes that Failsafe runs unless it is told otherwise.
	integrationTest = lazily(`^IT[A-Z]|IT(Case)?$`)
	laterPhase      = lazily(`^(package|verify|install|deploy|integration-test)$`)
	takesValue      = lazily(`^(-[DPfsT]|-pl|-rf|--(projects|activate-profiles|file|settings))$`)
	notInPattern    = lazily(`\W`)
)

// picked gives the methods to run in each top-level class. A class with none runs whole.
func picked(p runners.Pick) map[string][]string {
	classes := map[string][]string{}
	for _, suite := range p.Suites {
		var methods []string
		if p.Tests != nil {
			methods = slices.Clone(p.Canaries)
		}
		class := testside.Stem(suite)
		for _, test := range p.Tests {
			if test.Suite == suite {
				owners, method := splitName(test.Name)
				class, methods = append(owners, class)[0], append(methods, notInPattern().ReplaceAllString(method, "*"))
			}
		}
		classes[class] = append(classes[class], methods...)
	}
	return classes
}

// replayMaven stops after the phase that runs the tests, and leaves out the goals that follow it.
func replayMaven(call runners.Invocation, p runners.Pick) []string {
	patterns := map[bool][]string{}
	for class, methods := range picked(p) {
		pattern := class + "*"
		if len(methods) > 0 {
			pattern += "#" + strings.Join(methods, "*+") + "*"
		}
		patterns[integrationTest().MatchString(class)] = append(patterns[integrationTest().MatchString(class)], pattern)
	}
	var args []string
	tested := false
	for i, arg := range call.Args {
		switch {
		case i == 0 || strings.HasPrefix(arg, "-") || takesValue().MatchString(call.Args[i-1]):
		case arg == "clean", tested && strings.Contains(arg, ":") && !strings.Contains(arg, "failsafe:"):
			continue
		case arg == "test" || laterPhase().MatchString(arg):
			if tested = true; patterns[true] == nil {
				arg = "test"
			}
		}
		args = append(args, arg)
	}
	selection := func(patterns []string) string { return strings.Join(append(patterns, "NoOtherTest"), ",") }
	return append(args, "-Dtest="+selection(patterns[false]), "-Dit.test="+selection(patterns[true]),
		"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false", "-Dit.failIfNoSpecifiedTests=false",
		"-Dfailsafe.failIfNoSpecifiedTests=false")
}

func replayGradle(call runners.Invocation, p runners.Pick) []string {
	var patterns []string
	for class, methods := range picked(p) {
		if len(methods) == 0 {
			methods = []string{""}
		}
		for _, method := range methods {
			patterns = append(patterns, "*"+class+"*."+method+"*")
		}
	}
	args := slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool { return arg == "clean" })
	return append(args, "-Drepair-verify.tests="+strings.Join(patterns, ","))
}

// loads takes a suite to load the classes that it names, and perhaps the rest of its module.
func loads(tree fs.FS, changed []string) func(string) runners.Closeness {
	var classes []string
	modules := map[string]bool{}
	for _, name := range changed {
		if modules[moduleOf(name)] = true; Syntax.Reads(name) {
			classes = append(classes, regexp.QuoteMeta(strings.ToValidUTF8(testside.Stem(name), "")))
		}
	}
	named := regexp.MustCompile(`\b(` + strings.Join(append(classes, `[^\s\S]`), "|") + `)\b`)
	return func(suite string) runners.Closeness {
		switch {
		case named.MatchString(runners.ReadSource(tree, suite)):
			return runners.Direct
		case modules[moduleOf(suite)]:
			return runners.Indirect
		}
		return runners.Unrelated
	}
}

func moduleOf(name string) string {
	module, _, _ := strings.Cut("/"+name, "/src/")
	return module
}
