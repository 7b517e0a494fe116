package verify

import (
	"slices"

	"github.com/repair-verify/repair-verify/internal/inspect"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// retryChanceFailures runs the repair again if the tests that fail on it pass when tried alone.
// The repair may have made those tests flaky, so a green second run is still held.
func (p *proof) retryChanceFailures() error {
	e, first := &p.evidence, p.result(report.RunRepair)
	failing, steady := e.Failing(first.Run), e.Failing(p.result(report.RunRed).Run)
	if p.rounds > 1 {
		// The base's failures look as if they could be chance too.
		steady = nil
	}
	if !e.MayBeChance(first.Run, steady) {
		return nil
	}
	t := p.trial(report.RunConfirmation, p.environment, p.repair.Head.Tree)
	t.Stages, t.Log = nil, p.place("failures-alone").Log
	t.Rerun = &runners.Selection{Recipe: first.Recipe, Tests: failing, Canary: true, All: first.Run.Results.Tests}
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
	e.FailedOnce = failing
	t = p.trial(report.RunRepair, p.environment, p.repair.Head.Tree)
	t.Artifacts, t.Log = true, p.place("repair-again").Log
	return p.run(t)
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
	names := runners.TestNames(among)
	return slices.ContainsFunc(runners.TestNames(tests), func(name string) bool { return slices.Contains(names, name) })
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
		report.Names(runners.TestNames(flaky))+" failed on the base, and then passed on it")...)
	e.Confirmation, e.RedRerun = nil, nil
	p.results[report.RunRed] = again
	// A suite that has flaked once may have done so twice.
	return p.rerunBoth(&parallel.Group{}, max(p.rounds, inspect.WaryRounds))
}
