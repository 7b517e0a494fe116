package ecosystem_test

import (
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/idiom"
)

func TestPatternsFindEachLanguagesPhrases(t *testing.T) {
	for kind, samples := range map[idiom.Kind][]string{
		idiom.Test:        {"func TestA(", "it.each(", "def test_a("},
		idiom.Assertion:   {"t.Fatal(", "expect(", "assert a", "assert_eq!("},
		idiom.Skip:        {"t.SkipNow(", "xit(", "@mark.xfail", "#[ignore]"},
		idiom.SkipIf:      {"{skip: a}", "@skipUnless(a)"},
		idiom.Declaration: {"func (a A) b", "exports.a", "def a", "let a"},
		idiom.Chance:      {"rand.Int()", "Date.now()", "time.time()", "rand::random()", "new Thread(r)", "thread::spawn(f)", "go func() {"},
		idiom.Chatter:     {"npm warn a", "make[1]: Leaving directory"},
		idiom.Timeout:     {"context deadline exceeded", "testTimeoutFailure"},
	} {
		pattern := regexp.MustCompile(ecosystem.Pattern(kind))
		if pattern.NumSubexp() > 0 || pattern.MatchString("plain words") {
			t.Errorf("%s captures, or matches anything", pattern)
		}
		for _, sample := range samples {
			if !pattern.MatchString(sample) {
				t.Errorf("%s misses %q", pattern, sample)
			}
		}
	}
}

func TestSuitesThatShouldHaveGivenResults(t *testing.T) {
	head := fstest.MapFS{
		"go.mod": {}, "plain/a_test.go": {}, "tagged/a_test.go": {Data: []byte("//go:build slow")},
		"split/go.mod": {}, "old/go.mod": {}, "source/a.go": {}, "a.rs": {}, "a.test.js": {},
	}
	for name, want := range map[string]bool{
		".": false, "plain": true, "tagged": false, "split": true, "old": false, "source": false,
		"a.rs": false, "a.test.js": true,
	} {
		suite := idiom.Suite{Path: name, ProjectDir: ".", Base: fstest.MapFS{"old/go.mod": {}}, Head: head,
			HasTest: func(string) bool { return true }}
		if got := ecosystem.HasTests(suite); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
