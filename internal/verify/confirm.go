package verify

import (
	"reflect"
	"slices"
	"sync"

	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/runners"
)

// guess is a confirmation of the tests that failed on the base, as the base ran them.
type guess struct {
	selection runners.Selection
	result    func() (*record, error)
}

// rerunEarly starts the reruns that a good repair will need, on a core that the repair run leaves idle.
func (p *proof) rerunEarly(red *record) {
	early := judge.Evidence{Check: p.check}
	failing := early.Failing(red.Run)
	if p.repeat = p.rounds(failing); !early.WantsRerun(red.Run) || len(failing) == 0 {
		return
	}
	if p.policy.RequireRed {
		p.inBackground(func() (*record, error) { return p.baseline.redRerun(p.repeat) })
	}
	// Several candidates keep every core busy, and edited tests may not be the same tests.
	if !red.Summary.Cached || len(p.heads) > 1 || slices.ContainsFunc(p.changed, p.testSideName) || p.stand() != nil || p.footing.failure != nil {
		return
	}
	job := p.job(report.RunConfirmation, p.footing, p.head.tree)
	// It is shown only if it is used.
	job.stages = &stages{}
	selection := runners.Selection{Recipe: red.Recipe, Tests: failing, Repeat: p.repeat, Canary: true, All: red.Run.Results.Tests}
	p.guess = &guess{selection, sync.OnceValues(func() (*record, error) { return p.baseline.rerun(job, selection) })}
	p.inBackground(p.guess.result)
}

// inBackground starts memoised work. Whoever needs it asks again, and gets its error then.
func (p *proof) inBackground(work func() (*record, error)) {
	p.background.Go(func() { _ = guarded(func() error { _, err := work(); return err }) })
}

// fits reports whether the guess is the very confirmation that the repair run calls for.
func (g *guess) fits(wanted runners.Selection) bool {
	sameTest := func(a, b results.Test) bool {
		return a.Suite == b.Suite && a.Name == b.Name && a.Occurrence == b.Occurrence
	}
	sameCall := func(a, b runners.Invocation) bool {
		return a.Runner == b.Runner && a.Dir == b.Dir && a.Environment == b.Environment && slices.Equal(a.Args, b.Args)
	}
	return len(g.selection.All) == len(wanted.All) && slices.EqualFunc(g.selection.Tests, wanted.Tests, sameTest) &&
		slices.EqualFunc(g.selection.Recipe.Invocations, wanted.Recipe.Invocations, sameCall) &&
		reflect.DeepEqual(g.selection.Recipe.Environments, wanted.Recipe.Environments)
}

// confirm reruns the fixed tests on the repair, beside a canary.
func (p *proof) confirm(fixed []results.Test) error {
	if !p.evidence.WantsConfirmation() {
		return nil
	}
	repair, job := p.record(report.RunRepair), p.job(report.RunConfirmation, p.footing, p.head.tree)
	source := slices.DeleteFunc(slices.Clone(p.changed), p.rules.Is)
	selection := runners.Selection{Recipe: repair.Recipe, Tests: fixed, Repeat: p.repeat, Canary: true, Changed: source, All: repair.Run.Results.Tests}
	if p.guess != nil && p.guess.fits(selection) {
		done := job.stages.begin(job.stage)
		r, err := p.guess.result()
		if err != nil {
			done(outcomeOr(err, ""), 0)
			return err
		}
		done(r.outcome()+", begun beside the repair run", 0)
		return p.keep(r, nil)
	}
	if p.guess != nil {
		// It writes to the same log.
		_, _ = p.guess.result()
	}
	return p.keep(p.baseline.rerun(job, selection))
}

// rerunFailure repeats the run that showed the failure.
func (p *proof) rerunFailure() error {
	e := &p.evidence
	run := e.Reproduction()
	switch {
	case !p.policy.RequireRed || !e.WantsRerun(run):
		return nil
	case run == e.Red:
		return p.keep(p.baseline.redRerun(p.repeat))
	}
	tree, err := p.newTests()
	if err != nil {
		return err
	}
	base, _ := p.baseline.footing()
	return p.keep(p.baseline.rerunFailure(p.job(report.RunRedRerun, base, tree), p.record(report.RunNewTests), e.Failing(run), p.repeat))
}
