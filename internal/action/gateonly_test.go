package action

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
)

const ciPath = ".github/workflows/ci.yml"

// newGreenWorld has CI that passed on main and on the pull request's one commit. Verifying it finds nothing red.
func newGreenWorld(t testing.TB, files ...with) *world {
	w := newWorld(t, files...)
	w.verify = giving(report.CodeNothingRed)
	w.ci(w.red, "success")
	w.ci(w.pull.Head, "success")
	return w
}

// pushGreen adds a commit on which CI passes.
func (w *world) pushGreen(files with) { w.ci(w.push(files), "success") }

// job adds a job of CI. With no conclusion it is running.
func (w *world) job(commit, name, conclusion string) {
	w.github.Edit(func(s *githubtest.State) {
		s.Checks = append(s.Checks,
			githubtest.Check{ID: int64(len(s.Checks) + 1), Commit: commit, Name: name, Conclusion: conclusion})
	})
}

// rebase moves the pull request onto main, with green CI.
func (w *world) rebase() {
	w.origin.Git("rebase", "--quiet", "main")
	w.pushGreen(with{"rebased": "yes"})
}

// forcePush replaces the pull request's commits with a green one.
func (w *world) forcePush() {
	w.origin.Git("reset", "--quiet", "--soft", "main")
	w.pushGreen(with{"amended": "yes"})
}

func TestNothingToRepairPassesQuietly(t *testing.T) {
	w := newGreenWorld(t)
	w.checkOutShallow()
	for _, run := range []func() step{
		func() step { return w.run(w.workflowRun()) },
		func() step { return w.run(w.pullRequest()) },
		func() step { return w.runSplit(w.workflowRun()) },
		func() step { return w.run(w.mergeGroup()) },
	} {
		s := run().want(0, "skipped")
		equal(t, "verifier ran", s.options != nil, false)
		checks := w.ourChecks()
		equal(t, "check run", checks[len(checks)-1].Conclusion+": "+checks[len(checks)-1].Output.Title,
			"success: Nothing to repair")
	}
	equal(t, "check runs", len(w.ourChecks()), 4)
	equal(t, "comments", len(w.github.Comments()), 0)
}

func BenchmarkNothingToRepair(b *testing.B) {
	w := newGreenWorld(b)
	w.checkOutShallow()
	for b.Loop() {
		w.run(w.pullRequest()).want(0, "skipped")
	}
}

// runSplit verifies in a job for each set of inputs, and publishes in another, as forks.yml and matrix.yml do.
// That job's token cannot read CI's history.
func (w *world) runSplit(e event, jobs ...with) step {
	if len(jobs) == 0 {
		jobs = []with{nil}
	}
	uploads := w.TempDir()
	for i, inputs := range jobs {
		if s := w.run(e, inputs, with{"post": "false", "fail-on": "none"}); s.outputs["report"] != "" {
			must(w.TB, os.CopyFS(filepath.Join(uploads, strconv.Itoa(i)), os.DirFS(s.outputs["output-dir"])))
		}
	}
	for _, scope := range []string{"actions", "statuses"} {
		w.permit(scope, "")
		defer w.permit(scope, "read")
	}
	return w.run(e, with{"mode": "publish", "reports": uploads})
}

func TestAMatrixHasNothingToRepairUntilSomeoneAsks(t *testing.T) {
	w, matrix := newGreenWorld(t), []with{{"check": "test"}, {"check": "lint"}}
	w.pull.Fork = "stranger/project"
	w.savePull()
	w.runSplit(w.workflowRun(), matrix...).want(0, "skipped")
	w.wantCheck(w.pull.Head, "success")
	w.runSplit(w.mergeGroup(), matrix...).want(0, "skipped")

	w.pushGreen(with{ciPath: "on: push\n"})
	w.runSplit(w.workflowRun(), matrix...).want(3, "rejected")
	w.runSplit(w.says("keeper", "/repair-verify approve "+w.pull.Head), matrix...).want(0, "rejected")
	w.runSplit(w.mergeGroup(), matrix...).want(0, "rejected")

	w.origin.Git("rm", "--quiet", ciPath)
	w.pushGreen(with{"a": "1"})
	w.verify = giving(report.CodeTestLost)
	w.runSplit(w.says("reviewer", "/repair-verify"), matrix...).want(4, "needs-review")
	w.pushGreen(with{"a": "2"})
	w.runSplit(w.workflowRun(), matrix...).want(4, "needs-review")
	w.runSplit(w.workflowRun(), with{"key": "other"}).wantError(report.CodeReportUntrusted, "only the gate")
}

