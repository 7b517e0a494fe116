package runners

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Recipe records how a command started its runners. It comes from code that
// nobody has reviewed, so it is only ever carried out in a sandbox.
type Recipe struct {
	Invocations []Invocation `json:"invocations,omitempty"`
	// Environments holds each distinct set of changes to the command's
	// environment: NAME=value, or NAME alone for one that was removed.
	Environments [][]string `json:"environments,omitempty"`
}

// Invocation is the start of one runner process.
type Invocation struct {
	Runner string   `json:"runner"`
	Args   []string `json:"args"`
	// Dir is absolute, in the box.
	Dir string `json:"dir"`
	// Environment is an index into the Recipe's Environments.
	Environment int `json:"environment"`
	// Step is the index of the job's step that started it.
	Step int `json:"step,omitempty"`
	// Suites are those that it loaded.
	Suites []string `json:"suites,omitempty"`
}

// Moved gives the recipe as it would be on another commit, whose hash a job's variables carry.
func (r Recipe) Moved(from, to string) Recipe {
	moved := Recipe{Invocations: r.Invocations}
	for _, changes := range r.Environments {
		changes = slices.Clone(changes)
		for i := range changes {
			changes[i] = strings.ReplaceAll(changes[i], from, to)
		}
		moved.Environments = append(moved.Environments, changes)
	}
	return moved
}

// IsAllOf reports whether a command did nothing but start its runner: each of its words is a flag or the runner's.
// A replay of the runner then leaves out nothing that the tests may need, such as a build.
func (r Recipe) IsAllOf(words []string, languages []Language) bool {
	own := map[string]bool{}
	for _, call := range r.Invocations {
		names := append([]string{call.Runner}, call.Args...)
		if runner := (Request{Languages: languages}).runner(call.Runner); runner != nil {
			names = append(names, runner.Launchers...)
		}
		for _, arg := range names {
			own[path.Base(arg)] = true
		}
	}
	isOther := func(word string) bool { return !own[path.Base(word)] && !strings.HasPrefix(word, "-") }
	return len(words) > 0 && !slices.ContainsFunc(words, isOther)
}

// parseStart reads a hook's start record: the runner, its folder, the number of
// arguments, the arguments and the environment, each ended by a zero byte.
// It returns the environment as changes to base.
func parseStart(record string, base map[string]string) (call Invocation, changes []string, ok bool) {
	fields := strings.Split(strings.TrimSuffix(record, "\x00"), "\x00")
	if len(fields) < 4 {
		return call, nil, false
	}
	count, err := strconv.Atoi(fields[2])
	if err != nil || count < 1 || count > len(fields)-3 || !strings.HasPrefix(fields[1], "/") {
		return call, nil, false
	}
	call = Invocation{Runner: strings.Clone(fields[0]), Dir: strings.Clone(fields[1])}
	for _, arg := range fields[3 : 3+count] {
		call.Args = append(call.Args, strings.Clone(arg))
	}
	removed := maps.Clone(base)
	for _, variable := range fields[3+count:] {
		name, value, found := strings.Cut(variable, "=")
		delete(removed, name)
		if was, had := base[name]; found && name != "" && name != "_" && (!had || was != value) {
			changes = append(changes, strings.Clone(variable))
		}
	}
	changes = slices.AppendSeq(changes, maps.Keys(removed))
	slices.Sort(changes)
	return call, changes, true
}

// command starts args as the invocation was started. env is the environment that the changes apply to.
func (r *rerun) command(call Invocation, args []string, env map[string]string) sandbox.Command {
	command := sandbox.Command{Dir: call.Dir, Env: env}
	if call.Environment >= 0 && call.Environment < len(r.Recipe.Environments) {
		for _, change := range r.Recipe.Environments[call.Environment] {
			if name, value, set := strings.Cut(change, "="); set {
				env[name] = value
			} else if !slices.ContainsFunc(r.Languages, func(l Language) bool { return l.Keep == name }) {
				command.Args = append(command.Args, "-u", name)
			}
		}
	}
	if len(command.Args) > 0 {
		command.Args = append([]string{"env"}, command.Args...)
	}
	command.Args = append(command.Args, args...)
	return command
}
