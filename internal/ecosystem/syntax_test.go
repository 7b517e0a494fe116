package ecosystem_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/ecosystem/golang"
	"github.com/repair-verify/repair-verify/internal/ecosystem/node"
	"github.com/repair-verify/repair-verify/internal/ecosystem/python"
	"github.com/repair-verify/repair-verify/internal/ecosystem/rust"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

var samples = []struct {
	language *syntax.Language
	source   string
	values   []string // of its strings and regular expressions
}{
	{rust.Syntax, `fn f<'a>(x: &'a str) -> char { /* a /* "}" */ { */ '}' }`, []string{"}"}},
	{rust.Syntax, `f(r##"a "# }"##, b"\x41", '\'', 'é', r#type, "\u{e9}") // "no"`, []string{`a "# }`, "A", "'", "é", "é"}},
	{rust.Syntax, "'outer: loop { \"two\nlines\" }", []string{"two\nlines"}},
	{golang.Syntax, "f(`\\`, '\"', \"a\\tb\") // `", []string{`\`, `"`, "a\tb"}},

	{node.Syntax, "f(a / b / c, /[/)]\\//g, `x${g({k: `y`})}{z`)", []string{`[/)]\/`, "x", "y", "{z"}},
	{node.Syntax, "const a = <p>it's {n}</p>;\nif (a) /\\(/.test('b')", []string{`\(`, "b"}},
	{node.Syntax, `x = <p>src/*.js</p>; f("a") /* b */`, []string{"a"}},
	{node.Syntax, "x = ok && <><a href='/*' {...b}>http://c :) `</a>{d.map(e => <F<'g'> h={/`/} />)}</>", []string{"/*", "g", "`"}},
	{node.Syntax, "if (a) {}\n/[/*`]/.test('b')", []string{"[/*`]", "b"}},
	{node.Syntax, "f(a, // b\n /`/, c /* = */ / 2, '/')", []string{"`", "/"}},
	{node.Syntax, "x = {} / f('a') / n! / g('b') / i++ / h('c') / 2", []string{"a", "b", "c"}},
	{node.Syntax, "x = <T>y; z = <T,>(a: T) => a<b ? 'c' : 1<<d", []string{"c"}},
	{node.Syntax, "<template><p>a</p></template>\n<script>\nf('b')\n</script>", []string{"b"}},

	{python.Syntax, "def f():\n    '''it's ( '''\n    return rb'\\d', f\"{x}\" # 'no'", []string{"it's ( ", `\d`, "{x}"}},
	{python.Syntax, `f"{"'''"}", "a"`, []string{`{"'''"}`, "a"}},
	{python.Syntax, `f"{{{d["#"]:'>{w}}", f'{x:#x} \{f"{y!r}"}' "a"`, []string{`{{{d["#"]:'>{w}}`, `{x:#x} {f"{y!r}"}`, "a"}},
	{python.Syntax, `x if"{"else"""b"c"""`, []string{"{", `b"c`}},
}

func TestTellsLiteralsFromCode(t *testing.T) {
	for _, sample := range samples {
		for _, form := range []string{"%s", "\ufeff%s", "\xff\xc3 é\r\n%s\r\n"} {
			file := syntax.Lex(sample.language, fmt.Sprintf(form, sample.source))
			var values []string
			for i, token := range file.Tokens {
				if token.Kind == syntax.String || token.Kind == syntax.Regex {
					values = append(values, file.Value(i))
				}
			}
			isInvalid := sample.language == golang.Syntax && form[0] == 0xff
			if !slices.Equal(values, sample.values) || !file.Balanced || (file.Err != nil) != isInvalid {
				t.Errorf("%q: values %q, balanced %v, %v; want %q", file.Source, values, file.Balanced, file.Err, sample.values)
			}
		}
	}
}

func TestWhatNeverClosesIsAnErrorAndHidesNoCode(t *testing.T) {
	for language, openings := range map[*syntax.Language][]string{
		node.Syntax:   {`"`, "'", "`", "/*", "/["},
		python.Syntax: {`"`, "'''"},
		rust.Syntax:   {`"`, `r#"`, "/* /* */"},
		golang.Syntax: {`"`, "`", "/*"},
	} {
		for _, opening := range openings {
			file := syntax.Lex(language, "a\nb = "+opening+"\nlast")
			if !strings.HasPrefix(fmt.Sprint(file.Err), "line 2 ") || !file.Has(len(file.Tokens)-1, "last") {
				t.Errorf("%q: got %v, and the tokens %s", file.Source, file.Err, file.Join(0, 99))
			}
		}
	}
	for language, source := range map[*syntax.Language]string{node.Syntax: "`${a", python.Syntax: `f"{a`} {
		if syntax.Lex(language, source).Err == nil {
			t.Errorf("%s has no error", source)
		}
	}
}

func TestALongLiteralIsOneToken(t *testing.T) {
	for _, language := range syntaxes {
		file := syntax.Lex(language, `"`+strings.Repeat(`a\n`, 300_000)+`"`)
		if len(file.Tokens) != 1 || file.Err != nil {
			t.Errorf("%s: %d tokens, %v", language.Extensions[0], len(file.Tokens), file.Err)
		}
	}
}

func TestEveryByteKeepsItsPlace(t *testing.T) {
	pieces := append(strings.Fields(`" ' """ f" r#" b' # \ / // /* */ ${ { } ( ) [ ] < > <a> </a> /> = : $ . a 1 é`),
		"`", " ", "\n", "\r\n", "\r", "\x00", "\xff", "\xe2\x82", "\ufeff", "\ufffd")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "pieces"), "")
		for _, language := range syntaxes {
			checkPlaces(t, syntax.Lex(language, source))
		}
	})
}

