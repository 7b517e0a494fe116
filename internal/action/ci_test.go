package action

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
	known "github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/verify"
)

const lintAndTest = `on: [push, pull_request]
jobs:
  lint:
    runs-on: ubuntu-latest
    strategy: {matrix: {word: [TODO, FIXME]}}
    steps:
      - uses: actions/checkout@v4
      - {name: Hosted, run: test ! -e needs-hosted-runner}
      - {name: Words, uses: someone/words@v1, with: {word: "${{ matrix.word }}"}}
  test:
    runs-on: ubuntu-latest
    steps: [{uses: actions/checkout@v4}, {name: Test, run: sh test.sh}]
  windows:
    runs-on: windows-latest
    steps: [{uses: actions/checkout@v4}, {run: sh test.sh}]
  all-green:
    if: always()
    needs: [lint, test, windows]
    runs-on: ubuntu-latest
    steps: [{uses: re-actors/alls-green@v1}]
`

const wordsAction = `inputs: {word: {}}
runs: {using: composite, steps: [{shell: bash, run: "! grep ${{ inputs.word }} notes"}]}`

// In each case main is green, the pull request's first commit adds a FIXME, and the repair removes it.
func TestTheJobsThatWereRedAreReplayed(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	t.Parallel()
	type jobs = []githubtest.Check
	const leg, hosted = "lint (FIXME)", "needs-hosted-runner"
	red := githubtest.Check{Name: leg, FailedStep: "Words", Log: "FIXME\n", Started: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)}
	for name, c := range map[string]struct {
		onMain, onRepair with
		failed           jobs
		testsNotPassed   bool
		want, says       string
	}{
		"the red leg alone":      {failed: jobs{red, {Name: "all-green"}}, want: "repaired [lint (FIXME)]", says: "--job 'lint (FIXME)' --as-of 2026-03-04T05:06:07Z"},
		"tests not yet passed":   {failed: jobs{red}, testsNotPassed: true, want: "repaired [lint (FIXME) test]"},
		"a manifest's test part": {onRepair: with{"setup.cfg": "[tool:pytest]\naddopts = -q\n"}, failed: jobs{red}, want: "no-results [lint (FIXME) test]"},
		"another step":           {failed: jobs{{Name: leg, FailedStep: "Hosted"}}, want: "not-reproduced [lint (FIXME)]"},
		"one leg not red here":   {failed: jobs{red, {Name: "lint (TODO)"}}, want: "not-reproduced [lint (TODO) lint (FIXME)]"},
		"a job on Windows":       {failed: jobs{red, {Name: "windows"}}, want: "job-not-replayed [lint (FIXME)]", says: "windows-latest"},
		"an unknown job":         {failed: jobs{red, {Name: "e2e"}}, want: "job-not-replayed [lint (FIXME)]"},
		"our gap in a step":      {onMain: with{hosted: ""}, failed: jobs{red}, want: "repaired [lint (FIXME)]", says: "where CI passed it"},
		"our gap in the red one": {onMain: with{hosted: ""}, failed: jobs{{Name: leg, FailedStep: "Hosted"}}, want: "differs-from-ci [lint (FIXME)]"},
		"red only here":          {onRepair: with{hosted: ""}, failed: jobs{red}, want: "differs-from-ci [lint (FIXME)]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, with{".github/workflows/ci.yml": lintAndTest, "notes": "", "test.sh": "true"}, c.onMain)
			w.verify = verify.Run
			base := w.push(with{"notes": "FIXME"})
			w.origin.Write(c.onRepair)
			repair := w.push(with{"notes": "done"})
			w.github.Edit(func(s *githubtest.State) {
				s.Files = with{"someone/words/action.yml@v1": wordsAction}
				add := func(job githubtest.Check, commit, conclusion string) {
					job.ID, job.Commit, job.Conclusion = int64(len(s.Checks)+1), commit, conclusion
					s.Checks = append(s.Checks, job)
				}
				for _, job := range c.failed {
					add(job, base, "failure")
				}
				add(githubtest.Check{Name: leg}, w.red, "success")
				add(githubtest.Check{Name: leg}, repair, "success")
				if !c.testsNotPassed {
					add(githubtest.Check{Name: "test"}, repair, "success")
				}
			})
			r := w.run(w.pullRequest(), forReal).report()
			equal(t, r.Summary, fmt.Sprint(r.Reasons[0].Code, " ", r.Required), c.want)
			contains(t, strings.Join([]string{r.Summary, r.Replay, fmt.Sprint(r.NotChecked)}, "\n"), c.says)
		})
	}
}

func TestTheFailedStepAndLogAreRead(t *testing.T) {
	w := newWorld(t)
	const end = "not ok 1 - adds\n"
	w.github.Edit(func(s *githubtest.State) {
		s.Checks = []githubtest.Check{{
			ID: 1, Commit: w.red, Name: "test", Conclusion: "failure", FailedStep: "Test", Log: strings.Repeat("noise\n", 100_000) + end,
		}}
		s.Statuses = []githubtest.Status{{Commit: w.red, Context: "jenkins", State: "failure"}}
	})
	var failed []known.FailedJob
	stub := w.verify
	w.verify = func(ctx context.Context, options verify.Options) ([]*report.Report, error) {
		failed = known.CIOf(ctx).Failed
		return stub(ctx, options)
	}
	w.run(w.pullRequest())
	equal(t, "elsewhere", fmt.Sprint(failed[0].Elsewhere, failed[1].Elsewhere), "false true")
	step, log := failed[0].Read()
	equal(t, "step", step, "Test")
	equal(t, "the log's end alone", strings.HasSuffix(log, "\nnoise\n"+end) && len(log) < 300_000, true)
	w.permit("actions", "")
	step, log = failed[0].Read()
	equal(t, "without the permission", step+log, "")
}
