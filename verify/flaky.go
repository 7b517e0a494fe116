package verify

import (
	"maps"
	"slices"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// lookPastFlakes gives a repair's new tests their run, where a flaky test made the base look red.
// The evidence stays as it was unless the base is then green, and some other test fails on the old code.
func (p *proof) lookPastFlakes() error {
	e := &p.evidence
	flaky := runners.TestNames(e.Failing(e.Red))
	isFlaky := func(r report.Reason) bool { return r.Code == report.CodeFlaky }
	// If CI was red, the flaky test may be why.
	if len(flaky) == 0 || !e.TestSideChanged || e.CI.Failed || !slices.ContainsFunc(p.inspection.Judge().Reasons, isFlaky) {
		return nil
	}
	base, _ := p.baseline.environment()
	again, err := p.session.executor.Run(p.session.ctx, p.trial(report.RunRed, base, p.repair.Base.Tree))
	if err != nil || !again.Summary.Green {
		return err
	}
	evidence, runs := *e, maps.Clone(p.results)
	e.Red, e.Confirmation, e.RedRerun = p.inspection.Narrow(again.Run), nil, nil
	if err := p.runNewTests(); err != nil {
		return err
	}
	isOther := func(test results.Test) bool { return !slices.Contains(flaky, test.Name) }
	if e.WasRed() || !slices.ContainsFunc(e.Failing(e.Reproduction()), isOther) {
		*e, p.results = evidence, runs
		return nil
	}
	if bench := p.result(report.RunConfirmation).Bench; bench != nil {
		bench.Close()
	}
	again.Notes = append(again.Notes, report.Notes(report.CodeAlsoFlaky, e.Check.Name,
		report.Names(flaky)+" failed on the base, and then passed on it")...)
	p.results[report.RunRed] = again
	return p.rerunBoth(&parallel.Group{})
}
