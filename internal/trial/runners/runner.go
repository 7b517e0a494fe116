// Package runners runs a project's test command so that each test runner in it
// gives per-test results, and reruns chosen tests beside a canary. It knows no
// runner: each Language of a Request describes its own.
//
// The repository is not changed. Hooks go under /tmp in the sandbox, such as shims
// on PATH that call register from hooks/lib.sh. Each runner process claims a numbered
// folder there, records how it was started, and writes its own results. Flags would
// reach only the last command of a script; hooks see every runner, whatever started it.
//
// A rerun replays the recorded invocation, so lint and type steps are not repeated and never
// see the canary. It widens to the whole command when that is not enough.
//
// It may import files, results and sandbox.
package runners

import (
	"embed"
	"io"
	"io/fs"
	"slices"

	"github.com/repair-verify/repair-verify/internal/results"
)

// Language is the test runners of one language, and what makes them register.
type Language struct {
	Runners []Runner
	// Hooks has a folder "hooks", whose content goes to HooksDir. Its bin/ comes first on PATH, and
	// its unhook/*.sh are sourced when any shim registers, to undo Activate for the runner's children.
	Hooks embed.FS
	// Activate, if set, adds to a command's environment what loads the hooks.
	Activate func(env map[string]string)
	// Keep is a variable of Activate's that a rerun must not unset, though the runner's record lacks it.
	Keep string
	// Installed is the name of the folders, if any, that hold installed packages within the repository,
	// and Programs the path of their programs from a project's folder.
	Installed, Programs string
	// OtherReports names, by their root elements, the reports that are taken for JUnit's.
	OtherReports map[string]string
}

// Runner is what we know of one test runner.
type Runner struct {
	// Name is what its hook registers as, and ReportsAs the Runner of its tests, if that differs.
	Name, ReportsAs string
	// Launchers are the programs that do nothing but start it, if their names are not among its arguments.
	Launchers []string
	// Parse reads a process's results file, which is empty if it wrote none. Without it the file holds our events.
	Parse func(p *Process, r io.Reader) error
	// Replay, if set, narrows a recorded command line to the pick. The hook may instead read plan.json.
	Replay func(call Invocation, p Pick) []string
	// NamePattern, if set, gives plan.json its pattern for the given full names.
	NamePattern func(names []string) string
	// Canary writes the canaries for one suite. If there can be none, it returns an error that says why.
	Canary func(site Site) (Edit, error)
	// Loads, if set, returns a function that says how directly a suite loads a changed file.
	Loads func(tree fs.FS, changed []string) func(suite string) Closeness
	// SilentSuites means that Canary can serve a suite that reported no test.
	SilentSuites bool
}

// Closeness is how directly a suite loads a changed file.
type Closeness int

// The degrees of closeness, in order.
const (
	Unrelated Closeness = iota
	Indirect
	Direct
)

// Process is one runner process of a finished command.
type Process struct {
	Invocation
	Files   fs.FS
	Account *results.Account
	// Exit and Notes are the hook's files "exit" and "notes", if it wrote them.
	Exit, Notes string

	runner *Runner
	// overlaps means that the process before it was still running when it began.
	overlaps bool
	// masked means that its hook turned its failure into exit status 0.
	masked bool
	parsed bool
}

// ExplainExit records a failure of the command that its results do not show, as one outside any unit.
func (p *Process) ExplainExit(command, unit string) {
	switch {
	case p.Exit == "0" || !p.Account.Clean():
	case p.Exit == "":
		p.Account.CutShort("", command+" never finished")
	default:
		p.Account.Broken("", command+" failed outside any "+unit+", with status "+p.Exit)
	}
}

func (p *Process) parse(r io.Reader) error {
	if p.parsed = true; p.runner.Parse == nil {
		return results.ParseEvents(r, p.Account)
	}
	return p.runner.Parse(p, r)
}

// Pick is the part of an invocation to run again.
type Pick struct {
	// Suites are paths from the repository's root.
	Suites []string
	// Tests is nil when the suites are to run whole.
	Tests []results.Test
	// Canaries are the names that must run as well.
	Canaries []string
}

// runner finds a runner by the name that its hook registers as, or gives nil.
func (req Request) runner(name string) *Runner {
	for _, language := range req.Languages {
		if i := slices.IndexFunc(language.Runners, func(r Runner) bool { return r.Name == name }); i >= 0 {
			return &language.Runners[i]
		}
	}
	return nil
}

// installed lists the names of the folders that hold installed packages.
func (req Request) installed() (names []string) {
	for _, language := range req.Languages {
		if language.Installed != "" {
			names = append(names, language.Installed)
		}
	}
	return names
}