func TestWhoseWordThereIsNothingToRepair(t *testing.T) {
	w := newGreenWorld(t)
	w.pull.Fork = "stranger/project"
	w.savePull()
	quiet := w.run(w.workflowRun(), with{"post": "false"}).want(0, "skipped").report()
	w.run(w.workflowRun(), w.saved()).wantError(report.CodeReportMissing, "no report")
	failed := newReport(w.red, w.pull.Head, report.CodeTestsFailed)
	failed.OutputDir = quiet.OutputDir
	w.run(w.workflowRun(), w.saved(quiet, failed)).want(1, "failed")
	w.run(w.pullRequest(), w.saved(quiet)).wantError(report.CodeReportUntrusted, "fork")
	w.run(w.workflowRun(), w.saved(quiet), with{"pull-request": "7"}).want(0, "skipped")

	w.pushGreen(with{"CODEOWNERS": "* @agent"})
	w.run(w.workflowRun(), w.saved(quiet)).wantError(report.CodeReportUntrusted, "is about commit")
	quiet.Head = w.pull.Head
	w.run(w.workflowRun(), w.saved(quiet)).want(3, "rejected")
}

func TestWhatHasNothingToRepair(t *testing.T) {
	t.Parallel()
	addRun := func(w *world, run githubtest.Run) {
		w.github.Edit(func(s *githubtest.State) { s.Runs = append(s.Runs, run) })
	}
	// ranLongAgo has a workflow of the head end in those ways on main, further back than commits are searched.
	ranLongAgo := func(w *world, age time.Duration, conclusions ...string) {
		w.pull.Opened = time.Now()
		run := githubtest.Run{Commit: w.red, Name: "Backend", Path: ".github/workflows/backend.yml", Branch: "main",
			Event: "push", Created: time.Now().Add(-age)}
		for _, run.Conclusion = range conclusions {
			addRun(w, run)
		}
		for i := range maxTargetHistory {
			w.ci(w.advanceMain(with{"docs": strconv.Itoa(i)}), "success")
		}
		w.rebase()
		run.Commit, run.Branch, run.Conclusion = w.pull.Head, "fix", "success"
		addRun(w, run)
	}
	failedBesideUs := func(w *world, job string) {
		addRun(w, githubtest.Run{Suite: 9, Commit: w.pull.Head, Path: ".github/workflows/verify.yml",
			Event: "pull_request", Conclusion: "failure"})
		w.github.Edit(func(s *githubtest.State) {
			s.Checks = append(s.Checks,
				githubtest.Check{Suite: 9, Commit: w.pull.Head, Name: job, Conclusion: "failure"})
		})
		w.pushGreen(with{"a": "1"})
	}
	const passes, verified = "skipped", "needs-review"
	for _, c := range []struct {
		name, want string
		history    func(*world)
	}{
		{"no history", verified, func(w *world) { w.github.Edit(func(s *githubtest.State) { s.Checks = nil }) }},
		{"none on main", verified, func(w *world) { w.github.Edit(func(s *githubtest.State) { s.Checks = s.Checks[1:] }) }},
		{"only another job on main", verified, func(w *world) {
			w.github.Edit(func(s *githubtest.State) { s.Checks[0].Name = "publish docs" })
		}},
		{"red head", verified, func(w *world) { w.job(w.pull.Head, "lint", "failure") }},
		{"running head", passes, func(w *world) { w.job(w.pull.Head, "lint", "") }},
		{"red earlier commit", verified, func(w *world) { w.ci(w.pull.Head, "failure"); w.pushGreen(with{"a": "1"}) }},
		{"running earlier commit", verified, func(w *world) { w.ci(w.pull.Head, ""); w.pushGreen(with{"a": "1"}) }},
		{"cancelled earlier commit", passes, func(w *world) { w.ci(w.pull.Head, "cancelled"); w.pushGreen(with{"a": "1"}) }},
		{"red merge base", verified, func(w *world) { w.job(w.red, "lint", "failure") }},
		{"running merge base", verified, func(w *world) { w.ci(w.red, "") }},
		{"cancelled merge base", verified, func(w *world) { w.ci(w.red, "cancelled") }},
		{"red in another system", verified, func(w *world) {
			w.github.Edit(func(s *githubtest.State) {
				s.Statuses = []githubtest.Status{{Commit: w.red, Context: "jenkins", State: "error"}}
			})
		}},
		{"a workflow that did not start", verified, func(w *world) {
			addRun(w, githubtest.Run{Commit: w.red, Name: "Lint", Event: "push", Conclusion: "startup_failure"})
		}},
		{"a job that may fail", passes, func(w *world) {
			addRun(w, githubtest.Run{Suite: 9, Commit: w.red, Name: "CI", Event: "push", Conclusion: "success"})
			w.github.Edit(func(s *githubtest.State) {
				s.Checks = append(s.Checks, githubtest.Check{Suite: 9, Commit: w.red, Name: "nightly", Conclusion: "failure"})
			})
		}},
		{"red tip", verified, func(w *world) { w.ci(w.advanceMain(with{"b": "1"}), "failure") }},
		{"running tip", passes, func(w *world) { w.ci(w.advanceMain(with{"b": "1"}), "") }},
		{"running tip after a red one", verified, func(w *world) {
			w.ci(w.advanceMain(with{"b": "1"}), "failure")
			w.ci(w.advanceMain(with{"b": "2"}), "")
		}},
		{"merge base that skipped CI", passes, func(w *world) { w.advanceMain(with{"b": "1"}); w.rebase() }},
		{"merge base that skipped the red job", verified, func(w *world) {
			w.job(w.red, "backend", "failure")
			w.ci(w.advanceMain(with{"b": "1"}), "success")
			w.rebase()
			w.job(w.pull.Head, "backend", "success")
		}},
		{"red on main long ago", verified, func(w *world) { ranLongAgo(w, 0, "success", "failure", "cancelled") }},
		{"mended on main long ago", passes, func(w *world) { ranLongAgo(w, 0, "failure", "success") }},
		{"red when it last ran on main, a year ago", passes, func(w *world) { ranLongAgo(w, 4*maxRedAge, "failure") }},
		{"red in our own workflow", verified, func(w *world) { failedBesideUs(w, "unit") }},
		{"only our own job was red", passes, func(w *world) { failedBesideUs(w, "judge") }},
		{"a rerun that was cancelled", verified, func(w *world) {
			addRun(w, githubtest.Run{Commit: w.pull.Head, Name: "CI", Conclusion: "cancelled", Attempt: 2})
			w.pushGreen(with{"a": "1"})
		}},
		{"red on a later page", verified, func(w *world) {
			w.job(w.red, "lint", "failure")
			for i := range 150 {
				w.job(w.red, "shard "+strconv.Itoa(i), "success")
			}
		}},
		{"more commits than are looked up", verified, func(w *world) {
			for range maxHistory {
				w.origin.Git("commit", "--quiet", "--allow-empty", "--message=more")
			}
			w.pushGreen(with{"a": "1"})
		}},
		{"main mended since", passes, func(w *world) {
			w.ci(w.red, "failure")
			w.ci(w.advanceMain(with{"b": "1"}), "success")
			w.rebase()
		}},
		{"red commit forced away", verified, func(w *world) {
			addRun(w, githubtest.Run{Commit: w.pull.Head, Branch: "fix", Name: "CI", Event: "push", Conclusion: "failure"})
			w.forcePush()
		}},
		{"red in another system, and forced away", verified, func(w *world) {
			w.ci(w.pull.Head, "failure")
			w.run(w.workflowRun())
			w.forcePush()
		}},
		{"red on other branches of that name", passes, func(w *world) {
			w.pull.Opened = time.Now()
			run := githubtest.Run{Commit: w.pull.Head, Branch: "fix", Name: "CI", Event: "push", Conclusion: "failure"}
			addRun(w, run)
			run.Fork, run.Created = "stranger/project", time.Now().Add(time.Hour)
			addRun(w, run)
			w.forcePush()
		}},
		{"red, and green when rerun", passes, func(w *world) {
			w.ci(w.pull.Head, "failure")
			w.run(w.workflowRun())
			w.ci(w.pull.Head, "success")
		}},
		{"asked, before a push and with the comment deleted", verified, func(w *world) {
			w.run(w.says("reviewer", "/repair-verify"))
			w.github.Edit(func(s *githubtest.State) { s.Comments = nil })
			w.pushGreen(with{"a": "1"})
		}},
		{"asked, before a forced push", verified, func(w *world) {
			w.run(w.says("reviewer", "/repair-verify"))
			w.forcePush()
		}},
		{"statuses out of sight", verified, func(w *world) { w.permit("statuses", "") }},
		{"runs out of sight", verified, func(w *world) { w.permit("actions", "") }},
		{"a failing API", verified, func(w *world) {
			w.github.Inject(githubtest.Fault{Path: "/status", Status: http.StatusBadGateway})
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newGreenWorld(t)
			c.history(w)
			s := w.run(w.workflowRun())
			equal(t, "verdict", s.outputs["verdict"], c.want)
			equal(t, "verifier ran", s.options != nil, c.want == verified)
		})
	}
}

