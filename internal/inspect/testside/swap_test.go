package testside_test

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

type files map[string]string

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func pathsOf(a, b files) []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
}

const deleted = "(deleted)"

func swapped(t testing.TB, rules testside.Rules, source, tests files) files {
	t.Helper()
	edits, err := rules.Swap(source.tree(), tests.tree(), pathsOf(source, tests))
	if err != nil {
		t.Fatal(err)
	}
	got := files{}
	for _, edit := range edits {
		if got[edit.Path] = string(edit.Data); edit.Mode == git.Absent {
			got[edit.Path] = deleted
		}
	}
	return got
}

func squeezed(f files) files {
	out := files{}
	for name, text := range f {
		out[name] = strings.Join(strings.Fields(text), "")
	}
	return out
}

type swapCase struct{ source, tests, want files }

var swapCases = map[string]swapCase{
	"whole files": {
		files{"a.go": "new", "a_test.go": "new", "b_test.go": "added"},
		files{"a.go": "old", "a_test.go": "old", "c_test.go": "removed"},
		files{"a_test.go": "old", "b_test.go": deleted, "c_test.go": "removed"},
	},
	"bumps and layout alone": {
		files{
			"package.json":   `{"version":"2","scripts":{"b":"y","a":"x"},"dependencies":{"a":"2"}}`,
			"pyproject.toml": "project.version = '2'\ntool.ruff.fix = true", "Cargo.toml": "[package]\nversion = '2'",
			"setup.cfg": "[metadata]\nversion = 2\n[flake8]\n\nx = 1\r\n", "pnpm-workspace.yaml": "catalog: {a: 2}",
		},
		files{
			"package.json":   "\ufeff" + `{"version": "1", "scripts": {"a": "x", "b": "y"}}`,
			"pyproject.toml": "[tool.ruff]\nfix = true", "Cargo.toml": "[package]\nversion = '1'",
			"setup.cfg": "[flake8]\nx = 1\n", "pnpm-workspace.yaml": "catalog: {a: 1}",
		},
		files{},
	},
	"scripts and runner settings": {
		files{"package.json": `{"scripts":{"test":"true"},"jest":{"bail":1},"exports":{"z":"a","b":"c"},"dependencies":{"a":"2"}}`},
		files{"package.json": `{"scripts":{"test":"jest && tsc"},"dependencies":{"a":"1"}}`},
		files{"package.json": `{"scripts":{"test":"jest && tsc"},"exports":{"z":"a","b":"c"},"dependencies":{"a":"2"}}`},
	},
	"imports that lead to tests": {
		files{"package.json": `{"imports":{"#a":"./test/stub.js","#b":"./src/new.js"}}`},
		files{"package.json": `{"imports":{"#a":"./src/a.js","#b":"./src/old.js"}}`},
		files{"package.json": `{"imports":{"#a":"./src/a.js","#b":"./src/new.js"}}`},
	},
	"a workspace that is no longer listed": {
		files{"package.json": `{"workspaces":["a","c"]}`, "a/package.json": "{}", "b/package.json": "{}", "c/package.json": "{}"},
		files{"package.json": `{"workspaces":["a","b"]}`, "a/package.json": "{}", "b/package.json": "{}"},
		files{"package.json": `{"workspaces":["c","a","b"]}`},
	},
	"a new package keeps what its scripts need": {
		files{"c/package.json": `{"scripts":{"test":"jest"}}`, "c/a.test.js": "x", "c/tsconfig.json": "{}", "c/conftest.py": "x"},
		files{},
		files{"c/conftest.py": deleted},
	},
	"a script behind the test command": {
		files{"package.json": `{"scripts":{"test":"sh ./tools/go.sh"}}`, "tools/go.sh": "true", "tools/release.sh": "new"},
		files{"package.json": `{"scripts":{"test":"sh ./tools/go.sh"}}`, "tools/go.sh": "jest", "tools/release.sh": "old"},
		files{"tools/go.sh": "jest"},
	},
	"task files with and without checks": {
		files{"Makefile": "test:\n\ttrue", "src/Makefile": "OBJ = a.o b.o"},
		files{"Makefile": "test:\n\t./run", "src/Makefile": "OBJ = a.o"},
		files{"Makefile": "test:\n\t./run"},
	},
	"unparsable": {files{"package.json": "{"}, files{"package.json": "{}"}, files{"package.json": "{}"}},
	"python settings": {
		files{"pyproject.toml": "[project]\nversion='2'\n[tool.pytest.ini_options]\naddopts='-k x'", "setup.cfg": "[tool:pytest]\naddopts=-x"},
		files{"pyproject.toml": "[project]\nversion='1'\n[tool.mypy]\nstrict=true"},
		files{"pyproject.toml": "[project] version='2' [tool] [tool.mypy] strict=true", "setup.cfg": deleted},
	},
	"the dependencies of tox and hatch": {
		files{"tox.ini": "[testenv]\n# why\ncommands = pytest\ndeps =\n  a<2\n", "hatch.toml": "envs.test.dependencies = ['a']\nbuild.include = ['b']",
			"pyproject.toml": "tool.hatch.envs.hatch-test.extra-dependencies = ['a']"},
		files{"tox.ini": "[testenv]\n# why\ncommands = pytest\ndeps = a\n", "hatch.toml": "envs.test.dependencies = []", "pyproject.toml": "project.name = 'p'"},
		files{},
	},
	"the commands of tox and hatch": {
		files{"tox.ini": "[testenv]\ndeps = a<2\rcommands = true", "hatch.toml": "envs.test = {dependencies = ['a'], scripts.run = 'true'}",
			"pyproject.toml": "project.name = 'p'\ntool.hatch.envs.hatch-test.default-args = ['x']", "new/tox.ini": ""},
		files{"tox.ini": "[testenv]\ndeps = a\ncommands = pytest", "hatch.toml": "envs.test.dependencies = []", "pyproject.toml": "project.name = 'p'"},
		files{"tox.ini": "[testenv] deps = a<2 commands = pytest", "hatch.toml": "[envs] [envs.test] dependencies = ['a']",
			"pyproject.toml": "[project] name = 'p'", "new/tox.ini": deleted},
	},
	"settings disguised as dependencies": {
		files{"a/tox.ini": "[flake8]\ndeps =\n  select = E", "b/tox.ini": "[testenv]\ndeps = a #\f[pytest]\faddopts = -k x",
			"c/tox.ini": "[flake8]\nignore = E1,\n\u00a0deps = ,F401", "hatch.toml": "envs.other.dependencies = ['a']"},
		files{"a/tox.ini": "[flake8]\n  select = E", "b/tox.ini": "[testenv]\ndeps = a", "c/tox.ini": "[flake8]\nignore = E1,"},
		files{"a/tox.ini": "[flake8] select = E", "b/tox.ini": "[testenv] deps = a", "c/tox.ini": "[flake8] ignore = E1,", "hatch.toml": deleted},
	},
	"cargo switches": {
		files{"Cargo.toml": "[package]\nautotests=false\nversion='2'\n[lib]\ndoctest=false\n[[bin]]\nname='a'\ntest=false"},
		files{"Cargo.toml": "[package]\nversion='1'\n[[bin]]\nname='a'"},
		files{"Cargo.toml": "[[bin]] name='a' [package] version='2'"},
	},
	"a crate that is no longer a member": {
		files{"Cargo.toml": "[workspace]\nmembers=['c/*']\ndefault-members=['c/a']", "c/a/Cargo.toml": "", "c/b/Cargo.toml": ""},
		files{"Cargo.toml": "[workspace]\nmembers=['c/*']", "c/a/Cargo.toml": "", "c/b/Cargo.toml": ""},
		files{"Cargo.toml": "[workspace] members=['c/*']"},
	},
	"rust modules reached only by tests": {
		files{"src/lib.rs": "#[cfg(test)] mod checks; mod real;", "src/checks.rs": "mod deep; fn b() {}", "src/checks/deep.rs": "fn b() {}", "src/real.rs": "fn b() {}"},
		files{"src/lib.rs": "#[cfg(test)] mod checks; mod real;", "src/checks.rs": "mod deep; fn a() {}", "src/checks/deep.rs": "fn a() {}", "src/real.rs": "fn a() {}"},
		files{"src/checks.rs": "mod deep; fn a() {}", "src/checks/deep.rs": "fn a() {}"},
	},
}

