package action

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/verify"
)

// newEditedWorld has a pull request that edits a workflow, with green CI.
func newEditedWorld(t *testing.T) *world {
	w := newGreenWorld(t)
	w.pushGreen(with{ciPath: "on: push\n"})
	return w
}

// pastEdit is the report on a workflow edit whose checks gave those reasons.
func (w *world) pastEdit(codes ...report.Code) *report.Report {
	r := newReport(w.red, w.pull.Head, codes...)
	r.Reasons = append(r.Reasons, report.Reason{Code: report.CodeProtectedPath, Path: ciPath, Message: "edits it"})
	r.Conclude()
	return r
}

func TestAMaintainerAcceptsAWorkflowEditForOneCommit(t *testing.T) {
	w := newEditedWorld(t)
	r := w.run(w.workflowRun()).want(3, "rejected").report()
	contains(t, r.Next, "can accept a workflow edit")
	contains(t, w.onlyComment(), "maintain or admin", "/repair-verify approve "+w.pull.Head)
	w.run(w.mergeGroup()).want(3, "rejected")
	w.run(w.workflowRun()).want(3, "rejected")

	equal(t, "approved-by", w.approveAs("keeper").want(0, "rejected").outputs["approved-by"], "keeper")
	equal(t, "title", w.wantCheck(w.pull.Head, "success").Output.Title, "Workflow edit accepted by keeper")
	contains(t, w.onlyComment(), "Workflow edit accepted", "`keeper`", ciPath)
	w.run(w.workflowRun()).want(0, "rejected")
	w.run(w.mergeGroup()).want(0, "rejected")

	old := w.pull.Head
	w.pushGreen(with{"more": "x"})
	w.run(w.workflowRun()).want(3, "rejected")
	w.run(w.says("keeper", "/repair-verify approve "+old)).want(2, "")
	w.wantCheck(w.pull.Head, "failure")
}

func TestWhoMayAcceptAWorkflowEdit(t *testing.T) {
	w := newEditedWorld(t)
	w.github.Edit(func(s *githubtest.State) {
		s.Access["robot[bot]"], s.Access["agent"], s.Access["sorter"] = "admin", "maintain", "triage"
	})
	w.run(w.workflowRun())
	w.approveAs("sorter").want(0, "skipped")
	for login, reply := range (with{"reviewer": "maintain or admin", "robot[bot]": "a person", "agent": "author"}) {
		contains(t, w.approveAs(login).want(2, "").log, reply)
	}
	contains(t, w.run(w.says("boss", "/repair-verify approve "+w.pull.Head[:7])).want(2, "").log, "the whole hash")
	viaApp := w.says("boss", "/repair-verify approve "+w.pull.Head)
	viaApp.payload["comment"] = githubtest.Comment{
		Author: "boss", Body: "/repair-verify approve " + w.pull.Head, App: "coding-agent",
	}.JSON()
	w.run(viaApp).want(2, "")
	for status, verdict := range map[int]string{http.StatusForbidden: "skipped", http.StatusUnauthorized: "error"} {
		w.github.Inject(githubtest.Fault{Path: "/permission", Status: status, Times: 1})
		equal(t, "with no role", w.approveAs("boss").outputs["verdict"], verdict)
	}
	w.wantCheck(w.pull.Head, "failure")
	w.approveAs("boss").want(0, "rejected")
}

func TestWhatAWorkflowEditCannotCarry(t *testing.T) {
	w := newEditedWorld(t)
	w.ci(w.red, "failure")
	for code, status := range map[report.Code]int{
		report.CodeRepaired: 0, report.CodeDiffersFromCI: 0, report.CodeTestsFailed: 0, report.CodeTestLost: 0,
		report.CodeProtectedPath: 2, report.CodeFailingTestRemoved: 2, report.CodeCanarySurvived: 2, report.CodeEngine: 2,
	} {
		w.verify = func(context.Context, verify.Options) ([]*report.Report, error) {
			return []*report.Report{w.pastEdit(code)}, nil
		}
		w.run(w.workflowRun()).want(3, "rejected")
		equal(t, string(code)+" shows the command", strings.Contains(w.onlyComment(), "/repair-verify approve"), status == 0)
		equal(t, string(code), w.approveAs("boss").status, status)
	}
	w.verify = func(context.Context, verify.Options) ([]*report.Report, error) {
		return nil, usage.Errorf("no project")
	}
	w.run(w.workflowRun()).want(3, "rejected")
	contains(t, w.onlyComment(), "no project")
	w.approveAs("boss").want(0, "rejected")
}

func TestAnEditedCommentAcceptsNoWorkflowEdit(t *testing.T) {
	for _, level := range []string{"read", ""} {
		t.Run("checks: "+level, func(t *testing.T) {
			w := newEditedWorld(t)
			w.verify = func(context.Context, verify.Options) ([]*report.Report, error) {
				return []*report.Report{w.pastEdit(report.CodeRepaired)}, nil
			}
			w.permit("checks", level)
			w.permit("statuses", "write")
			w.run(w.workflowRun()).want(3, "rejected")
			w.tamper(func(s *state) { s.Verdict = report.NeedsReview })
			w.approveAs("reviewer").want(3, "rejected")
			w.tamper(func(s *state) { s.ApprovedBy = "boss" })
			w.run(w.workflowRun()).want(3, "rejected")
			for _, status := range w.github.Statuses() {
				equal(t, "a status passed", status.State == "success", false)
			}
			w.approveAs("keeper").want(0, "rejected")
		})
	}
}

func TestPublishedWorkflowEdit(t *testing.T) {
	w := newEditedWorld(t)
	w.ci(w.red, "failure")
	unchecked := w.pastEdit()
	unchecked.Checks = nil
	w.run(w.workflowRun(), w.saved(unchecked)).want(3, "rejected")
	w.approveAs("boss").want(2, "")

	half := w.pastEdit(report.CodeRepaired)
	half.Required = []string{"lint", "test"}
	w.run(w.workflowRun(), w.saved(half)).want(3, "rejected")
	w.approveAs("boss").want(2, "")

	w.run(w.workflowRun(), w.saved(w.pastEdit(report.CodeRepaired))).want(3, "rejected")
	w.run(w.says("keeper", "/repair-verify approve "+w.pull.Head), w.saved()).want(0, "rejected")

	w.push(with{"CODEOWNERS": "* @agent"})
	w.run(w.workflowRun(), w.saved(w.pastEdit(report.CodeRepaired))).wantError(report.CodeReportUntrusted, "CODEOWNERS")
	unchecked.Head = w.pull.Head
	w.run(w.workflowRun(), w.saved(unchecked, newReport(w.red, w.pull.Head, report.CodeTestsFailed)))
	w.approveAs("boss").want(2, "")
}

func TestTheChecksAreRunPastAWorkflowEdit(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w := newWorld(t)
	w.verify = verify.Run
	w.push(with{ciPath: "on: push\n"})
	equal(t, "fixed", len(w.run(w.workflowRun(), forReal).want(3, "rejected").report().Tests.Fixed), 1)
	w.approveAs("keeper").want(0, "rejected")

	w.push(with{"sum.js": "module.exports = (a, b) => a * b;\n", "sum.test.js": strings.Replace(sumTest, "test('", "test.skip('", 1)})
	w.run(w.workflowRun(), forReal).want(3, "rejected")
	contains(t, w.onlyComment(), "failing-test-skipped")
	w.approveAs("keeper").want(2, "")
}
