package verify

import (
	"reflect"
	"slices"
	"sync"

	"github.com/repair-verify/repair-verify/internal/inspect"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/trial"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// earlyConfirmation reruns the tests that failed on the base, as the base ran them, before the repair run has ended.
type earlyConfirmation struct {
	selection runners.Selection
	result    func() (*trial.Result, error)
}

// rerunEarly starts the reruns that a good repair will need, on a core that the repair run leaves idle.
func (p *proof) rerunEarly(red *trial.Result) {
	s, e := p.session, judge.Evidence{Check: p.evidence.Check}
	failing := e.Failing(red.Run)
	if p.rounds = inspect.Rounds(p.repair, e.Check, failing); !e.WantsRerun(red.Run) || len(failing) == 0 {
		return
	}
	rerunRed := func() (err error) {
		if s.subject.Policy.RequireRed {
			_, err = p.baseline.rerun(p.rounds)
		}
		return err
	}
	// Several candidates keep every core busy, and edited tests may not be the same tests.
	if !red.Summary.Cached || len(s.subject.Heads) > 1 || slices.ContainsFunc(p.repair.Changed, subject.Rules(e.Check).Is) ||
		p.install() != nil || p.environment.Failure != nil {
		s.background.Go(rerunRed)
		return
	}
	t := p.trial(report.RunConfirmation, p.environment, p.repair.Head.Tree)
	// It is shown only if it is used.
	t.Stages = nil
	t.Rerun = &runners.Selection{Recipe: red.Recipe.Moved(p.repair.Base.Hash, p.repair.Head.Hash), Tests: failing,
		Repeat: p.rounds, Canary: true, All: red.Run.Results.Tests}
	p.early = &earlyConfirmation{*t.Rerun, sync.OnceValues(func() (*trial.Result, error) { return s.executor.Run(s.ctx, t) })}
	result := p.early.result
	s.background.Go(func() error {
		r, err := result()
		if err != nil {
			return err
		} else if r.Summary.Green {
			// It comes second, so as not to take the core from the run that can end the proof.
			return rerunRed()
		}
		p.cutShortIfUnrepaired(red, r)
		return nil
	})
}

// fits reports whether this is the very confirmation that the repair run calls for.
func (c *earlyConfirmation) fits(wanted *runners.Selection) bool {
	sameTest := func(a, b results.Test) bool {
		return a.Suite == b.Suite && a.Name == b.Name && a.Occurrence == b.Occurrence
	}
	sameCall := func(a, b runners.Invocation) bool {
		return a.Runner == b.Runner && a.Dir == b.Dir && a.Environment == b.Environment && slices.Equal(a.Args, b.Args)
	}
	return len(c.selection.All) == len(wanted.All) && slices.EqualFunc(c.selection.Tests, wanted.Tests, sameTest) &&
		slices.EqualFunc(c.selection.Recipe.Invocations, wanted.Recipe.Invocations, sameCall) &&
		reflect.DeepEqual(c.selection.Recipe.Environments, wanted.Recipe.Environments)
}

// confirm reruns the fixed tests on the repair, beside a canary.
func (p *proof) confirm(fixed []results.Test, rounds int) error {
	if !p.evidence.WantsConfirmation() {
		return nil
	}
	repair, t := p.result(report.RunRepair), p.trial(report.RunConfirmation, p.environment, p.repair.Head.Tree)
	t.Rerun = &runners.Selection{Recipe: repair.Recipe, Tests: fixed, Repeat: rounds, Canary: true, All: repair.Run.Results.Tests,
		Changed: slices.DeleteFunc(slices.Clone(p.repair.Changed), p.inspection.Rules.Is)}
	if p.early == nil {
		return p.run(t)
	}
	if !p.early.fits(t.Rerun) {
		// It writes to the same log.
		_, _ = p.early.result()
		return p.run(t)
	}
	done := t.Stages.Begin(t.Stage)
	r, err := p.early.result()
	if err == nil && r.AsBefore {
		// The whole run passed them, so they may need other tests beside them.
		t.Stages = nil
		r, err = p.session.executor.Run(p.session.ctx, t)
	}
	if err != nil {
		done(trial.OutcomeOr(err, ""), 0)
		return err
	}
	done(r.Outcome()+", begun beside the repair run", 0)
	return p.keep(r, nil)
}

// rerunFailure repeats the run that showed the failure.
func (p *proof) rerunFailure(rounds int) error {
	e := &p.evidence
	run := e.Reproduction()
	switch {
	case !e.RequireRed || !e.WantsRerun(run):
		return nil
	case run == e.Red:
		return p.keep(p.baseline.rerun(rounds))
	}
	tree, err := p.newTests()
	if err != nil {
		return err
	}
	base, _ := p.baseline.environment()
	return p.keep(p.session.repeatFailure(p.trial(report.RunRedRerun, base, tree), p.reproduction(), e.Failing(run), rounds))
}
