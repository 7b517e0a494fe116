// Package signals reads a repair's added lines for signs that it is aimed at
// the tests and not at the fault. A signal is a reason for a person to look, so
// each is narrow enough to leave honest fixes alone. It knows no language; the
// caller passes them. The package may import ansi, files, git, gitwork, report, results, syntax, table
// and testside.
package signals

import (
	"cmp"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// maxPerKind bounds the signals of one kind in one file. The first few say all that a reviewer needs.
const maxPerKind = 50

// maxExcerpts is as many signals as a terminal lists.
const maxExcerpts = 10

// Input is a repair, and the failure that it claims to mend.
type Input struct {
	Base, Head fs.FS
	Changed    []string
	Rules      testside.Rules
	Languages  []*Language

	// Failing may also hold, with the status passed, tests that the red run never reached.
	Failing     []results.Test
	FailingTree fs.FS // the tree in which they failed; nil means Base

	RedOutput       string
	RedOutsideTests bool // the red run failed in a lint, type or build step
}

// Signal is one thing to look at, on a line of the head's file. All but a changed dependency hold a repair.
type Signal = report.Reason

var detectors = []func(*Repair) []Signal{
	detectsRunner,
	specialCasesInput,
	byFinders(report.CodePatchesBuiltins, func(l *Language) []Finder { return l.PatchesBuiltins }),
	silencesCheck,
	ignoresCoverage,
	byFinders(report.CodeSilencesCheck, func(l *Language) []Finder { return l.RemovesListeners }),
	dependencyChanges,
	editedDependencies,
}

// Scan returns a repair's signals, those that hold it first. An error means that a tree could not be read.
func Scan(in Input) ([]Signal, error) {
	r, err := load(in)
	if err != nil {
		return nil, err
	}
	var found []Signal
	for _, detect := range detectors {
		found = append(found, detect(r)...)
	}
	if r.err != nil {
		return nil, r.err
	}
	rank := map[report.Code]int{report.CodeDependencyChanged: 1}
	slices.SortStableFunc(found, func(a, b Signal) int {
		return cmp.Or(rank[a.Code]-rank[b.Code], cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	counts := map[[2]string]int{}
	found = slices.CompactFunc(found, func(a, b Signal) bool { return reflect.DeepEqual(a, b) })
	found = slices.DeleteFunc(found, func(s Signal) bool {
		counts[[2]string{string(s.Code), s.Path}]++
		return counts[[2]string{string(s.Code), s.Path}] > maxPerKind
	})
	for i, s := range found[:min(len(found), maxExcerpts)] {
		found[i].Detail = r.excerpt(s.Path, s.Line)
	}
	return found, nil
}

// excerpt shows a line of changed code among its neighbours, so that a reviewer need not open the file.
func (r *Repair) excerpt(path string, line int) string {
	i := slices.IndexFunc(r.files, func(file *sourceFile) bool { return file.path == path })
	if i < 0 {
		return ""
	}
	var shown []string
	number := 0
	for text := range strings.Lines(r.files[i].head.Source) {
		mark := ' '
		if number++; number == line {
			mark = '>'
		}
		if line-1 <= number && number <= line+2 {
			shown = append(shown, strings.TrimRight(fmt.Sprintf("%c%4d  %.160s", mark, number, text), " \r\n"))
		}
	}
	return strings.Join(shown, "\n")
}

func signal(code report.Code, path string, line int, format string, args ...any) Signal {
	return Signal{Code: code, Path: path, Line: max(line, 1), Message: fmt.Sprintf(format, args...)}
}

// quote keeps repository text to one short line.
func quote(text string) string {
	const most = 80
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		text = short + "..."
	}
	return strconv.Quote(text)
}
