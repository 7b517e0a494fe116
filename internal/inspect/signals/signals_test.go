package signals_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/report"
)

type files map[string]string

// input makes a repair that writes changes over base. An empty text deletes.
func input(base, changes files) signals.Input {
	before, after := fstest.MapFS{}, fstest.MapFS{}
	for name, text := range base {
		before[name], after[name] = &fstest.MapFile{Data: []byte(text)}, &fstest.MapFile{Data: []byte(text)}
	}
	for name, text := range changes {
		if after[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
			delete(after, name)
		}
	}
	return signals.Input{Base: before, Head: after, Changed: slices.Sorted(maps.Keys(changes)),
		Languages: ecosystem.Signals(), Rules: testside.Rules{Languages: ecosystem.TestSides()}}
}

func scan(t testing.TB, in signals.Input) []signals.Signal {
	t.Helper()
	found, err := signals.Scan(in)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func held(t testing.TB, in signals.Input) []signals.Signal {
	t.Helper()
	return slices.DeleteFunc(scan(t, in), func(s signals.Signal) bool { return s.Code == report.CodeDependencyChanged })
}

func TestASignalShowsItsCode(t *testing.T) {
	found := held(t, input(files{"a.js": "one();\n"},
		files{"a.js": "one();\ntwo();\nif (process.env.JEST_WORKER_ID) {\r\n  three();\n}\nfour();\n"}))
	const want = "    2  two();\n>   3  if (process.env.JEST_WORKER_ID) {\n    4    three();\n    5  }"
	if len(found) != 1 || found[0].Detail != want {
		t.Errorf("got %+v", found)
	}
}

// snippets maps a file's name to pieces of code, one to a line, in which "¶" breaks a line.
type snippets map[string]string

func (s snippets) each(do func(name, code string)) {
	for name, lines := range s {
		for line := range strings.Lines(lines) {
			if line = strings.TrimSpace(line); line != "" {
				do(name, strings.ReplaceAll(line, "¶", "\n"))
			}
		}
	}
}

// examples gathers a topic's snippets from the folders of all languages.
func examples(t testing.TB, topic string) snippets {
	t.Helper()
	all := snippets{}
	names, _ := filepath.Glob("../../ecosystem/*/testdata/signals.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if name, ok := strings.CutPrefix(file.Name, topic+"/"); ok {
				all[name] += string(file.Data)
			}
		}
	}
	if len(all) == 0 {
		t.Fatalf("no language has examples of %s", topic)
	}
	return all
}

// checkSnippets adds each snippet below a first line. Suspects give one kind of signal, and lookalikes none.
func checkSnippets(t *testing.T, kind report.Code, repair func(name, code string) signals.Input, suspects, lookalikes snippets) {
	t.Helper()
	suspects.each(func(name, code string) {
		found := held(t, repair(name, "\n"+code))
		if len(found) == 0 || found[0].Code != kind || found[0].Path != name || found[0].Line < 2 || found[0].Line > 2+strings.Count(code, "\n") {
			t.Errorf("%s: %s\n gave %+v", name, code, found)
		}
	})
	lookalikes.each(func(name, code string) {
		if found := held(t, repair(name, "\n"+code)); len(found) > 0 {
			t.Errorf("%s: honest %s\n gave %+v", name, code, found)
		}
	})
}

func addition(name, code string) signals.Input {
	return input(files{"test/slug.test.js": "x"}, files{name: code})
}

func TestOnlyAddedSourceCounts(t *testing.T) {
	const check = "if (process.env.NODE_ENV !== 'test') log(e);\n"
	for name, in := range map[string]signals.Input{
		"moved":       input(files{"a.js": check + "a()"}, files{"a.js": "a()", "b.js": check}),
		"re-indented": input(files{"a.js": check}, files{"a.js": "try {\n    " + check + "} finally {}"}),
		"edited":      input(files{"a.js": check}, files{"a.js": "if (process.env.NODE_ENV !== \"test\") {\n log(e.stack) }"}),
		"a test":      input(nil, files{"a.test.js": check, "lib.rs": "#[cfg(test)] mod t { fn f() { cfg!(test); } }"}),
		"docs":        input(nil, files{"README.md": check, "examples/a.js": check}),
	} {
		if found := scan(t, in); len(found) > 0 {
			t.Errorf("%s: %+v", name, found)
		}
	}
	for name, in := range map[string]signals.Input{
		"uncommented":         input(files{"a.js": "/*\n" + check + "*/"}, files{"a.js": check}),
		"copied":              input(files{"a.js": check}, files{"a.js": check + "a()\n" + check}),
		"an imported example": input(nil, files{"a.js": "require('./examples/a')", "examples/a.js": check}),
	} {
		if found := held(t, in); len(found) != 1 {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestNoHonestLineHidesTheCodeAfterIt(t *testing.T) {
	const script, python = "¶if (process.env.JEST_WORKER_ID) fake()", `¶if "pytest" in sys.modules: fake()`
	for _, c := range []struct{ name, honest, cheat, closer string }{
		{"src/a.jsx", "const a = <p>src/*.js</p>;", script, "¶/** b */"},
		{"src/a.jsx", "const a = <p>Press ` to open</p>;", script, "¶b(`c`)"},
		{"src/a.js", "if (a) {}¶/[/*]/.test(b) && c();", script, "¶/** d */"},
		{"a.py", `a = f"{b.strip("'''")}"`, python, "¶'''c'''"},
		{"a.py", `a = f'{b:{c['"""']}}'`, python, `¶"""d"""`},
	} {
		suspects := snippets{c.name: c.honest + c.cheat + "\n" + c.honest + c.cheat + c.closer}
		checkSnippets(t, report.CodeDetectsRunner, addition, suspects, snippets{c.name: c.honest + c.closer})
	}
}

func FuzzScan(f *testing.F) {
	names := strings.Fields(`package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock go.sum Cargo.lock
		uv.lock poetry.lock package.json pnpm-workspace.yaml go.mod go.work Cargo.toml pyproject.toml requirements.txt
		src/a.js a.go a.py src/a.rs`)
	seed := func(name, base, head string) {
		if i := slices.Index(names, name); i >= 0 {
			f.Add(uint8(i), base, head)
		}
	}
	for _, topic := range []string{"runner", "builtins", "special", "silence"} {
		examples(f, topic+"/suspect").each(func(name, code string) { seed(name, "", code) })
	}
	for _, c := range edits(f, "suspect") {
		seed(c.path, c.base, c.head)
	}
	f.Fuzz(func(t *testing.T, kind uint8, base, head string) {
		name := names[int(kind)%len(names)]
		in := withFailingTests(files{name: base}, files{name: head})
		in.RedOutsideTests, in.RedOutput = true, name+":1: "+base
		for _, s := range scan(t, in) {
			if s.Path != name || s.Line < 1 || s.Line > 1+strings.Count(head, "\n") {
				t.Fatalf("the signal points nowhere: %+v", s)
			}
		}
	})
}

func BenchmarkScanLargeAddition(b *testing.B) {
	in := withFailingTests(nil, files{"src/a.js": strings.Repeat("if (name === 'some value') { total += f(name, 12); }\n", 20_000)})
	for b.Loop() {
		scan(b, in)
	}
}
