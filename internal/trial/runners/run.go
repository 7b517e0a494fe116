package runners

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Request is a test command to run.
type Request struct {
	// Languages describe the runners to follow.
	Languages []Language
	// Command's Stdout and Stderr are replaced by Log.
	Command sandbox.Command
	// Steps, if set, runs in place of Command, which then has no Args and says only where the steps start from.
	Steps Steps
	// Files is the tree in the box.
	Files fs.FS
	// JUnit holds globs of report files, from the command's folder.
	JUnit []string
	// FindReports has any JUnit file that the command wrote count, if there are no other results.
	FindReports bool
	Log         io.Writer
	// PastFailures has a followed runner that ends with failed tests exit 0, so that later steps run.
	// It also keeps the runner from stopping at its first failure. Rerun does not mask.
	PastFailures bool
}

// Outcome is what a test command gave.
type Outcome struct {
	Exit    sandbox.Exit
	Results results.Set
	Recipe  Recipe
	// Masked means that, under PastFailures, a runner with failed tests exited 0.
	Masked bool
	// Unmasked means that, under PastFailures, some failure was not masked, so later steps may not have run.
	Unmasked bool
	// found lists the files that FindReports found.
	found []string
}

// session is a request in its box.
type session struct {
	Request
	box *sandbox.Box
	// from and to bound the Steps that make the whole command.
	from, to int
}

func newSession(box *sandbox.Box, req Request) session {
	req.Log = cmp.Or(req.Log, io.Discard)
	return session{Request: req, box: box, to: math.MaxInt}
}

// Run runs the request's command in the box and gathers what its runners report.
func Run(ctx context.Context, box *sandbox.Box, req Request) (Outcome, error) {
	var plan []sandbox.File
	if req.PastFailures {
		plan = []sandbox.File{{Path: planDir + "/past-failures", Mode: 0o644}}
	}
	return newSession(box, req).execute(ctx, plan, req.Command)
}

// execute runs commands in turn under a plan, until one hits a limit. Exit is that of the last to fail.
func (s session) execute(ctx context.Context, plan []sandbox.File, commands ...sandbox.Command) (Outcome, error) {
	if err := s.install(ctx, plan); err != nil {
		return Outcome{}, err
	}
	oldReports, err := s.fingerprintReports(ctx)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	printed, endTAP := listenForTAP(s.collector().Account("tap"))
	defer endTAP()
	exec := func(command sandbox.Command) (sandbox.Exit, error) {
		command = s.hooked(command)
		command.Stdout, command.Stderr = io.MultiWriter(s.Log, printed), s.Log
		return s.box.Exec(ctx, command)
	}
	stepOf := map[int]int{}
	for _, command := range commands {
		var exit sandbox.Exit
		if command.Args != nil {
			exit, err = exec(command)
		} else {
			exit, err = s.followSteps(ctx, exec, stepOf)
		}
		if err != nil {
			return Outcome{}, err
		}
		outcome.Exit.Duration += exit.Duration
		if !exit.OK() {
			outcome.Exit.Code, outcome.Exit.Limit = exit.Code, exit.Limit
		}
		if exit.Limit != "" {
			break
		}
	}

	g := gatherer{session: s, collector: s.collector(), slots: map[int]*Process{}, environments: map[string]int{}}
	if err := g.gather(ctx); err != nil {
		return Outcome{}, err
	}
	for number, p := range g.slots {
		p.Step = stepOf[number]
	}
	var accounts []*results.Account
	masked := map[*results.Account]bool{}
	for _, p := range g.processes {
		accounts, p.Suites = append(accounts, p.Account), p.Account.Suites()
		g.recipe.Invocations = append(g.recipe.Invocations, p.Invocation)
		if p.masked {
			masked[p.Account] = true
		}
	}
	if outcome.Exit.OK() && len(masked) == 0 {
		g.forgiveRetries()
	}
	if accounts, err = g.addReports(ctx, oldReports, append(accounts, g.stray...)); err != nil {
		return Outcome{}, err
	}
	if accounts, outcome.found, err = g.addFallback(ctx, accounts, endTAP()); err != nil {
		return Outcome{}, err
	}
	outcome.Results, outcome.Recipe = results.Merge(accounts...), g.recipe
	if s.PastFailures {
		outcome.settleMasks(accounts, masked)
	}
	return outcome, nil
}

// addFallback adds, where no runner reported anything, the JUnit files that the run wrote or else its TAP.
// A followed runner's own TAP would make a test of a file that failed to load.
func (g *gatherer) addFallback(ctx context.Context, accounts []*results.Account, tap *results.Account) (
	_ []*results.Account, names []string, err error,
) {
	reported := func(a *results.Account) bool { return a.Len() > 0 || !a.Clean() }
	if g.FindReports && !slices.ContainsFunc(accounts, reported) {
		var found []*results.Account
		found, names, err = g.findReports(ctx)
		accounts = append(accounts, found...)
	}
	if tap != nil && !slices.ContainsFunc(accounts, reported) {
		accounts = append(accounts, tap)
	}
	return accounts, names, err
}

func (s session) collector() *results.Collector {
	return results.NewCollector(sandbox.WorkDir, s.installed()...)
}

// settleMasks checks the hooks' work against the whole accounts, of which a hook sees only a part.
func (o *Outcome) settleMasks(accounts []*results.Account, masked map[*results.Account]bool) {
	o.Masked = len(masked) > 0
	o.Unmasked = slices.ContainsFunc(accounts, func(a *results.Account) bool {
		return !a.Clean() && !masked[a] || masked[a] && !a.OnlyTestsFailed()
	})
	if o.Masked && o.Unmasked && o.Exit.OK() {
		o.Exit.Code = 1
	}
}
