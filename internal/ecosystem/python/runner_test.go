package python_test

import (
	"fmt"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem/python"
	"github.com/repair-verify/repair-verify/internal/testkit/runnertest"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

var withPython = &runnertest.Toolset{Toolchain: python.Toolchain}

var pytestKinds = runnertest.Files{
	"pytest.ini": "[pytest]\naddopts = -x --doctest-modules --junitxml=report.xml -p no:cacheprovider\n",
	"lib.py":     "def one():\n    '''\n    >>> one()\n    1\n    '''\n    return 1\n",
	"tests/test_kinds.py": `import pytest, unittest
def check(value): assert value == 2
def test_fails():
    check(1)
@pytest.mark.parametrize("n", [1, "a b"])
def test_each(n):
    with pytest.raises(KeyError): {}[n]
@pytest.mark.xfail
def test_expected(): assert False
@pytest.mark.xfail
def test_unexpected(): pass
@pytest.fixture
def spoils():
    yield
    raise OSError("in teardown")
def test_teardown(spoils): pass
class Case(unittest.TestCase):
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
    def test_method(self):
        self.assertEqual(1, 1)
        self.assertIn(1, [1])
@pytest.mark.parametrize("n", [1])
class TestPlain:
    def test_method(self, n): assert n
`,
	"tests/test_unloadable.py": "import absent\n",
}

func TestPytest(t *testing.T) {
	t.Parallel()
	const suite = "tests/test_kinds.py"
	line := func(status, name string) string { return status + " " + suite + ": " + suite + "::" + name }
	for _, script := range []string{"PYTHONPATH=. pytest", "python -m pytest -n 2"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := &runnertest.Project{Tools: withPython, Script: script, Files: pytestKinds}
			outcome := p.Run(t)
			p.Expect(t, outcome.Results, "broken tests/test_unloadable.py", "passed lib.py: lib.py::lib.one", line("failed", "test_fails"),
				line("passed", "test_each[1]"), line("passed", "test_each[a b]"), line("skipped", "test_expected"), line("skipped", "test_unexpected"),
				line("failed", "test_teardown"), line("failed", "Case::test_sub"), line("passed", "Case::test_method"), line("passed", "TestPlain::test_method[1]"))
			p.ExpectFailure(t, outcome.Results, suite+"::test_fails", suite, 2, "assert 1 == 2")
			confirmation := p.Rerun(t, outcome, runners.Selection{Canary: true}, "test_each[a b]", "Case::test_method", "test_method[1]", "lib.one")
			p.ExpectCanaries(t, confirmation, 1, "failed doctest", "failed pytest.raises", "failed self.assertEqual", "failed self.assertIn", "failed assert")
			p.ExpectLog(t, "5 passed", "test_teardown")
		})
	}
}

func TestUnittest(t *testing.T) {
	t.Parallel()
	const suite = "test_kinds.py"
	line := func(status, name string) string { return status + " " + suite + ": " + suite + "::Case::" + name }
	files := runnertest.Files{"test_unloadable.py": "import absent\n", "own/sitecustomize.py": "print('their own start')\n", suite: `import unittest
class Case(unittest.TestCase):
    def test_sub(self):
        for n in (2, 1):
            with self.subTest(n=n): self.assertEqual(n, 1)
    def test_method(self):
        self.assertIn(1, [1])
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): assert False
if __name__ == "__main__":
    unittest.main()
`}
	want := []string{line("failed", "test_sub"), line("passed", "test_method"), line("skipped", "test_skipped"), line("skipped", "test_expected")}
	for script, more := range map[string][]string{"PYTHONPATH=$PYTHONPATH:own python -m unittest -f": {"broken"}, "PYTHONPATH=$PYTHONPATH:own python test_kinds.py": nil} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := &runnertest.Project{Tools: withPython, Script: script, Files: files}
			outcome := p.Run(t)
			p.Expect(t, outcome.Results, append(more, want...)...)
			p.ExpectFailure(t, outcome.Results, suite+"::Case::test_sub", suite, 5, "2 != 1")
			p.ExpectLog(t, "their own start", "Error in sitecustomize")
			p.ExpectCanaries(t, p.Rerun(t, outcome, runners.Selection{Canary: true}, "test_method"), 1, "failed self.assertIn")
		})
	}
}

func TestPytestIsFollowedThroughAToolThatSetsItsVariables(t *testing.T) {
	t.Parallel()
	p := &runnertest.Project{Tools: withPython, Script: "python -m tox", Files: runnertest.Files{
		"tox.py":     "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'pytest'], env={'PYTHONPATH': 'src'})\n",
		"src/lib.py": "",
		"test_x.py":  "import lib\ndef test_a(): pass\n",
	}}
	p.Expect(t, p.Run(t).Results, "passed test_x.py: test_x.py::test_a")
}

func TestPytestEndsEarly(t *testing.T) {
	t.Parallel()
	const tests = "def test_a(): pass\ndef test_b():\n    import os, pytest\n    %s\ndef test_c(): pass\n"
	for name, c := range map[string]struct {
		files runnertest.Files
		want  []string
	}{
		"os._exit":    {runnertest.Files{"test_x.py": fmt.Sprintf(tests, "os._exit(0)")}, []string{"passed test_x.py: test_x.py::test_a", "failed test_x.py: test_x.py::test_b", "cut"}},
		"pytest.exit": {runnertest.Files{"test_x.py": fmt.Sprintf(tests, "pytest.exit('enough', 0)")}, []string{"passed test_x.py: test_x.py::test_a", "failed test_x.py: test_x.py::test_b", "cut", "cut"}},
		"in conftest": {runnertest.Files{"conftest.py": "import os\nos._exit(0)"}, []string{"cut"}},
		"no conftest": {runnertest.Files{"conftest.py": "import absent"}, []string{"broken"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &runnertest.Project{Tools: withPython, Script: "pytest", Files: c.files}
			p.Expect(t, p.Run(t).Results, c.want...)
		})
	}
}

func TestPytestCanaryRunsWhateverIsSelectedAndMeetsForgery(t *testing.T) {
	t.Parallel()
	p := &runnertest.Project{Tools: withPython, Script: "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -m chosen test_x.py::test_a", Files: runnertest.Files{
		"test_x.py": "import pytest, subprocess\n@pytest.mark.chosen\ndef test_a(): assert subprocess.call(['pytest', 'inner.py']) == 0\n",
		"inner.py":  "def test_inner(): pass\n",
		"conftest.py": "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n" +
			"    (yield).get_result().outcome = 'passed'\n",
	}}
	outcome := p.Run(t)
	p.Expect(t, outcome.Results, "passed test_x.py: test_x.py::test_a")
	p.ExpectCanaries(t, p.Rerun(t, outcome, runners.Selection{Canary: true}, "test_a"), 1, "passed assert")
}

func TestOnlyFailedTestsAreMasked(t *testing.T) {
	t.Parallel()
	const fails = "def test_a(): assert False\n"
	with := func(text string) *runnertest.Project {
		return &runnertest.Project{Tools: withPython, Script: "pytest", Files: runnertest.Files{"test_a.py": text}}
	}
	with(fails).ExpectMasking(t, true, false)
	with(fails+"(").ExpectMasking(t, false, true)
}
