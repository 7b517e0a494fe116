package action

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

// saved returns the inputs that publish these reports.
func (w *world) saved(reports ...*report.Report) with {
	dir := w.TempDir()
	for i, r := range reports {
		must(w.TB, r.Write(filepath.Join(dir, string(rune('a'+i)), "report.json")))
	}
	return with{"mode": "publish", "reports": dir}
}

func (w *world) matrixReport(check string, wasRed bool, code report.Code) *report.Report {
	r := newReport(w.red, w.pull.Head, code)
	r.Required, r.Checks = []string{"lint", "test"}, []report.Check{{Name: check, Verdict: r.Verdict, WasRed: wasRed}}
	return r
}

func (s step) wantError(code report.Code, message string) {
	s.Helper()
	reason := s.want(5, "error").report().Reasons[0]
	equal(s.TB, "code", reason.Code, code)
	contains(s.TB, reason.Message, message)
}

func TestPublishMergesAMatrix(t *testing.T) {
	w := newWorld(t)
	fixed := w.matrixReport("test", true, report.CodeRepaired)
	s := w.run(w.pullRequest(), w.saved(fixed, w.matrixReport("lint", false, report.CodeCommandFailed))).want(1, "failed")
	equal(t, "verifier ran", s.options != nil, false)
	contains(t, w.onlyComment(), "`lint`", "`test`")
	w.wantCheck(w.pull.Head, "failure")

	w.run(w.pullRequest(), w.saved(fixed, w.matrixReport("lint", false, report.CodeNothingRed))).want(0, "verified")
	w.wantCheck(w.pull.Head, "success")

	w.run(w.pullRequest(), w.saved(fixed)).wantError(report.CodeReportMissing, "lint")
	w.run(w.pullRequest(), w.saved()).wantError(report.CodeReportMissing, "no report")
	inputs := w.saved(newReport(w.red, w.pull.Head, report.CodeRepaired))
	inputs["reports"] += "/*/report.json\ngone.json"
	w.run(w.pullRequest(), inputs).wantError(report.CodeReportMissing, "gone.json")
	w.wantCheck(w.pull.Head, "failure")
}

func TestPublishRefusesWhatItCannotBelieve(t *testing.T) {
	w := newWorld(t)
	for message, edit := range map[string]func(*report.Report){
		"is about commit":        func(r *report.Report) { r.Head = w.red },
		"not a commit's hash":    func(r *report.Report) { r.Base = "--all" },
		"not in this repository": func(r *report.Report) { r.Base = strings.Repeat("1", 40) },
		"its reasons give":       func(r *report.Report) { r.Reasons[0].Code = report.CodeTestsFailed },
		"unknown verdict":        func(r *report.Report) { r.Verdict = "fine" },
	} {
		r := newReport(w.red, w.pull.Head, report.CodeRepaired)
		edit(r)
		w.run(w.pullRequest(), w.saved(r)).wantError(report.CodeReportUntrusted, message)
	}
	junk := filepath.Join(t.TempDir(), "junk.json")
	must(t, os.WriteFile(junk, []byte("{"), 0o600))
	w.run(w.pullRequest(), with{"mode": "publish", "reports": junk}).wantError(report.CodeReportUntrusted, "not a report")

	held := newReport(w.red, w.pull.Head, report.CodeTestLost)
	held.Approval = &report.Approval{By: "boss", Commit: w.pull.Head}
	equal(t, "approval", w.run(w.pullRequest(), w.saved(held)).want(4, "needs-review").report().Approval, nil)
}

func TestPublishTakesAForksReportOnlyFromATrustedRun(t *testing.T) {
	w := newWorld(t)
	w.pull.Fork = "stranger/project"
	w.savePull()
	forks := w.run(w.pullRequest(), with{"post": "false"}).report()
	w.run(w.pullRequest(), w.saved(forks)).wantError(report.CodeReportUntrusted, "fork")
	w.runID = "501"
	w.run(w.workflowRun(), w.saved(forks)).wantError(report.CodeReportUntrusted, "fork")

	ours := w.run(w.workflowRun(), with{"post": "false"}).outputs["output-dir"]
	w.run(w.workflowRun(), with{"mode": "publish", "reports": ours}).want(0, "verified")
	w.wantCheck(w.pull.Head, "success")
}

func TestPublishRunsTheGateItself(t *testing.T) {
	w := newWorld(t)
	edited := w.push(with{".github/workflows/verify.yml": "on: pull_request\n"})
	head := w.push(with{"more": "x"})
	target := w.pullRequest()
	target.name = "pull_request_target"
	for _, base := range []string{w.red, edited} {
		w.run(target, w.saved(newReport(base, head, report.CodeRepaired))).
			wantError(report.CodeReportUntrusted, "verify.yml")
	}
	w.run(target, w.saved(newReport(w.red, head, report.CodeTestLost))).
		wantError(report.CodeReportUntrusted, "verify.yml")
	earlier := w.saved(newReport(edited, head, report.CodeEarlierProtected))
	w.run(w.pullRequest(), earlier).wantError(report.CodeReportUntrusted, "verify.yml")
	w.run(target, earlier).want(4, "needs-review")

	rejected := newReport(w.red, head, report.CodeProtectedPath)
	rejected.Required = []string{"test"}
	w.run(w.pullRequest(), w.saved(rejected)).want(3, "rejected")
}

func TestPublishLeavesANewerHeadAlone(t *testing.T) {
	w := newWorld(t)
	old := w.saved(newReport(w.red, w.pull.Head, report.CodeRepaired))
	w.push(with{"more": "x"})
	w.run(w.says("reviewer", "/repair-verify"), old).wantError(report.CodeReportUntrusted, "is about commit")
	equal(t, "posts", len(w.ourChecks())+len(w.verdicts()), 0)
}