func FuzzLex(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.language.Extensions[0], sample.source)
	}
	f.Fuzz(func(t *testing.T, name, source string) {
		checkPlaces(t, syntax.Lex(syntaxOf(name), source))
	})
}

func checkPlaces(t rapid.TB, file *syntax.File) {
	rest := []byte(file.Source)
	for _, token := range slices.Concat(file.Tokens, file.Comments) {
		line := strings.Count(file.Source[:token.Start], "\n") + 1
		if token.Text == "" || string(rest[token.Start:token.End()]) != token.Text || token.Line != line {
			t.Fatalf("%q: %+v is out of place", file.Source, token)
		}
		clear(rest[token.Start:token.End()])
	}
	if strings.ContainsFunc(strings.TrimPrefix(string(rest), "\ufeff"), func(c rune) bool { return c > ' ' }) {
		t.Fatalf("%q: no token holds %q", file.Source, rest)
	}
	for i, token := range file.Tokens {
		if file.At(token.Partner).Partner != i || len(file.Value(i)) > 2*len(token.Text) || file.Column(i) > token.Start {
			t.Fatalf("%q: %+v has a wrong partner, value or column", file.Source, token)
		}
	}
}

// The bytes per second must not fall as the size grows.
func BenchmarkRepeatedDelimiters(b *testing.B) {
	for _, language := range []*syntax.Language{node.Syntax, python.Syntax, rust.Syntax} {
		for _, piece := range []string{`(/[\'`, "/* ", "`${", "(<a>{", "[)/]", `f"{`, "\\\"\\\n", `r#"`} {
			for _, count := range []int{10_000, 100_000} {
				b.Run(fmt.Sprintf("%s/%q/%d", language.Extensions[0], piece, count), func(b *testing.B) {
					b.SetBytes(int64(count * len(piece)))
					for b.Loop() {
						syntax.Lex(language, strings.Repeat(piece, count))
					}
				})
			}
		}
	}
}

var syntaxes = ecosystem.Gather(ecosystem.Language.Syntax)

func syntaxOf(name string) *syntax.Language {
	if i := slices.IndexFunc(syntaxes, func(l *syntax.Language) bool { return l.Reads(name) }); i >= 0 {
		return syntaxes[i]
	}
	return nil
}
