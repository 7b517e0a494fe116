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

// layout is what a formatter may change in any language.
var layout = regexp.MustCompile(`[\s;,'"()]`)

// isBareTest reports whether a file in which we can tell no tests apart is one test itself.
func (x *Index) isBareTest(name string) bool {
	return x.Exists(name) && x.Named(TestFile, path.Base(name)) && !x.inFolder(SampleFolder, name) &&
		x.Of(name).Package == nil && len(x.inTests(name).of(name)) == 0
}

// mayHaveRun takes any result for the file's, unless it names another path.
func (x *Index) mayHaveRun(name string, ran iter.Seq[results.Test]) bool {
	suites := map[string]bool{}
	for result := range ran {
		suites[result.Suite] = true
	}
	for suite := range suites {
		if _, err := fs.Stat(x.Files, suite); suite == name || err != nil {
			return true
		}
	}
	return false
}

// keeps reports whether every line of a text is still in its file or, if that is gone, in one that changed.
func (x *Index) keeps(text, name string, changed []string) bool {
	if x.Exists(name) {
		changed = []string{name}
	}
	lines := strings.Split(text, "\n")
	return slices.ContainsFunc(changed, func(other string) bool {
		if !x.Named(TestFile, path.Base(other)) {
			return false
		}
		// Lines keep their order, so one pass is enough.
		rest := layout.ReplaceAllString(x.Text(other), "")
		return !slices.ContainsFunc(lines, func(line string) (lost bool) {
			_, after, found := strings.Cut(rest, layout.ReplaceAllString(line, ""))
			rest = after
			return !found
		})
	})
}
