package testside

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/git"
)

// maxParsedBytes bounds a file that is taken apart. A larger one counts as unparsable.
const maxParsedBytes = 16 << 20

// Swap returns the edits that give source the test side of tests, deletions
// first. changed lists the paths that differ between the two. There are no
// edits if nothing test-side differs.
func (r Rules) Swap(source, tests fs.FS, changed []string) ([]git.Edit, error) {
	var deletions, writes []git.Edit
	err := r.between(source, tests).each(changed, func(c change) {
		edit := git.Edit{Path: c.name, Data: c.wanted.data, Mode: c.wanted.mode}
		if c.wanted.exists() {
			writes = append(writes, edit)
		} else {
			deletions = append(deletions, edit)
		}
	})
	if err != nil {
		return nil, err
	}
	return append(deletions, writes...), nil
}

// swap is two trees, of which one gives its source and the other its test side.
type swap struct {
	Rules
	source, tests *Index
}

func (r Rules) between(source, tests fs.FS) *swap { return &swap{r, r.Index(source), r.Index(tests)} }

// change is one file of the source tree, and what it must become.
type change struct {
	name            string
	current, wanted entry
	part            *Part // nil if the file is taken whole
}

func (s *swap) each(changed []string, found func(change)) error {
	names, err := s.withSubmoduleFiles(changed)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !s.mayBeTestSide(name) || s.inNewPackage(name) {
			continue
		}
		current, err := readEntry(s.source.Files, name)
		if err != nil {
			return err
		}
		other, err := readEntry(s.tests.Files, name)
		if err != nil {
			return err
		}
		if current.equal(other) {
			continue
		}
		if c := s.decide(name, current, other); !c.wanted.equal(current) {
			found(c)
		}
	}
	return nil
}

// mayBeTestSide asks both trees, so that a repair cannot make source of a helper by importing it.
func (s *swap) mayBeTestSide(name string) bool {
	servesTests := func(x *Index) bool {
		return x.isCheckStep(name) || x.isHelper(name) || x.isOracle(name) || x.isData(name)
	}
	return s.Is(name) || s.partOf(name) != nil || s.isFile(IgnoreFile, name) ||
		servesTests(s.tests) || servesTests(s.source)
}

// withSubmoduleFiles adds the files of test-side submodules, which a diff gives as one path.
func (s *swap) withSubmoduleFiles(changed []string) ([]string, error) {
	names := slices.Clone(changed)
	for _, name := range changed {
		if !s.namedAsTest(name + "/file") {
			continue
		}
		for _, tree := range []fs.FS{s.source.Files, s.tests.Files} {
			info, err := stat(tree, name)
			if info != nil && info.IsDir() {
				err = fs.WalkDir(tree, name, func(inner string, _ fs.DirEntry, err error) error {
					names = append(names, inner)
					return err
				})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s *swap) decide(name string, current, other entry) change {
	whole := change{name: name, current: current, wanted: other}
	kept := change{name: name, current: current, wanted: current}
	shared := s.sharedPart(name, current, other)
	switch {
	case s.isIdleTaskFile(name, current, other),
		s.isFile(IgnoreFile, name) && !s.IsTest(name) && !s.hidesFiles(name, current, other):
		return kept
	case shared == nil:
		return whole
	case !current.exists() && !shared.StandsAlone, !other.exists() && shared.NewStays:
		return kept
	case current.mode == git.Symlink, other.mode == git.Symlink, max(len(current.data), len(other.data)) > maxParsedBytes:
		return whole
	}
	merged, err := shared.Merge(Versions{s.source, s.tests, name, string(current.data), string(other.data)})
	if err != nil {
		return whole
	}
	if merged == string(current.data) {
		return kept
	}
	wanted := entry{cmp.Or(current.mode, other.mode), []byte(merged)}
	if !other.exists() && shared.StandsAlone && strings.TrimSpace(merged) == "" {
		wanted = entry{}
	}
	return change{name, current, wanted, shared}
}

// sharedPart says how a file is divided between source and tests, or nil if it is all test-side.
func (s *swap) sharedPart(name string, current, other entry) *Part {
	switch l := s.Of(name); {
	case s.isFile(RunnerSettings, name) && !s.IsTest(name):
		// A runner's settings may also list its dependencies.
		return s.partOf(name)
	case s.namedAsTest(name), s.isConfiguration(name), s.loaded(name) && l.Embedded == nil:
		return nil
	case s.loaded(name):
		// A runner also loads source files, for the tests that they embed.
		return l.Embedded(string(current.data) + "\n" + string(other.data))
	case l.Inline == nil:
	case (!current.exists() || s.source.onlyForTests(name)) && (!other.exists() || s.tests.onlyForTests(name)),
		s.tests.isData(name), s.source.isData(name):
		return nil
	}
	return s.partOf(name)
}

var speaksOfChecks = regexp.MustCompile(`(?i)test|check|lint|spec\b|verify|\bvet\b|\bci\b|\bSHELL\b|\.IGNORE|MAKEFLAGS`)

func (s *swap) isIdleTaskFile(name string, current, other entry) bool {
	isText := current.mode != git.Symlink && other.mode != git.Symlink
	// A file that was added or removed may shadow another, whatever it says.
	return s.isFile(TaskFile, name) && isText && current.exists() && other.exists() && !s.IsTest(name) &&
		!speaksOfChecks.Match(current.data) && !speaksOfChecks.Match(other.data)
}

func (s *swap) inNewPackage(name string) bool {
	return slices.ContainsFunc(s.Languages, func(l *Language) bool {
		return l.InNewPackage != nil && l.InNewPackage(s.source, s.tests, name)
	})
}
