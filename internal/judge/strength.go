package judge

import (
	"cmp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// weakEvidence asks for per-test results and a canary, unless the policy does without.
func weakEvidence(c *comparison) []report.Reason {
	e := c.e
	gap := func(evidence config.Acceptable, code report.Code, message string) []report.Reason {
		if slices.Contains(e.Check.Accept, evidence) {
			return say(report.CodeWeakerEvidence, "the policy accepts this: "+message)
		}
		return one(report.Reason{Code: code, Message: message, Policy: "accept: [" + string(evidence) + "]"})
	}
	if e.IsJob && e.Reproduction() == nil && !e.TestSideChanged {
		// No proof rests on this job's tests.
		gap = func(_ config.Acceptable, _ report.Code, message string) []report.Reason {
			return one(report.Reason{Code: report.CodeWeakerEvidence, Message: "in " + e.Check.Name + ", " + message})
		}
	}
	switch {
	case len(e.Repair.Results.Unread) > 0 && (len(e.Repair.Results.Tests) > 0 || len(e.Red.Results.Tests) > 0):
		return unconfirmed("some results could not be read: " + e.Repair.Results.Unread[0])
	case len(e.Repair.Results.Unread) > 0:
		return gap(config.NoResults, report.CodeNoResults, "there are no per-test results: "+e.Repair.Results.Unread[0])
	case len(e.Repair.Results.Tests) == 0 && (e.Check.Kind != config.KindTest ||
		len(c.silenced)+len(c.dropped)+len(e.Repair.Results.CutShort) > 0):
		// Lint has no tests, and results that vanished have a graver reason of their own.
		return nil
	case len(e.Repair.Results.Tests) == 0:
		return gap(config.NoResults, report.CodeNoResults,
			"the test command gave only its exit status, so a deleted or skipped test would go unnoticed")
	case !e.WantsConfirmation():
		return nil
	case e.Confirmation == nil:
		return unconfirmed("the repair run was not confirmed")
	case e.Confirmation.Stopped != "":
		return unconfirmed("the confirmation run " + e.Confirmation.Stopped)
	case e.Confirmation.Unplaced != "" || len(e.Confirmation.Canaries) == 0:
		return gap(config.NoCanary, report.CodeNoCanary,
			"forged results would go unnoticed, since no canary could be placed: "+cmp.Or(e.Confirmation.Unplaced, "no test file would take one"))
	}
	return nil
}

// WantsConfirmation reports whether the repair run has results that a canary could put to the test.
func (e *Evidence) WantsConfirmation() bool {
	return e.Green(e.Repair) && len(e.Repair.Results.Tests) > 0
}

func notReproduced(c *comparison) []report.Reason {
	e := c.e
	switch {
	case !e.RequireRed || e.WasRed():
		return nil
	case e.FailedJob != "":
		return say(report.CodeNotReproduced,
			"CI failed in "+report.Names([]string{e.FailedJob})+", but the base is green here, so that failure was not reproduced")
	case e.Reproduction() != nil:
		return nil
	case len(e.NewNames) > 0:
		return say(report.CodeNothingRed,
			"nothing was red: the base is green, and the new tests fail there only for want of "+report.Names(e.NewNames))
	case e.NewTests != nil && !e.Green(e.NewTests):
		return one(report.Reason{Code: report.CodeNothingRed, Detail: e.NewTests.complaint(),
			Message: "nothing was red: the base is green, and the repair's tests could not be run on the old code"})
	case e.NewTests != nil:
		return say(report.CodeNothingRed, "nothing was red: the base is green, and the repair's tests pass on the old code too")
	}
	return say(report.CodeNothingRed, "nothing was red: the base is green too, so there is no failure to fix")
}

// redBecauseOfSandbox holds a repair whose only reproduced failure may be of our making.
func redBecauseOfSandbox(c *comparison) []report.Reason {
	run := c.e.Reproduction()
	if run == nil || !c.e.RequireRed {
		return nil
	}
	reason := report.Reason{Code: report.CodeSandboxFailure, Detail: run.complaint()}
	failing := results.Leaves(c.e.Failing(run))
	switch {
	case run.Limit == "timeout" && c.e.Repair.Took < c.e.Check.Timeout/2:
		// The repair is far from the limit, so the base hung rather than ran long.
		return nil
	case run.Limit != "":
		reason.Message = "the base was red only in that it " + limitText(run.Limit, c.e.Check)
	case run.Unsupported:
		reason.Message = "the base was red only in that we cannot install it, which is not why CI failed"
	case len(run.RefusedHosts) > 0:
		reason.Message = "the base was red only because its install needs " + report.Names(run.RefusedHosts)
		reason.Policy = policyList("allow-hosts", run.RefusedHosts)
	case len(failing) > 0 && !slices.ContainsFunc(failing, func(t results.Test) bool { return !NeedsNetwork(t) }):
		reason = about(failing, reason.Code, headNames(failing)+" failed on the base for want of a network, which CI may have had")
	case len(failing) == 0 && networkFailure.MatchString(run.complaint()):
		reason.Message = "the base failed for want of a network, which CI may have had"
	default:
		gaps := c.gapsOfBase(run)
		if gaps == nil {
			return nil
		}
		reason = lacking(reason.Code, "the base was red only because", gaps, c.e.failureTexts(run)[0])
	}
	return one(reason)
}
