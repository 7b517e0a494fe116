package action

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
)

func TestUpdatingTheBranchKeepsAVerifiedRepairVerified(t *testing.T) {
	for tampering, status := range map[string]int{"true": 0, "echo weaker > more": 4, "git rm -qf more": 4} {
		t.Run(tampering, func(t *testing.T) {
			w := newWorld(t)
			w.push(with{"more": "x"})
			w.run(w.pullRequest()).want(0, "verified")
			w.advanceMain(with{"elsewhere": "y"})
			w.origin.Sh("git checkout -q fix; git merge -q --no-commit main; " + tampering)
			w.push(nil)
			w.verify = giving(report.CodeNothingRed)
			w.run(w.pullRequest()).want(status, map[int]string{0: "verified", 4: "needs-review"}[status])
		})
	}
}

func TestLeavingTheScopeErasesNoVerdict(t *testing.T) {
	w := newWorld(t, with{".github/repair-verify.yml": "applies-to: {labels: repair}"})
	w.verify = giving(report.CodeFailingTestRemoved)
	w.run(w.says("reviewer", "/repair-verify")).want(3, "rejected")
	w.run(w.pullRequest()).want(3, "rejected")
}

func TestPublishAsksThePolicyWhichChecksAreNeeded(t *testing.T) {
	w := newWorld(t, with{".github/repair-verify.yml": "checks: {test: a, lint: b, docs: {run: c, paths: docs/**}}"})
	fixed, green := w.matrixReport("test", true, report.CodeRepaired),
		w.matrixReport("lint", false, report.CodeNothingRed)
	fixed.Required, fixed.Tests.Fixed = nil, []string{"TestEnds"}
	w.run(w.pullRequest(), w.saved(fixed)).wantError(report.CodeReportMissing, "lint")
	whole := w.run(w.pullRequest(), w.saved(green, fixed)).want(0, "verified").report()
	equal(t, "checks and fixed tests", [2]int{len(whole.Checks), len(whole.Tests.Fixed)}, [2]int{2, 1})
	fixed.Checks = nil
	w.run(w.pullRequest(), w.saved(fixed)).wantError(report.CodeReportUntrusted, "no check")
}

// The state is spelt out as the first release stored it, since open pull requests outlive an upgrade.
func TestAnApprovalThatTheFirstReleaseStoredStillHolds(t *testing.T) {
	w := newWorld(t)
	w.verify = giving(report.CodeTestLost)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprintf(writer, `{"PullRequest":7,"Head":%q,"Base":%q,"Verdict":"needs-review","Summary":"Held.",
		"Digest":"bd17e5301413ab46b75a87406a0dac9ef101cc9e67b889e5e9d08515bf9c582a","Codes":["test-lost"],
		"Pusher":"","ApprovedBy":"reviewer","ApprovedIn":1,"Attempts":null,"Reports":null}`, w.pull.Head, w.red)
	must(t, writer.Close())
	text := "<!-- repair-verify-state " + base64.StdEncoding.EncodeToString(packed.Bytes()) + " -->"
	w.github.Edit(func(s *githubtest.State) {
		s.Checks = []githubtest.Check{{ID: 1, Commit: w.pull.Head, Name: "repair-verify", ExternalID: "repair-verify:A",
			Conclusion: "success", Output: githubtest.Output{Text: text}}}
	})
	equal(t, "approved-by", w.run(w.workflowRun()).want(0, "needs-review").outputs["approved-by"], "reviewer")
}
