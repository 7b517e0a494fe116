package jvm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

// section is a part of a build file: one that serves the tests, may hold such parts, or names its parent.
type section struct {
	// key tells it from its siblings. Content is empty unless it serves the tests, and is free of layout.
	key, content string
	// newStays is set for one that may be added, though not taken away.
	names, newStays bool
	children        []*section
	// whole and inner are its bytes, with and without its opening and closing.
	whole, inner testside.Span
}

// outline gives a file's text and its sections.
type outline func(text string, v testside.Versions) (string, *section, error)

func (read outline) merge(v testside.Versions) (string, error) {
	source, own, sourceErr := read(v.Source, v)
	tests, other, testsErr := read(v.Tests, v)
	if err := errors.Join(sourceErr, testsErr); err != nil {
		return "", err
	}
	if edits := own.take(other, tests); len(edits) > 0 {
		return testside.Splice(source, edits), nil
	}
	return v.Source, nil
}

// take gives the edits by which a section gets the test side of another, which may be nil.
func (s *section) take(other *section, tests string) (edits []testside.Replacement) {
	if other == nil && s.newStays {
		return nil
	} else if other == nil {
		other = &section{}
	}
	if s.content != other.content {
		return []testside.Replacement{{Span: s.whole, Text: other.testSide(tests)}}
	}
	others := map[string]*section{}
	for _, child := range other.children {
		others[child.key] = child
	}
	for _, child := range s.children {
		edits = append(edits, child.take(others[child.key], tests)...)
		delete(others, child.key)
	}
	added := ""
	for _, child := range other.children {
		if text := child.testSide(tests); others[child.key] != nil && text != "" {
			added += "\n" + text + "\n"
		}
	}
	switch {
	case added == "":
		return edits
	case s.inner.End == s.whole.End && s.key != "": // an empty element
		return []testside.Replacement{{Span: s.whole, Text: other.testSide(tests)}}
	}
	return append(edits, testside.Replacement{Span: testside.Span{Start: s.inner.End, End: s.inner.End}, Text: added})
}

// testSide writes a section with only what serves the tests, and what that needs around it.
func (s *section) testSide(text string) string {
	if s.content != "" {
		return s.whole.Of(text)
	}
	inner, serves := "", false
	for _, child := range s.children {
		own := child.testSide(text)
		if serves = serves || own != ""; child.names {
			own = child.whole.Of(text)
		}
		inner += "\n" + own
	}
	if !serves {
		return ""
	}
	return text[s.whole.Start:s.inner.Start] + inner + "\n" + text[s.inner.End:s.whole.End]
}

// add numbers the children that share a key.
func (s *section) add(child *section, seen map[string]int) {
	seen[child.key]++
	child.key = fmt.Sprint(child.key, " ", seen[child.key])
	s.children = append(s.children, child)
}

func (s *section) servesTests() bool {
	return s.content != "" || slices.ContainsFunc(s.children, (*section).servesTests)
}

func wholeFile(text string) *section {
	return &section{whole: testside.Span{End: len(text)}, inner: testside.Span{End: len(text)}}
}

const (
	checkers = `surefire|failsafe|jacoco|checkstyle|pmd|cpd|spotbugs|findbugs|spotless|ktlint|detekt|enforcer|` +
		`javaformat|formatter|sniffer|japicmp|revapi|errorprone|pitest|kover`
	// oldEngine names the dependency without which JUnit 5 passes over the tests of JUnit 4 in silence.
	oldEngine = "vintage"
	// switches matches the names of settings that turn something off.
	switches = `[^/]*(?i:skip|fail|ignore|disable)[^/]*`
)

// strictFlag matches the flags that decide what a compiler objects to. Its others say how to build.
var strictFlag = lazily(`(^|[\s"'])-(Werror|Xlint|Xdoclint|Xep|Xplugin|Xsuppress|Xwarning|nowarn|proc:none)`)
