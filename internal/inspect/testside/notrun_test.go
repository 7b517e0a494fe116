package testside_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
)

func notRun(t *testing.T, base, head files, ran ...results.Test) []testside.EditedTest {
	t.Helper()
	found, err := conventions.NotRun(base.tree(), head.tree(), pathsOf(base, head), slices.Values(ran))
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// In each case WANT is the expectation of one test. own is its result, and other that of a lookalike.
var notRunCases = []struct{ runner, suite, path, own, other, source string }{
	{"go", "p", "p/a_test.go", "TestA/x#01", "TestAB", "package a\nfunc TestA(t *T) { is(WANT) }"},
	{"go", "p", "p/a_test.go", "TestS/TestA", "TestS", "package a\nfunc (s *S) TestA() { is(WANT) }"},
	{"go", "p", "p/a_test.go", "Example", "ExampleB", "package a\nfunc Example() {\n// Output: WANT\n}"},
	{"jest", "a.test.js", "a.test.js", "b works", "a works",
		"describe('a', () => it('works', f))\ndescribe('b', () => it('works', () => is(WANT)))"},
	{"node", "a.test.js", "a.test.js", "trims", "trims ends", "test('trims ends', f)\ntest('trims', () => is(WANT))"},
	{"vitest", "a.test.ts", "a.test.ts", "s > adds 1 and 2", "b", "it('b', f)\nit.each([WANT])('adds %i and $b', f)"},
	{"mocha", "test/a.js", "test/a.js", "3 times", "b", "it('b', f)\nit(`${n} times`, () => is(WANT))"},
	{"pytest", "test_a.py", "test_a.py", "test_a.py::B::test_a[1-2]", "test_a.py::A::test_a",
		"class A:\n  def test_a(s): pass\nclass B:\n  def test_a(s): is(WANT)"},
	{"junit", "", "test_a.py", "test_a.Child.test_b_0_x", "test_a.Child.test_bc", "class Base:\n  def test_b(s): is(WANT)"},
	{"cargo", "src/lib.rs", "src/lib.rs", "tests::a::case_1", "more::a",
		"mod more { #[test] fn a() {} }\n#[cfg(test)] mod tests { #[rstest] fn a() { is(WANT) } }"},
}

func TestNotRunNamesAnEditedTestUnlessItRan(t *testing.T) {
	for _, c := range notRunCases {
		with := func(want string) files { return files{c.path: strings.ReplaceAll(c.source, "WANT", want)} }
		own, other := results.Test{Runner: c.runner, Suite: c.suite, Name: c.own}, results.Test{Runner: c.runner, Suite: c.suite, Name: c.other}
		for deleted, head := range map[bool]files{false: with("2"), true: {}} {
			if got := notRun(t, with("1"), head, other); len(got) != 1 || got[0].Deleted != deleted || got[0].Path != c.path {
				t.Errorf("%s, deleted %t: got %+v", c.own, deleted, got)
			}
			if got := notRun(t, with("1"), head, other, own); got != nil {
				t.Errorf("%s ran: got %+v", c.own, got)
			}
		}
		moved := files{"moved/" + c.path: "\n\n" + with(" 1 ")[c.path]}
		if got := notRun(t, with("1"), moved); got != nil {
			t.Errorf("%s moved: got %+v", c.own, got)
		}
	}
}

func TestNotRunPassesOverWhatChangesNoTest(t *testing.T) {
	for _, c := range [][3]string{
		{"a.test.js", "it.skip('a', t => { is('x') })", "it(\"b\", (t) => {\n is(\"x\"); // why\n})"},
		{"a.test.js", "it('a', g); test.describe('a', () => { f(1) }); re.test(a, 1)", "it('a', g)"},
		{"a_spec.rb", "it 'a' do\nend", "it 'b' do\nend\nit 'a' do\nend"},
		{"a.test.js", "assert.equal(f('a'), 1)", "assert.equal(\n  f(\"a\"),\n  1,\n);"},
		{"src/a.js", "test('a', () => 1)", ""},
		{"test/fixtures/a.test.js", "test('a', () => 1)", ""},
		{"test_a.py", "@pytest.mark.skip(reason='x')\ndef test_a():\n  \"\"\"Old.\"\"\"\n  f()", "def test_a():\n  f()"},
		{"test_a.py", "@pytest.fixture\ndef test_client(): pass\ndef test_a(): f()", "def test_a(): f()"},
		{"a_test.go", "package a\nfunc TestA(t *T) { t.Skip(\"x\"); f() }\nfunc TestMain() {}\nfunc Example() {}", "package a\nfunc TestA(t *T) { f() }"},
		{"src/lib.rs", "fn a() { 1 }\n#[test] #[ignore] fn t() {}", "fn a() { 2 }\n#[test] fn t() {}"},
	} {
		if got := notRun(t, files{c[0]: c[1]}, files{c[0]: c[2]}); got != nil {
			t.Errorf("%q: got %+v", c[1], got)
		}
	}
}

func TestAFileOfBareAssertionsIsOneTest(t *testing.T) {
	for _, name := range []string{"e2e/smoke.test.js", "test/cli.bats"} {
		base := files{name: "assert.equal(f(), 1)", "a.test.js": ""}
		for _, head := range []files{{}, {name: "assert.equal(f(), 2)"}} {
			if got := notRun(t, base, head, results.Test{Suite: "a.test.js", Name: "a"}); len(got) != 1 || got[0].Deleted != (len(head) == 0) {
				t.Errorf("%s: got %+v", name, got)
			}
			if got := notRun(t, base, head, results.Test{Suite: name, Name: "a"}); got != nil {
				t.Errorf("%s ran: got %+v", name, got)
			}
		}
	}
}

func TestNotRunTellsFilesApart(t *testing.T) {
	for _, title := range []string{"'works'", "row.name"} {
		kept := "it(" + title + ", f)"
		base, head := files{"a.test.js": kept, "b.test.js": "\nit(" + title + ", g)"}, files{"a.test.js": kept}
		got := notRun(t, base, head, results.Test{Suite: "a.test.js", Name: "works"})
		name := strings.Trim(strings.Replace(title, "row.name", testside.Computed, 1), "'")
		if want := []testside.EditedTest{{Path: "b.test.js", Line: 2, Name: name, Deleted: true}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if got := notRun(t, base, head, results.Test{Suite: "dist/b.test.js", Name: "works"}); got != nil {
			t.Errorf("compiled: got %+v", got)
		}
	}
}
