package testside

import (
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
)

// EditedTest is a test of the base that a repair changed or deleted.
type EditedTest struct {
	Path    string
	Line    int // in the base's file
	Name    string
	Deleted bool
}

// WrittenTest is a test as its file gives it.
type WrittenTest struct {
	Definition
	Title    string         // its own name
	Name     string         // with the groups or the class around it
	Own      *regexp.Regexp // finds its own name in a result's; nil if that is computed
	Groups   []string       // the fixed text in the names around it
	Unmarked string         // Text, less the marks that skip it
}

// Computed stands for a part of a name or a path that is known only in a run.
const Computed = "…"

// WholeWord finds a name among the parts of a longer one.
func WholeWord(name string) *regexp.Regexp {
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `(\W|$)`)
}

func (x *Index) testsIn(name string) []WrittenTest {
	if !x.hasSyntax(name) || x.inFolder(SampleFolder, name) {
		return nil
	}
	return x.Of(name).Tests(x, name)
}

// NotRun lists the tests of base that head changed or deleted, and that are not
// among ran. A test that was only moved, renamed, laid out anew or no longer
// skipped is not changed.
func (r Rules) NotRun(base, head fs.FS, changed []string, ran iter.Seq[results.Test]) ([]EditedTest, error) {
	before, after := r.Index(base), r.Index(head)
	changed = slices.Compact(slices.Sorted(slices.Values(changed)))
	old, current := map[string][]WrittenTest{}, []WrittenTest{}
	for _, name := range changed {
		// The index takes a file that it cannot read for an empty one.
		for _, files := range []fs.FS{base, head} {
			if _, err := stat(files, name); err != nil {
				return nil, err
			}
		}
		old[name], current = before.testsIn(name), append(current, after.testsIn(name)...)
	}
	left := newRemains(current)
	var lost []WrittenTest
	for _, name := range changed {
		lost = append(lost, slices.DeleteFunc(slices.Clone(old[name]), left.takeInPlace)...)
	}
	var edited []EditedTest
	for _, name := range changed {
		if len(old[name]) == 0 && before.isBareTest(name) && !before.mayHaveRun(name, ran) &&
			!after.keeps(before.Text(name), name, changed) {
			edited = append(edited, EditedTest{name, 1, path.Base(name), !after.Exists(name)})
		}
	}
	for _, test := range lost {
		if !left.takeAnywhere(test) && !before.hasRun(test, old[test.Path], ran) {
			isDeleted := !left.names[[2]string{test.Path, test.Name}]
			edited = append(edited, EditedTest{test.Path, test.Line, test.Name, isDeleted})
		}
	}
	return edited, nil
}

// remains counts the head's tests, so that each stands for only one of the base's.
type remains struct {
	names    map[[2]string]bool
	inPlace  map[[3]string]int
	anywhere map[string]int
}

// withoutLayout also drops parentheses, which formatters add and remove.
var withoutLayout = strings.NewReplacer("( ", "", " )", "").Replace

func newRemains(tests []WrittenTest) remains {
	left := remains{map[[2]string]bool{}, map[[3]string]int{}, map[string]int{}}
	for _, test := range tests {
		left.names[[2]string{test.Path, test.Name}] = true
		left.inPlace[[3]string{test.Path, test.Name, test.Text}]++
		left.anywhere[withoutLayout(test.Text)]++
	}
	return left
}

func (r remains) takeInPlace(test WrittenTest) bool {
	return take(r.inPlace, [3]string{test.Path, test.Name, test.Text}) && r.takeAnywhere(test)
}

func (r remains) takeAnywhere(test WrittenTest) bool {
	return take(r.anywhere, withoutLayout(test.Text)) || take(r.anywhere, withoutLayout(test.Unmarked))
}

func take[K comparable](counts map[K]int, key K) bool {
	counts[key]--
	return counts[key] >= 0
}

func (t WrittenTest) isNamedIn(result string) bool { return t.Own != nil && t.Own.MatchString(result) }

func (t WrittenTest) isFullyNamedIn(result string) bool {
	return t.isNamedIn(result) &&
		!slices.ContainsFunc(t.Groups, func(group string) bool { return !strings.Contains(result, group) })
}

// hasRun takes any result for the test's that has its name and is not plainly another's.
func (x *Index) hasRun(test WrittenTest, siblings []WrittenTest, ran iter.Seq[results.Test]) bool {
	anyRan := false
	for result := range ran {
		anyRan = true
		isOwn := result.Suite == test.Path || result.File == test.Path
		switch {
		case test.Own == nil:
			// The runner may hide the file, or load what was compiled from it.
			if isOwn || result.Suite == "" || Stem(result.Suite) == Stem(test.Path) && !x.Exists(result.Suite) {
				return true
			}
		case test.isNamedIn(result.Name):
			if !x.isAnothers(result, test, siblings) {
				return true
			}
		case isOwn && x.Of(test.Path).FreeTitles:
			// The file's tests get their names in some way that we cannot read.
			mayBeIts := func(t WrittenTest) bool { return t.Own == nil || t.isNamedIn(result.Name) }
			if !slices.ContainsFunc(siblings, mayBeIts) {
				return true
			}
		}
	}
	// A shared file's tests are reported under the files that import it.
	return test.Own == nil && anyRan && len(x.inTests(test.Path).of(test.Path)) > 0
}

func (x *Index) isAnothers(result results.Test, test WrittenTest, siblings []WrittenTest) bool {
	if found, ok := x.Body(result); ok && found.Path != test.Path {
		// The result may name only the package.
		return x.Of(found.Path).Package == nil || path.Dir(found.Path) != path.Dir(test.Path)
	}
	return slices.ContainsFunc(siblings, func(t WrittenTest) bool {
		isCloser := !test.isFullyNamedIn(result.Name) || strings.HasSuffix(result.Name, t.Title) &&
			len(t.Title) > len(test.Title) && !strings.Contains(test.Title, Computed)
		return isCloser && t.isFullyNamedIn(result.Name)
	})
}
