package verify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/gitwork"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/testside"
)

// revertDepth is how many of a test file's commits are searched for the one that brought a test.
const revertDepth = 20

// source answers the judge's questions from git. One goroutine uses it at a time.
type source struct {
	*proof
	indexes map[*gitwork.Tree]*testside.Index
	// declared holds the names that the changed source files declare.
	declared map[string]bool
}

func newSource(p *proof) *source {
	return &source{proof: p, indexes: map[*gitwork.Tree]*testside.Index{}}
}

func (s *source) Before(test results.Test) judge.Definition { return s.find(s.base.tree, test) }

func (s *source) After(test results.Test) judge.Definition { return s.find(s.head.tree, test) }

func (s *source) AtMergeBase(test results.Test) judge.Definition { return s.find(s.earlier.tree, test) }

func (s *source) index(tree *gitwork.Tree) *testside.Index {
	if s.indexes[tree] == nil {
		s.indexes[tree] = testside.NewIndex(tree)
	}
	return s.indexes[tree]
}

func (s *source) find(tree *gitwork.Tree, test results.Test) judge.Definition {
	found, _ := s.index(tree).Body(test)
	return judge.Definition{Path: found.Path, Line: found.Line, Text: found.Text}
}

// Reverted finds the commit that brought the test as it is, and reports whether
// the repair takes that commit's source away too.
func (s *source) Reverted(test results.Test) bool {
	definition := s.Before(test)
	path := cmp.Or(definition.Path, test.File, test.Suite)
	history, err := s.repo.History(s.ctx, s.base.hash, []string{path}, revertDepth)
	if err != nil {
		return false
	}
	for _, hash := range history {
		parents, err := s.repo.Parents(s.ctx, hash)
		if err != nil || len(parents) == 0 {
			return false
		}
		before, err := s.commit(parents[0])
		if err != nil {
			return false
		}
		if !s.holds(before.tree, test, definition, path) {
			return s.undoes(before, hash)
		}
	}
	return false
}

// holds reports whether a tree has the test. A table row is known by its name alone.
func (s *source) holds(tree *gitwork.Tree, test results.Test, definition judge.Definition, path string) bool {
	data, err := tree.ReadFile(path)
	if err != nil {
		return false
	}
	if definition.Path != "" && s.find(tree, test).Path == "" {
		return false
	}
	row := strings.TrimPrefix(test.Name, test.Parent+"/")
	atBase, _ := s.base.tree.ReadFile(path)
	mentions := func(data []byte) bool {
		return strings.Contains(strings.ReplaceAll(string(data), " ", "_"), strings.ReplaceAll(row, " ", "_"))
	}
	return mentions(data) || !mentions(atBase)
}

// undoes reports whether the repair reverses what a commit did to the source.
func (s *source) undoes(before commit, hash string) bool {
	changes, err := s.repo.Diff(s.ctx, before.hash, hash)
	after, treeErr := s.commit(hash)
	if err != nil || treeErr != nil {
		return false
	}
	var made, undone int
	for _, path := range slices.DeleteFunc(paths(changes), s.rules.Is) {
		if !slices.Contains(s.changed, path) && isProse(path) {
			continue
		}
		repair := lineChanges(s.base.tree, s.head.tree, path)
		for line, count := range lineChanges(before.tree, after.tree, path) {
			made++
			if repair[line]*count < 0 {
				undone++
			}
		}
	}
	// Later commits may have reworded a few of its lines.
	return made > 0 && undone*10 >= made*7
}

func isProse(path string) bool {
	return slices.ContainsFunc([]string{".md", ".txt", ".rst"}, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

// lineChanges counts how many more times each line occurs after than before.
func lineChanges(before, after *gitwork.Tree, path string) map[string]int {
	counts := map[string]int{}
	for tree, sign := range map[*gitwork.Tree]int{before: -1, after: +1} {
		data, _ := text(tree, path)
		for line := range strings.Lines(string(data)) {
			counts[strings.TrimSpace(line)] += sign
		}
	}
	maps.DeleteFunc(counts, func(line string, count int) bool { return count == 0 || line == "" })
	return counts
}
