package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// stillRed says why a repair is not green, and what it did fix.
func stillRed(c *comparison) []report.Reason {
	run := c.e.Repair
	var found []report.Reason
	if run.Limit != "" {
		found = one(report.Reason{Code: report.CodeLimitReached, Detail: run.Output,
			Message: fmt.Sprintf("the repair's %s %s", run.Phase, limitText(run.Limit, c.e.Check))})
	} else if !run.installed() {
		return one(installFailure(c.e))
	} else if gaps := c.gapsOfRepair(); gaps != nil {
		found = one(lacking(report.CodeSandboxLacks, "the repair cannot be judged, since", gaps, c.e.failureTexts(run)[0]))
		return append(found, networkHint(c)...)
	}
	if script := c.e.brokenScript(run); script != nil {
		found = append(found, report.Reason{Code: report.CodeCommandFailed, Detail: script.Output,
			Message: "the lifecycle script of " + script.Package + " fails on the repair"})
	}
	failing := slices.Concat(later(c.stillFailing), c.newlyFailing)
	switch {
	case len(failing) > 0:
		found = append(found, about(failing, report.CodeTestsFailed, failingText(c)))
	case len(found) > 0:
	default:
		found = one(report.Reason{Code: report.CodeCommandFailed, Detail: run.complaint(), Message: commandFailure(c, run)})
	}
	if len(c.fixed) > 0 {
		found[0].Message += "; it does fix " + headNames(later(c.fixed))
	}
	return append(found, networkHint(c)...)
}

// commandFailure says what is red, when no test is.
func commandFailure(c *comparison, run *Run) string {
	switch {
	case c.hasTypeError(run):
		return "the repair has a type error in " + c.failedPart(run)
	case len(run.Results.Broken) > 0:
		return "the repair has a build, load or set-up error in " + suiteNames(run.Results.Broken)
	case run.complaint() == "":
		return fmt.Sprintf("%s fails on the repair with status %d, and prints nothing", c.failedPart(run), run.Code)
	}
	return c.failedPart(run) + " fails on the repair"
}

func failingText(c *comparison) string {
	var parts []string
	if still := later(c.stillFailing); len(still) > 0 {
		parts = append(parts, headNames(still)+verb(still, " still fails", " still fail"))
	}
	if fresh := c.newlyFailing; len(fresh) > 0 {
		parts = append(parts, headNames(fresh)+verb(fresh, " now fails", " now fail"))
	}
	return strings.Join(parts, "; ")
}

// installFailure blames the repair only for what the base does not suffer from too.
func installFailure(e *Evidence) report.Reason {
	run, base := e.Repair, e.Red
	switch {
	case len(run.RefusedHosts) > 0:
		reason := report.Reason{Code: report.CodeHostRefused, Detail: run.Output,
			Policy:  policyList("allow-hosts", run.RefusedHosts),
			Message: "the install needs " + strings.Join(run.RefusedHosts, ", ") + ", which `allow-hosts` does not list"}
		if base.Phase == PhaseInstall && slices.ContainsFunc(run.RefusedHosts,
			func(host string) bool { return slices.Contains(base.RefusedHosts, host) }) {
			reason.Code = report.CodeCannotInstall
		}
		return reason
	case run.Unsupported:
		return report.Reason{Code: report.CodeCannotInstall, Message: run.Output}
	case run.Phase == PhasePlan:
		return report.Reason{Code: report.CodeInstallRefused, Message: run.Output}
	default:
		return report.Reason{Code: report.CodeInstallFailed, Message: "the repair's dependencies do not install",
			Detail: run.Output}
	}
}

func networkHint(c *comparison) []report.Reason {
	var offline []results.Test
	for _, f := range c.stillFailing {
		if NeedsNetwork(f.was) && NeedsNetwork(f.now) {
			offline = append(offline, f.now)
		}
	}
	if len(offline) == 0 {
		return nil
	}
	return one(report.Reason{Code: report.CodeNeedsNetwork,
		Policy:  policyList("excuse", slices.Concat(c.e.Check.Excuse, results.Names(results.Leaves(offline)))),
		Message: headNames(offline) + verb(offline, " seems", " seem") + " to need the network, which the sandbox does not have"})
}
