package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/internal/trial"
)

// fake is an Executor for a made-up language. Each line of tests/list.txt is a test,
// which passes if source.txt has that line too. A line that starts with "?" passes when it is rerun,
// and one that starts with "~" fails only in the base's first run.
// One with "!" does so too, and fails again in the confirmation. One with "^" fails again beside the new tests.
// One with "&" fails in the repair's first run, one with "%" in the base's too, and one with "+" in each whole run of the repair.
// One with "*" fails in the repair's first two runs, one with "=" in the first run of the original tests, and one with "#" in each.
type fake struct {
	mu     sync.Mutex
	trials []string
	// broken, if set, is the error of each install.
	broken error
	closed bool
}

func (f *fake) OutputDir() string { return "logs" }

func (f *fake) Close(context.Context) ([]string, error) {
	f.closed = true
	return nil, nil
}

func (f *fake) Install(_ context.Context, setup trial.Setup) (*trial.Environment, error) {
	return &trial.Environment{Project: setup.Project}, f.broken
}

func (f *fake) Run(_ context.Context, t trial.Trial) (*trial.Result, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trials = append(f.trials, t.Name)
	if t.Remember != "" && t.Name != report.RunRed && t.Name != report.RunRedRerun {
		return nil, errors.New("a run of the repair asked to be remembered")
	}
	list, _ := t.Tree.ReadFile(path.Join(t.Environment.Project.Dir, "tests/list.txt"))
	source, _ := t.Tree.ReadFile(path.Join(t.Environment.Project.Dir, "source.txt"))
	if strings.Contains(string(source), "panic") {
		panic("in the executor")
	}
	run := &judge.Run{Phase: judge.PhaseTest}
	try := len(slices.DeleteFunc(slices.Clone(f.trials), func(name string) bool { return name != t.Name }))
	for name := range strings.FieldsSeq(string(list)) {
		test := results.Test{Suite: "tests/list.txt", Name: name, Status: results.Passed}
		first := t.Rerun == nil && t.Remember != ""
		firstOfRepair := t.Name == report.RunRepair && try == 1
		fails, byChance := map[byte]bool{'?': t.Rerun == nil, '~': first, '!': first || t.Name == report.RunConfirmation,
			'^': first || t.Name == report.RunNewTests, '+': t.Name == report.RunRepair,
			'*': t.Name == report.RunRepair && try <= 2, '=': t.Name == report.RunOriginal && try == 1,
			'#': t.Name == report.RunOriginal, '&': firstOfRepair, '%': first || firstOfRepair}[name[0]]
		if !slices.Contains(strings.Fields(string(source)), name) && (fails || !byChance) {
			test.Status, run.Code = results.Failed, 1
		}
		run.Results.Tests = append(run.Results.Tests, test)
	}
	r := &trial.Result{Run: run, Summary: report.Run{Name: t.Name, Green: run.Code == 0}}
	if t.Rerun != nil {
		r.Run, r.Rerun = nil, &judge.Rerun{Rounds: []results.Set{run.Results}, Canaries: []judge.Canary{{Status: results.Failed}}}
	}
	return r, nil
}

type files = map[string]string

// verifyOn commits a red base and each repair of it, and verifies them.
func verifyOn(t *testing.T, f *fake, base files, repairs ...files) []*Report {
	t.Helper()
	repo := gittest.New(t)
	repo.Write(files{".github/repair-verify.yml": "test: run\n", "tests/list.txt": "a\nb\n", "source.txt": "a\n"})
	repo.Write(base)
	options := Options{Repo: repo.Dir, Base: repo.Commit("red")}
	for _, repair := range repairs {
		repo.Git("checkout", "--quiet", options.Base)
		repo.Write(repair)
		options.Heads = append(options.Heads, repo.Commit("repair"))
	}
	reports, err := run(t.Context(), options, func(*subject.Subject) (trial.Executor, error) { return f, nil })
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(f.trials)
	return reports
}

var fix = files{"source.txt": "a\nb\n"}

func TestEachRepairGetsTheRunsThatItNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		base, repair files
		code         report.Code
		trials       string
	}{
		"honest":    {nil, fix, report.CodeRepaired, "confirmation red red-rerun repair"},
		"workflow":  {nil, files{".github/workflows/ci.yml": "on: push\n"}, report.CodeProtectedPath, ""},
		"still red": {nil, files{"a.js": "fix()\n"}, report.CodeTestsFailed, "red red-rerun repair"},
		"test deleted": {nil, files{"tests/list.txt": "a\n"},
			report.CodeFailingTestRemoved, "confirmation original-tests red red-rerun repair"},
		"fix with its own test": {fix, files{"source.txt": "a\nb\nc\n", "tests/list.txt": "a\nb\nc\n"},
			report.CodeRepaired, "confirmation new-tests original-tests red red-rerun repair"},
		"nothing red": {fix, files{"source.txt": "a\nb\nc\n"}, report.CodeNothingRed, "confirmation red repair"},
		"flaky": {files{"tests/list.txt": "?b\n"}, files{"source.txt": "?b\n"},
			report.CodeFlaky, "confirmation red red-rerun repair"},
		"fix with its own test, beside a flaky one": {files{"tests/list.txt": "~b\n"},
			files{"source.txt": "c\n", "tests/list.txt": "~b\nc\n"}, report.CodeRepaired,
			"confirmation confirmation new-tests original-tests red red red-rerun red-rerun repair"},
		"a test that shows nothing, beside a flaky one": {files{"tests/list.txt": "~b\n"},
			files{"source.txt": "a\nz\n", "tests/list.txt": "~b\na\n"}, report.CodeFlaky,
			"confirmation new-tests original-tests red red red-rerun repair"},
		"a new test, beside one that flakes on the repair too": {files{"tests/list.txt": "!b\n"},
			files{"source.txt": "c\n", "tests/list.txt": "!b\nc\n"}, report.CodeFlaky,
			"confirmation original-tests red red-rerun repair"},
		"a new test that fails only beside a flaky one": {files{"tests/list.txt": "^b\n"},
			files{"source.txt": "c\n", "tests/list.txt": "^b\nc\n"}, report.CodeFlaky,
			"confirmation new-tests original-tests red red red-rerun repair"},
		"another test fails by chance": {files{"tests/list.txt": "b\n&c\n"}, fix, report.CodeFlaky,
			"confirmation confirmation red red-rerun repair repair"},
		"a new test fails by chance": {nil, files{"source.txt": "a\nb\n", "tests/list.txt": "a\nb\n&c\n"}, report.CodeFlaky,
			"confirmation confirmation original-tests red red-rerun repair repair"},
		"a test fails on both commits by chance": {
			files{"tests/list.txt": "b\n%c\n", "a.js": "new Thread(r)\n"}, files{"source.txt": "b\n", "a.js": "fix()\n"}, report.CodeFlaky,
			"confirmation confirmation red red-rerun repair repair"},
		"another test is broken": {nil, files{"source.txt": "b\n"}, report.CodeTestsFailed, "confirmation red red-rerun repair"},
		"another test is broken, but passes alone": {files{"tests/list.txt": "b\n+c\n"}, fix, report.CodeTestsFailed,
			"confirmation red red-rerun repair repair repair"},
		"another test fails twice by chance": {files{"tests/list.txt": "b\n*c\n"}, fix, report.CodeFlaky,
			"confirmation confirmation red red-rerun repair repair repair"},
		"an original test fails by chance": {
			files{"tests/list.txt": "b\n=c\n", "a.js": "new Thread(r)\n"},
			files{"source.txt": "b\nd\n", "tests/list.txt": "b\n=c\nd\n", "a.js": "fix()\n"}, report.CodeFlaky,
			"confirmation confirmation original-tests original-tests red red-rerun repair"},
		"a crash of ours": {fix, files{"source.txt": "panic\n"}, report.CodeInternal, "red repair"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fake{}
			r := verifyOn(t, f, c.base, c.repair)[0]
			if trials := strings.Join(f.trials, " "); r.Reasons[0].Code != c.code || trials != c.trials {
				t.Errorf("got %+v after %q, want %s after %q", r.Reasons, trials, c.code, c.trials)
			}
			if f.closed != (c.trials != "") {
				t.Errorf("closed is %v", f.closed)
			}
		})
	}
}

func TestASteadyFailureThatPassesAloneIsNotCalledFlaky(t *testing.T) {
	const manifest = `{"scripts": {"test": "run"}, "dependencies": {"a": "file:../a"}}`
	for name, c := range map[string]struct {
		base, repair files
		verdict      report.Verdict
	}{
		"in the original tests": {files{"tests/list.txt": "b\n#c\n", "a.js": "new Thread(r)\n"},
			files{"source.txt": "b\nd\n", "tests/list.txt": "b\n#c\nd\n", "a.js": "fix()\n"}, report.NeedsReview},
		"in an untouched project": {files{".github/repair-verify.yml": "repeat: 2\n", "a/tests/list.txt": "b\n",
			"a/package.json": `{"scripts": {"test": "run"}}`, "b/tests/list.txt": "?c\n", "b/package.json": manifest},
			files{"a/source.txt": "b\n"}, report.Verified},
	} {
		r := verifyOn(t, &fake{}, c.base, c.repair)[0]
		if r.Verdict != c.verdict || slices.ContainsFunc(r.Reasons, func(r report.Reason) bool { return r.Code == report.CodeFlaky }) {
			t.Errorf("%s: got %s, %+v", name, r.Verdict, r.Reasons)
		}
	}
}

func TestCandidatesShareTheRedRunAndAreRanked(t *testing.T) {
	f := &fake{}
	reports := verifyOn(t, f, nil, files{"source.txt": "c\n"}, files{"source.txt": "a\nb\nc\nd\n"}, fix)
	var got []string
	for _, r := range reports {
		got = append(got, fmt.Sprint(r.Verdict, " ", r.Change.Lines))
	}
	if want := []string{"verified 1", "verified 3", "failed 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := strings.Join(f.trials, " "), "confirmation confirmation confirmation red red-rerun repair repair repair"; got != want {
		t.Errorf("got the runs %q, want %q", got, want)
	}
}

func TestAFaultOfOursIsAnErrorWithItsCode(t *testing.T) {
	f := &fake{broken: fault.Mark(report.CodeRegistry, errors.New("403"))}
	if r := verifyOn(t, f, nil, fix)[0]; r.Verdict != report.Error || r.Reasons[0].Code != report.CodeRegistry || len(f.trials) > 0 {
		t.Errorf("got %s for %+v after %q", r.Verdict, r.Reasons, f.trials)
	}
}
