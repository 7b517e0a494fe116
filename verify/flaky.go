package verify

import (
	"fmt"
	"slices"

	"github.com/repair-verify/repair-verify/internal/inspect"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/trial"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// chanceRetries is how often a whole run is repeated for tests that pass alone.
const chanceRetries = 2

// retryChanceFailures repeats a run of the repair's source if the tests that failed in it pass when tried alone.
// The repair may have made those tests flaky, so a later green run is still held.
func (p *proof) retryChanceFailures(whole trial.Trial) error {
	e, first := &p.evidence, p.result(whole.Name)
	steady := e.Failing(p.result(report.RunRed).Run)
	if p.rounds > 1 && whole.Name == report.RunRepair && !e.Bystander {
		// The base's failures look as if they could be chance too.
		steady = nil
	}
	if !e.MayBeChance(first.Run, steady) {
		return nil
	}
	t := whole
	t.Name, t.Stages, t.Artifacts, t.Log = report.RunConfirmation, nil, false, p.place(whole.Name+"-alone").Log
	t.Rerun = &runners.Selection{Recipe: first.Recipe, Tests: e.Failing(first.Run), Canary: true, All: first.Run.Results.Tests}
	alone, err := p.session.executor.Run(p.session.ctx, t)
	if err != nil {
		return err
	} else if alone.Bench != nil {
		alone.Bench.Close()
	}
	if !slices.ContainsFunc(alone.Rerun.Rounds, func(round results.Set) bool {
		return len(round.Tests) > 0 && len(judge.Failures(round)) == 0
	}) {
		return nil
	}
	var failed []results.Test
	for try := 2; try <= 1+chanceRetries && e.MayBeChance(p.result(whole.Name).Run, steady); try++ {
		failed = append(failed, e.Failing(p.result(whole.Name).Run)...)
		whole.Log = p.place(fmt.Sprint(whole.Name, "-", try)).Log
		if err := p.run(whole); err != nil {
			return err
		}
	}
	// What fails to the last has not been shown to be chance.
	last := e.Failing(p.result(whole.Name).Run)
	for _, test := range failed {
		if !anyOf([]results.Test{test}, slices.Concat(last, e.FailedOnce)) {
			e.FailedOnce = append(e.FailedOnce, test)
		}
	}
	return nil
}

// retryOriginalTests keeps a chance failure from being put down to the repair's edits of the tests.
// Most failures there are changed expectations, so it spends no run on a test that shows no sign of chance.
func (p *proof) retryOriginalTests(original trial.Trial) error {
	failing := p.evidence.Failing(p.result(original.Name).Run)
	if len(failing) == 0 || inspect.Rounds(p.repair, p.evidence.Check, failing) <= 1 {
		return nil
	}
	return p.retryChanceFailures(original)
}

// onlyBaseFlaked reports whether all that holds the repair is a test that failed on the base by chance.
func (p *proof) onlyBaseFlaked() bool {
	e := &p.evidence
	// If CI was red, the flaky test may be why.
	if !e.TestSideChanged || e.Bystander || e.FailedJob != "" || e.Confirmation == nil || len(e.FailedOnce) > 0 {
		return false
	}
	for _, run := range append([]results.Set{e.Repair.Results}, e.Confirmation.Rounds...) {
		if slices.ContainsFunc(run.Tests, func(t results.Test) bool { return t.Retried }) {
			return false
		}
	}
	reasons := slices.DeleteFunc(p.inspection.Judge().Reasons, func(r report.Reason) bool { return r.Code == report.CodeRepaired })
	return len(reasons) == 1 && reasons[0].Code == report.CodeFlaky && !slices.ContainsFunc(e.Confirmation.Rounds,
		func(round results.Set) bool { return anyOf(judge.Failures(round), e.Failing(e.Red)) })
}

// anyOf reports whether two lists share the name of a test.
func anyOf(tests, among []results.Test) bool {
	names := results.Names(among)
	return slices.ContainsFunc(results.Names(tests), func(name string) bool { return slices.Contains(names, name) })
}

// lookPastFlakes gives a repair's new tests their run, where a flaky test made the base look red.
// The evidence stays as it was unless the base is then green, and only other tests fail on the old code.
func (p *proof) lookPastFlakes() error {
	e := &p.evidence
	red, flaky := e.Red, e.Failing(e.Red)
	if len(flaky) == 0 || !p.onlyBaseFlaked() {
		return nil
	}
	base, _ := p.baseline.environment()
	again, err := p.session.executor.Run(p.session.ctx, p.trial(report.RunRed, base, p.repair.Base.Tree))
	if err != nil || !e.Clean(again.Run) {
		return err
	}
	e.Red = p.inspection.Narrow(again.Run)
	if err := p.runNewTests(); err != nil {
		return err
	}
	if failing := e.Failing(e.Reproduction()); len(failing) == 0 || anyOf(failing, flaky) {
		e.Red, e.NewTests, e.NewNames = red, nil, nil
		return nil
	}
	if bench := p.result(report.RunConfirmation).Bench; bench != nil {
		bench.Close()
	}
	again.Notes = append(again.Notes, report.Notes(report.CodeAlsoFlaky, e.Check.Name,
		report.Names(results.Names(flaky))+" failed on the base, and then passed on it")...)
	e.Confirmation, e.RedRerun = nil, nil
	p.results[report.RunRed] = again
	// A suite that has flaked once may have done so twice.
	return p.rerunBoth(&parallel.Group{}, max(p.rounds, inspect.WaryRounds))
}