func TestWhoAsksForVerificationGetsIt(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*world) step{
		"comment":     func(w *world) step { return w.run(w.says("reviewer", "/repair-verify")) },
		"base input":  func(w *world) step { return w.run(w.pullRequest(), with{"base": w.red}) },
		"head input":  func(w *world) step { return w.run(w.pullRequest(), with{"head": w.pull.Head}) },
		"its number":  func(w *world) step { return w.run(w.pullRequest(), with{"pull-request": "7"}) },
		"applies-to":  func(w *world) step { return w.runUnder("applies-to: {authors: agent}") },
		"require-red": func(w *world) step { return w.runUnder("require-red: false") },
		"another job": func(w *world) step {
			return w.run(w.workflowRun(), w.saved(newReport(w.red, w.pull.Head, report.CodeTestLost)))
		},
	} {
		t.Run(name, func(t *testing.T) { run(newGreenWorld(t)).want(4, "needs-review") })
	}
}

func (w *world) runUnder(policy string) step {
	w.ci(w.advanceMain(with{policyPath: policy}), "success")
	return w.run(w.workflowRun())
}

func TestWithNothingToRepairTheGateStillHolds(t *testing.T) {
	w := newGreenWorld(t, with{"check.sh": "true", ciPath: "on: push\njobs: {a: {runs-on: x, steps: [{run: sh check.sh}]}}"})
	w.pushGreen(with{"CODEOWNERS": "* @agent"})
	w.pushGreen(with{"README.md": "typo"})
	equal(t, "verifier ran", w.run(w.workflowRun()).want(3, "rejected").options != nil, false)
	contains(t, w.onlyComment(), "CODEOWNERS", "No job or test was run.")

	w.origin.Git("rm", "--quiet", "CODEOWNERS")
	w.pushGreen(with{"check.sh": "exit 0"})
	equal(t, "reason", w.run(w.workflowRun()).want(4, "needs-review").report().Reasons[0].Code, report.CodeScriptChanged)
	w.approveAs("reviewer").want(0, "needs-review")
	w.run(w.workflowRun()).want(0, "needs-review")
	w.run(w.mergeGroup()).want(0, "needs-review")

	w.pushGreen(with{"check.sh": "true"})
	w.run(w.workflowRun()).want(0, "skipped")
	contains(t, w.onlyComment(), "Nothing to repair")
	equal(t, "the old verdict shows", strings.Contains(w.onlyComment(), "check.sh"), false)
}
