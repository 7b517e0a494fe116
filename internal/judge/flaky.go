package judge

import (
	"slices"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// statusesAgain gives, for each test, its status in each round. "" is unreported.
func statusesAgain(tests []results.Test, rerun *Rerun, find finder) [][]results.Status {
	statuses := make([][]results.Status, len(tests))
	for _, round := range rerun.Rounds {
		m := match(tests, round.Tests, find, find)
		exact := map[identity]results.Status{}
		for _, test := range round.Tests {
			if test.Occurrence > 0 {
				exact[identityOf(test)] = test.Status
			}
		}
		for i, test := range tests {
			again, _ := m.found(i)
			if test.Occurrence > 0 {
				// Twins are rerun together, so a twin keeps its place among them.
				if status, ok := exact[identityOf(test)]; ok {
					again.Status = status
				}
			}
			statuses[i] = append(statuses[i], again.Status)
		}
	}
	return statuses
}

// maxChanceFailures is the most tests that we suspect of failing together by chance.
const maxChanceFailures = 5

// MayBeChance reports whether the repair is red in only a few tests, none of which is among the steady failures.
func (e *Evidence) MayBeChance(repair *Run, steady []results.Test) bool {
	failing, before := results.Leaves(e.Failing(repair)), identities(steady)
	return len(failing) > 0 && len(failing) <= maxChanceFailures && !e.Green(repair) && e.WantsRerun(repair) &&
		!slices.ContainsFunc(failing, func(test results.Test) bool { return before[identityOf(test)] })
}

func failedOnce(c *comparison) []report.Reason {
	if len(c.e.FailedOnce) == 0 {
		return nil
	}
	reason := about(c.e.FailedOnce, report.CodeFlaky, headNames(c.e.FailedOnce)+" failed on the repair, and then passed on it")
	reason.Check = c.e.Check.Name
	return one(reason)
}

func unsteadyOnRepair(c *comparison) []report.Reason {
	confirmation := c.e.Confirmation
	if confirmation == nil || confirmation.Stopped != "" || len(c.fixed) == 0 {
		return nil
	}
	fixed := later(c.fixed)
	var flaky, unreported []results.Test
	for i, statuses := range statusesAgain(fixed, confirmation, c.atRepair) {
		if slices.Contains(statuses, results.Failed) {
			flaky = append(flaky, fixed[i])
		} else if len(statuses) == 0 || slices.ContainsFunc(statuses, func(s results.Status) bool { return s != results.Passed }) {
			unreported = append(unreported, fixed[i])
		}
	}
	var found []report.Reason
	if len(flaky) > 0 {
		found = one(at(report.Reason{Code: report.CodeFlaky,
			Message: headNames(flaky) + " passed on the repair, and then failed on it"}, c.atRepair(flaky[0])))
	}
	if len(unreported) > 0 {
		found = append(found, report.Reason{Code: report.CodeUnconfirmed,
			Message: headNames(unreported) + " did not run again in the confirmation"})
	}
	return found
}

// WantsRerun reports whether a red run should be repeated to see if it is flaky.
// An install has had its second try, and a limit would only be waited for again.
func (e *Evidence) WantsRerun(r *Run) bool {
	return r != nil && r.Limit == "" && r.installed()
}

func unsteadyOnBase(c *comparison) []report.Reason {
	e := c.e
	run := e.Reproduction()
	switch {
	case e.RequireRed && run != nil && run.Phase == PhaseInstall && e.SameDependencies:
		return one(report.Reason{Code: report.CodeRegistry, Detail: run.Output,
			Message: "the base's install failed, and the same install then passed for the repair"})
	case !e.RequireRed || !e.WantsRerun(run):
		return nil
	case e.RedRerun == nil:
		return unconfirmed("the failure was not run a second time")
	case e.RedRerun.Stopped != "":
		return unconfirmed("the second run of the failure " + e.RedRerun.Stopped)
	}
	failing := results.Leaves(e.Failing(run))
	if len(failing) == 0 {
		if e.RedRerun.Whole == nil {
			return unconfirmed("the failure was not run a second time")
		}
		if e.Clean(e.RedRerun.Whole) {
			return one(report.Reason{Code: report.CodeFlaky, Detail: run.complaint(),
				Message: "the base was red, and then green when run again"})
		}
		return nil
	}
	find := c.atBase
	if run == e.NewTests {
		find = c.atRepair
	}
	var flaky []results.Test
	steady := false
	for i, statuses := range statusesAgain(failing, e.RedRerun, find) {
		if slices.Contains(statuses, results.Passed) {
			flaky = append(flaky, failing[i])
		} else if slices.Contains(statuses, results.Failed) {
			steady = true
		}
	}
	switch {
	case len(flaky) > 0 && steady:
		return say(report.CodeAlsoFlaky, headNames(flaky)+" failed on the base, and then passed on it")
	case len(flaky) > 0:
		return one(about(flaky, report.CodeFlaky, headNames(flaky)+verb(flaky, " is flaky: it", " are flaky: they")+
			" failed on the base, and then passed on it"))
	case !steady:
		return unconfirmed(headNames(failing) + " did not run again on the base")
	}
	return nil
}

// retried holds a fix whose tests needed a second try, and notes other tests that did.
func retried(c *comparison) []report.Reason {
	needsRetry := func(tests []results.Test) []results.Test {
		return slices.DeleteFunc(slices.Clone(tests), func(t results.Test) bool { return !t.Retried })
	}
	tests, fixed := needsRetry(c.e.Repair.Results.Tests), identities(later(c.fixed))
	if c.e.Confirmation != nil {
		for _, round := range c.e.Confirmation.Rounds {
			tests = append(tests, needsRetry(round.Tests)...)
		}
	}
	code := report.CodeAlsoFlaky
	if own := slices.DeleteFunc(slices.Clone(tests), func(t results.Test) bool { return !fixed[identityOf(t)] }); len(own) > 0 {
		tests, code = own[:1], report.CodeFlaky
	}
	if len(tests) == 0 {
		return nil
	}
	return say(code, headNames(tests)+" failed on the repair, and passed only when the runner tried again")
}