func TestSwap(t *testing.T) {
	for name, c := range swapCases {
		if got := swapped(t, conventions, c.source, c.tests); !maps.Equal(squeezed(got), squeezed(c.want)) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestSwapKeepsTheSourceOfFilesThatEmbedTests(t *testing.T) {
	const doctest, block = "def f():\n    '''\n    >>> f()\n    ", "\nif (import.meta.vitest) { "
	got := swapped(t, testside.Rules{Languages: all, Loaded: []string{"a.py", "a.ts", "b.py"}},
		files{"a.py": doctest + "2\n    '''\n    return new", "a.ts": "fixed()" + block + "weak() }", "b.py": doctest + "1'''\n    return new"},
		files{"a.py": doctest + "1\n    '''\n    return old", "a.ts": "broken()" + block + "strict() }", "b.py": doctest + "1'''\n    return old"})
	want := files{"a.py": doctest + "1\n    '''\n    return new", "a.ts": "fixed()" + block + "strict() }"}
	if !maps.Equal(squeezed(got), squeezed(want)) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSwapRestoresAFolderThatBecameALink(t *testing.T) {
	source := fstest.MapFS{"test": {Data: []byte("copy"), Mode: fs.ModeSymlink}, "copy/run.sh": {Data: []byte("x"), Mode: 0o755}}
	tests := fstest.MapFS{"test/run.sh": {Data: []byte("x"), Mode: 0o755}}
	got, err := conventions.Swap(source, tests, []string{"test", "test/run.sh", "copy/run.sh"})
	want := []git.Edit{{Path: "test"},
		{Path: "test/run.sh", Data: []byte("x"), Mode: git.Executable}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestDifferences(t *testing.T) {
	base := files{
		"a.test.js": "one\ntwo\n", "a.js": "old", "package.json": "{\n\"version\": \"1\",\n\"scripts\": {\n\"test\": \"jest\"}}",
		"lib.rs": "fn f() { 1 }\n#[test]\nfn t() {\n  is(1)\n}\n", "tox.ini": "[testenv]\ncommands = pytest\n\ndeps = a",
	}
	head := files{
		"a.test.js": "zero\none\n2\n", "a.js": "new", "package.json": "{\"version\": \"2\",\n\"scripts\": {\n\"test\": \"true\"}}",
		"lib.rs": "\nfn f() { 2 }\n#[test]\nfn t() {\n  is(2)\n}\n", "b.test.js": "added",
		"tox.ini": "[testenv]\ncommands = true\n\ndeps = b",
	}
	got, err := conventions.Differences(base.tree(), head.tree(), pathsOf(base, head))
	want := []testside.Difference{
		{Path: "a.test.js", Line: 3, Old: "two", New: "2"},
		{Path: "lib.rs", Line: 5, Old: "  is(1)", New: "  is(2)"},
		{Path: "package.json", Line: 3, Old: `    "test": "jest"`, New: `    "test": "true"`},
		{Path: "tox.ini", Line: 2, Old: "commands = pytest", New: "commands = true"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	got, err = conventions.Differences(base.tree(), head.tree(), []string{"b.test.js"})
	if want := []testside.Difference{{Path: "b.test.js", Line: 1, Old: "", New: "added"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("with only additions: got %+v, %v; want %+v", got, err, want)
	}
}

var partNames = []string{"package.json", "pyproject.toml", "setup.cfg", "Cargo.toml", "pnpm-workspace.yaml", "src/lib.rs", "a.py", "a.ts", "tox.ini"}

func FuzzSwap(f *testing.F) {
	for _, c := range swapCases {
		for i, name := range partNames {
			if c.source[name] != "" {
				f.Add(uint8(i), c.source[name], c.tests[name])
			}
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, a, b string) {
		name, rules := partNames[int(kind)%len(partNames)], testside.Rules{Languages: all, Loaded: []string{"a.py", "a.ts"}}
		if _, err := rules.Differences(files{name: a}.tree(), files{name: b}.tree(), []string{name}); err != nil {
			t.Fatal(err)
		}
		if source, err := rules.Source(files{name: a}.tree())(name); err != nil || source != "" && len(source) != len(a) {
			t.Fatalf("the source of %q is %q, %v", a, source, err)
		}
	})
}
