package action

import (
	"net/http"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/report/render"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
)

// newHeldWorld has a needs-review verdict on the pull request's head.
func newHeldWorld(t *testing.T) *world {
	w := newWorld(t)
	w.verify = giving(report.CodeTestLost)
	w.run(w.pullRequest()).want(4, "needs-review")
	return w
}

func (w *world) approveAs(login string) step {
	return w.run(w.says(login, "/repair-verify approve "+w.pull.Head+"\r\nLooks right."))
}

// tamper edits our comment's hidden state, as anyone with write access can.
func (w *world) tamper(edit func(*state)) {
	id := w.verdicts()[0].ID
	w.github.Edit(func(s *githubtest.State) {
		for i, comment := range s.Comments {
			if stored := decodeState(comment.Body); comment.ID == id {
				edit(&stored)
				s.Comments[i].Body = "<!-- repair-verify -->\n" + stored.encode()
			}
		}
	})
}

func TestApprovalHoldsForOneCommitAndItsReasons(t *testing.T) {
	w := newHeldWorld(t)
	contains(t, w.onlyComment(), "/repair-verify approve "+w.pull.Head)
	s := w.run(w.says("reviewer", "/repair-verify approve "+w.pull.Head[:7])).want(0, "needs-review")
	equal(t, "verifier ran", s.options != nil, false)
	equal(t, "annotations", len(w.wantCheck(w.pull.Head, "success").Output.Annotations), 1)
	equal(t, "check runs", len(w.ourChecks()), 1)
	contains(t, w.onlyComment(), "Approved", "reviewer", "test-lost")

	s = w.run(w.pullRequest()).want(0, "needs-review")
	equal(t, "approver", s.outputs["approved-by"]+s.report().Approval.By, "reviewerreviewer")
	w.wantCheck(w.pull.Head, "success")

	w.verify = giving(report.CodeTestLost, report.CodeFlaky)
	w.run(w.pullRequest()).want(4, "needs-review")
	w.verify = giving(report.CodeTestLost)
	w.push(with{"more": "x"})
	w.run(w.pullRequest()).want(4, "needs-review")
	w.wantCheck(w.pull.Head, "action_required")
}

func TestWhoMayApprove(t *testing.T) {
	w := newWorld(t)
	w.verify = giving(report.CodeTestLost)
	w.github.Edit(func(s *githubtest.State) { s.Access["robot[bot]"], s.Access["pusher"] = "admin", "write" })
	w.pull.Commits[0].Author = "helper"
	w.savePull()
	pushed := w.pullRequest()
	pushed.payload["sender"] = object{"login": "pusher"}
	w.run(pushed)
	w.run(w.says("pusher", "/repair-verify"))

	w.approveAs("stranger").want(0, "skipped")
	for _, login := range []string{"agent", "helper", "pusher", "robot[bot]"} {
		w.approveAs(login).want(2, "")
	}
	w.wantCheck(w.pull.Head, "action_required")

	w.pull.Author = "boss"
	w.savePull()
	w.approveAs("boss").want(0, "needs-review")
	w.wantCheck(w.pull.Head, "success")
}

func TestWhatCannotBeApproved(t *testing.T) {
	w := newHeldWorld(t)
	refused := func(command, reply string) {
		t.Helper()
		w.run(w.says("boss", "/repair-verify "+command)).want(2, "")
		comments := w.github.Comments()
		contains(t, comments[len(comments)-1].Body, reply)
	}
	old := w.pull.Head
	refused("approve", "at least 7")
	refused("approve "+old[:6], "at least 7")
	refused("accept "+old, "the commands are")
	w.tamper(func(s *state) {
		s.Attempts = []render.Attempt{{Head: old[:7] + strings.Repeat("0", 33), Verdict: report.NeedsReview}}
	})
	refused("approve "+old[:7], "whole hash")
	head := w.push(with{"more": "x"})
	refused("approve "+old, "not the pull request's head")
	refused("approve "+head, "no verdict yet")
	for _, code := range []report.Code{report.CodeTestsFailed, report.CodeProtectedPath, report.CodeEngine} {
		w.verify = giving(code)
		w.run(w.pullRequest())
		refused("approve "+head, "only `needs-review`")
		w.wantCheck(head, "failure")
	}
}

func TestEditingTheCommentForgesNothing(t *testing.T) {
	w := newHeldWorld(t)
	w.tamper(func(s *state) { s.ApprovedBy = "boss" })
	w.run(w.pullRequest()).want(4, "needs-review")

	w.verify = giving(report.CodeProtectedPath)
	w.run(w.pullRequest())
	w.tamper(func(s *state) { s.Verdict = report.NeedsReview })
	w.approveAs("boss").want(2, "")

	w.push(with{"never": "verified"})
	w.github.Say(pullNumber, "agent", "<!-- repair-verify -->\n"+
		state{Head: w.pull.Head, PullRequest: pullNumber, Verdict: report.NeedsReview}.encode())
	w.approveAs("boss").want(2, "")
	w.tamper(func(s *state) { s.Head = w.pull.Head })
	w.approveAs("boss").want(3, "rejected")
	w.wantCheck(w.pull.Head, "failure")
}

func TestApprovalOfAVerdictWhoseCheckRunWasLostVerifiesAgain(t *testing.T) {
	w := newHeldWorld(t)
	w.github.Edit(func(s *githubtest.State) { s.Checks = nil })
	w.approveAs("reviewer").want(0, "needs-review")
	w.wantCheck(w.pull.Head, "success")
}

func TestApprovalWithoutCheckRuns(t *testing.T) {
	w := newWorld(t)
	w.permit("checks", "read")
	w.verify = giving(report.CodeTestLost)
	w.run(w.pullRequest())
	chat := w.github.Say(pullNumber, "boss", "Hello.")
	w.tamper(func(s *state) { s.ApprovedBy, s.ApprovedIn = "boss", chat.ID })
	w.run(w.pullRequest()).want(4, "needs-review")

	w.github.Edit(func(s *githubtest.State) {
		s.Comments[1].Body, s.Comments[1].Edited = "/repair-verify approve "+w.pull.Head, true
	})
	w.tamper(func(s *state) { s.ApprovedBy, s.ApprovedIn = "boss", chat.ID })
	w.run(w.pullRequest()).want(4, "needs-review")

	w.approveAs("reviewer").want(0, "needs-review")
	w.run(w.pullRequest()).want(0, "needs-review")
}

func TestApprovalThatGitHubLosesIsAnError(t *testing.T) {
	w := newHeldWorld(t)
	w.github.Inject(githubtest.Fault{Method: "PATCH", Path: "check-runs", Status: http.StatusBadGateway})
	w.approveAs("reviewer").want(5, "")
	equal(t, "the comment says approved", strings.Contains(w.onlyComment(), "Approved"), false)
}

func TestMergeQueueHonoursThePullRequest(t *testing.T) {
	w := newHeldWorld(t)
	queued := func(status int, verdict string, codes ...report.Code) {
		t.Helper()
		w.verify = giving(codes...)
		w.run(w.mergeGroup()).want(status, verdict)
	}
	queued(4, "needs-review", report.CodeNothingRed)
	w.approveAs("reviewer")
	queued(0, "needs-review", report.CodeTestLost, report.CodeNothingRed)
	queued(4, "needs-review", report.CodeFlaky)

	w.push(with{"more": "x"})
	w.verify = giving(report.CodeRepaired)
	w.run(w.pullRequest())
	queued(0, "verified", report.CodeNothingRed)
	queued(4, "needs-review", report.CodeNothingRed, report.CodeTestLost)
	queued(1, "failed", report.CodeTestsFailed)
}
