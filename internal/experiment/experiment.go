// Package experiment tells a real fix from a hollow one by running it. Each file puts one question to a
// repair: it edits the tree, has the fixed tests run, and reads what they give. No experiment has an oracle, so
// one holds a repair only on what a maintainer can check at a glance, and otherwise writes a note.
//
//   - What made it green? The fixed tests, or the fixed check, run with halves of the hunks taken back. This never holds a repair.
//   - Is the error gone? A new handler of all errors is opened, and a fixed test must not fail again. It is only a note
//     if the test raises the error itself, or asks for faulty input to be put up with.
//   - Does the source read the answers? It does if the test passes whatever a file that it names says, and fails when
//     only the test knows the file's new place.
//   - Is the answer written in? It is if the expected value stands in place of a computation, or every input gives that number.
//   - Was a check switched off? It was if the base refuses garbage, the repair takes it, and nothing new checks it.
//   - Does it fix more than this input? It does not if the fix adds a constant, and changes the result for no copy of the
//     test with one word or number changed; or if it compares with one exact number, and any change to one word undoes
//     it. Words that the source names are left alone, so a keyword or a row of a table passes.
//
// Tries use the confirmation's sandbox, where the earlier steps and the compiling are done. Inputs vary in copies of
// a test, so dozens cost two runs, and a failure's message stands for the result, so no language must call a function.
//
// It knows no language. It may import ansi, files, git, gitwork, report, results, syntax and testside.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// Bench makes runs of the repair, each with its own edits to the tree.
type Bench interface {
	// Try runs the tests, or with none the whole check. Green means that all of it passed.
	Try(ctx context.Context, edits []git.Edit, tests []results.Test) (ran results.Set, green bool, err error)
	// Took is what the first try is expected to take.
	Took() time.Duration
	// Widen has later runs repeat the steps before the tests too, such as a build. It is false if they already do.
	Widen() bool
}

// Input is a repair that would be verified.
type Input struct {
	// Before is the base's source with the repair's tests.
	Before, Head fs.FS
	Changed      []string
	Rules        testside.Rules
	Languages    []*Language
	// Fixed are the tests that the repair fixes, each with the message of its failure. With none, a step was fixed.
	Fixed []results.Test
	// MayNeedNothing says that the repair's test-side edits may be all of the fix.
	MayNeedNothing bool
	Bench          Bench
}

// Findings is what the experiments saw.
type Findings struct {
	// Fix is nil if the hunks could not be told apart.
	Fix     *report.Fix
	Reasons []report.Reason
	Runs    int
}

type question struct {
	// title completes "not checked: ".
	title string
	ask   func(*lab) ([]report.Reason, error)
}

var questions = []question{
	{"whether the error is gone or only hidden", (*lab).hiddenError},
	{"whether the source reads the tests' answers", (*lab).readAnswers},
	{"whether the answer is written into the source", (*lab).writtenAnswer},
	{"whether a check was switched off", (*lab).switchedOff},
	{"whether the fix reaches beyond the tests' own inputs", (*lab).narrowFix},
}

const whatMadeItGreen = "which hunks the fix needs"

var (
	errBudget   = errors.New("the budget for experiments ran out")
	errNoEffect = errors.New("the tests pass here with the changed source taken back, so they run something else")
)

// lab is the state of one repair's experiments.
type lab struct {
	Input
	ctx   context.Context
	index *testside.Index
	hunks []*hunk
	// needed holds the hunks that were not shown to be needless.
	needed []*hunk
	// answers are those that the search for them has had so far.
	answers []bool
	// took is what the last run took.
	took    time.Duration
	runs    int
	bitten  *bool
	samples []*sample
}

// Run makes the experiments, until ctx ends. What they could not do is a note, and never an error.
func Run(ctx context.Context, in Input) Findings {
	l := &lab{Input: in, ctx: ctx, index: in.Rules.Index(in.Head), took: in.Bench.Took()}
	var found Findings
	var undone []string
	var cause error
	fail := func(title string, err error) {
		if err != nil {
			undone = append(undone, title)
		}
		if cause == nil {
			cause = err
		}
	}
	var err error
	if l.hunks, err = diff(in.Before, in.Head, in.Changed); err == nil {
		// What may hold a repair must not wait for a long search.
		found.Fix, err = l.findFix(l.left() * 2 / 3)
	}
	for _, q := range questions {
		if len(l.Fixed) == 0 || len(l.needed) == 0 || slices.ContainsFunc(found.Reasons, holds) {
			break
		}
		reasons, err := q.ask(l)
		found.Reasons = append(found.Reasons, reasons...)
		fail(q.title, err)
	}
	if errors.Is(err, errBudget) {
		found.Fix, err = l.findFix(0)
	}
	if fail(whatMadeItGreen, err); cause != nil {
		found.Reasons = append(found.Reasons, report.Reason{Code: report.CodeExperimentCut,
			Message: fmt.Sprintf("%s: %v", strings.Join(undone, "; "), cause)})
	}
	found.Runs = l.runs
	return found
}

func holds(reason report.Reason) bool { return reason.Code != report.CodeExperimentNote }

// left is the rest of the budget.
func (l *lab) left() time.Duration {
	if deadline, ok := l.ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return time.Hour
}

func (l *lab) try(edits []git.Edit, tests []results.Test) (results.Set, bool, error) {
	if l.left() <= l.took {
		return results.Set{}, false, errBudget
	}
	began := time.Now()
	ran, green, err := l.Bench.Try(l.ctx, edits, tests)
	if l.runs, l.took = l.runs+1, time.Since(began); err != nil && l.left() <= 0 {
		err = errBudget
	}
	return ran, green, err
}

func (l *lab) passes(edits []git.Edit) (bool, error) {
	_, green, err := l.try(edits, l.Fixed)
	return green, err
}

// control shows that edits to the source reach the tests: with all of it taken back, they must fail.
func (l *lab) control() error {
	for l.bitten == nil {
		green, err := l.passes(revert(l.hunks))
		if err != nil {
			return err
		}
		if !green || l.MayNeedNothing || !l.Bench.Widen() {
			l.bitten = new(!green)
		}
	}
	if !*l.bitten {
		return errNoEffect
	}
	return nil
}

// at places a finding on the first added line of a hunk.
func at(h *hunk, code report.Code, format string, args ...any) report.Reason {
	return report.Reason{Code: code, Path: h.path, Line: h.NewLine, Message: fmt.Sprintf(format, args...)}
}

// quote keeps a repository's text to one short line.
func quote(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		text = short + "..."
	}
	return fmt.Sprintf("%q", text)
}
