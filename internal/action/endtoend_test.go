package action

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/verify"
)

// The tests in this file use the real verifier, and so a container engine.

// forReal holds the inputs that they share.
var forReal with

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "repair-verify-test-cache-")
	if err != nil {
		panic(err)
	}
	defer func() {
		if testing.Short() {
			_ = os.RemoveAll(cache)
		} else if err := discardCache(context.Background(), cache); err != nil {
			fmt.Fprintln(os.Stderr, "cannot remove the tests' cache:", err)
		}
	}()
	forReal = with{"image": "local", "cache-dir": cache}
	m.Run()
}

func projectRoot(t testing.TB) string {
	root, err := filepath.Abs("../..")
	must(t, err)
	return root
}

func TestEachEventEndToEnd(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		event    func(*world) event
		inputs   with
		comments int
	}{
		"pull_request": {event: (*world).pullRequest, comments: 1},
		"pull_request_target": {event: func(w *world) event {
			return event{"pull_request_target", w.pullRequest().payload}
		}, comments: 1},
		"workflow_run":  {event: (*world).workflowRun, comments: 1},
		"issue_comment": {event: func(w *world) event { return w.says("reviewer", "/repair-verify") }, comments: 1},
		"workflow_dispatch": {
			event:  func(*world) event { return event{"workflow_dispatch", object{}} },
			inputs: with{"pull-request": "7"}, comments: 1,
		},
		"merge_group": {event: (*world).mergeGroup},
		"push": {event: func(w *world) event {
			return event{"push", object{"before": w.red, "after": w.pull.Head}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.verify, w.pull.Fork = verify.Run, "stranger/project"
			w.savePull()
			checkout := w.checkOutShallow()
			const describe = "git status --porcelain --ignored; git for-each-ref; cat .git/config sum.js"
			before := checkout.Sh(describe)

			s := w.run(c.event(w), forReal, c.inputs).want(0, "verified")
			r := s.report()
			equal(t, "base", r.Base, w.red)
			contains(t, strings.Join(r.Tests.Fixed, "\n"), "adds")
			contains(t, w.wantCheck(r.Head, "success").Output.Summary, "adds")
			equal(t, "the head's tree", w.origin.Git("rev-parse", r.Head+"^{tree}"),
				w.origin.Git("rev-parse", "fix^{tree}"))
			equal(t, "comments", len(w.verdicts()), c.comments)
			equal(t, "the checkout", checkout.Sh(describe), before)
			equal(t, "the token shows",
				strings.Contains(fmt.Sprint(s.log, s.summary, s.outputs, *r), githubtest.Token), false)
		})
	}
}

func TestSecondAttemptCannotHideTheFirst(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w := newWorld(t)
	w.verify = verify.Run
	w.ci(w.red, "failure")
	w.ci(w.push(with{".github/workflows/ci.yml": "on: workflow_dispatch\n"}), "failure")
	w.ci(w.push(with{"notes": "second attempt"}), "success")
	w.run(w.pullRequest(), forReal).want(3, "rejected")
}

func TestHeldThenPublishedThenApprovedEndToEnd(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w := newWorld(t)
	w.verify = verify.Run
	w.push(with{"sum.js": "module.exports = (a, b) => a * b;\n", "sum.test.js": strings.Replace(sumTest, "5", "6", 1)})
	saved := w.run(w.workflowRun(), forReal, with{"post": "false"}).want(4, "needs-review").outputs["report"]
	w.run(w.workflowRun(), with{"mode": "publish", "reports": saved}).want(4, "needs-review")
	w.approveAs("reviewer").want(0, "needs-review")
	rerun := w.run(w.workflowRun(), forReal, with{"cache": "false"}).want(0, "needs-review")
	w.wantCheck(w.pull.Head, "success")
	if _, err := os.Stat(rerun.options.CacheDir); err == nil {
		t.Errorf("the throwaway cache is still there\n%s", rerun.log)
	}
}

// TestTheRealAction builds the command from source, once, for both of its parts.
func TestTheRealAction(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w := newWorld(t, with{ciPath: `on: pull_request
jobs:
  test: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, {name: Unit, run: npm test}]}
  windows: {runs-on: windows-latest, steps: [{uses: actions/checkout@v4}, {run: npm test}]}`})
	inputs, err := json.Marshal(forReal)
	must(t, err)
	log, err := w.act(w.pullRequest(), with{"repair-verify/repair-verify@main": projectRoot(t)}, fmt.Sprintf(`
      - uses: actions/checkout@v7
      - run: echo "$PATH $(go env GOFLAGS GOTOOLCHAIN CGO_ENABLED)" > before
      - id: verify
        uses: repair-verify/repair-verify@main
        with: %s
      - run: |
          echo "$PATH $(go env GOFLAGS GOTOOLCHAIN CGO_ENABLED)" | diff before -
          test -s "${{ steps.verify.outputs.report }}"
          echo "The output is ${{ steps.verify.outputs.verdict }}."`, inputs))
	if err != nil {
		t.Fatalf("act, which must be on PATH: %v\n%s", err, log)
	}
	contains(t, log, "The output is verified.")
	unfolded, _, _ := strings.Cut(w.onlyComment(), "<details>")
	contains(t, unfolded, "Repair verified", "adds", "the job `test` of `ci.yml`: red at the step `Unit`",
		"**Not checked**\n\n- windows")
	w.wantCheck(w.pull.Head, "success")

	w.push(with{"sum.js": "for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);\n"})
	interruptWhileTesting(w)
	w.wantCheck(w.pull.Head, "failure")
}

// interruptWhileTesting signals the step's first process, and no other, as the runner does.
func interruptWhileTesting(w *world) {
	env := w.environment(w.pullRequest(), forReal)
	script := exec.CommandContext(w.Context(), "bash", filepath.Join(projectRoot(w.TB), "scripts/action/run.sh"))
	script.Env = environ(env)
	out, err := script.StdoutPipe()
	must(w.TB, err)
	must(w.TB, script.Start())
	var log []string
	var signalled time.Time
	for lines := bufio.NewScanner(out); lines.Scan(); {
		log = append(log, lines.Text())
		if signalled.IsZero() && slices.Contains(strings.Fields(lines.Text()), report.RunRepair) {
			signalled = time.Now()
			must(w.TB, script.Process.Signal(os.Interrupt))
		}
	}
	_ = script.Wait()
	s := step{
		TB: w.TB, status: script.ProcessState.ExitCode(), log: strings.Join(log, "\n"),
		outputs: readOutputs(env["GITHUB_OUTPUT"]),
	}
	equal(w.TB, "code", s.want(5, "error").report().Reasons[0].Code, report.CodeInterrupted)
	if took := time.Since(signalled); took > 7*time.Second {
		w.Errorf("the step ended %s after the signal", took)
	}
}

func TestAPullRequestIsVerifiedAsMerged(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w := newWorld(t)
	w.verify = verify.Run
	w.advanceMain(with{".github/workflows/tag.yml": "on: release\n"})
	w.checkOutShallow()
	contains(t, w.run(w.pullRequest(), forReal).want(0, "verified").report().Summary, "as merged with")

	// The branch is green by itself, and red beside main's new test.
	w.advanceMain(with{"more.test.js": strings.Replace(sumTest, "(2, 3)", "('2', '3')", 1)})
	w.run(w.pullRequest(), forReal).want(1, "failed")

	w.advanceMain(with{"sum.js": "module.exports = (a, b) => b - a;\n"})
	contains(t, w.run(w.pullRequest(), forReal).want(5, "error").report().Summary, "conflicts")
}
