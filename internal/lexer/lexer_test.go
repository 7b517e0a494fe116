package lexer

import (
	"slices"
	"strings"
	"testing"
)

var samples = []struct {
	language Language
	source   string
	values   []string // of its strings and regular expressions
}{
	{Rust, `fn f<'a>(x: &'a str) -> char { /* a /* "}" */ { */ '}' }`, []string{"}"}},
	{Rust, `f(r##"a "# }"##, b"\x41", '\'', 'é', r#type, "\u{e9}") // "no"`, []string{`a "# }`, "A", "'", "é", "é"}},
	{Rust, "'outer: loop { \"two\nlines\" }", []string{"two\nlines"}},
	{JavaScript, "f(a / b / c, /[/)]\\//g, `x${g({k: `y`})}z`)", []string{`[/)]\/`, "x", "y", "z"}},
	{JavaScript, "const a = <p>it's {n}</p>;\nif (a) /\\(/.test('b')", []string{`\(`, "b"}},
	{Python, "\ufeffdef f():\n    '''it's ( '''\n    return rb'\\d', f\"{x}\" # 'no'", []string{"it's ( ", `\d`, "{x}"}},
	{Go, "f(`\\`, '\"', \"a\\tb\") // `", []string{`\`, `"`, "a\tb"}},
}

func TestTellsLiteralsFromCode(t *testing.T) {
	for _, sample := range samples {
		file := Lex(sample.language, sample.source)
		var values []string
		for i, token := range file.Tokens {
			if token.Kind == String || token.Kind == Regex {
				values = append(values, file.Value(i))
			}
		}
		if !slices.Equal(values, sample.values) || !file.Balanced {
			t.Errorf("%s: values %q, balanced %v; want %q", sample.source, values, file.Balanced, sample.values)
		}
	}
}

func TestPythonBlockEndsAtItsIndentation(t *testing.T) {
	file := Lex(Python, "def a():\n    x = [\n1]\n# note\n    y = \\\n2\ndef b(): pass\n")
	if got := file.At(file.BlockEnd(0)).Line; got != 7 {
		t.Errorf("the block ends before line %d, want 7", got)
	}
}

func FuzzLex(f *testing.F) {
	for _, sample := range samples {
		f.Add(uint8(sample.language-1), sample.source)
	}
	f.Fuzz(func(t *testing.T, language uint8, source string) {
		file := Lex(Language(language%4+1), source)
		end := 0
		for i, token := range file.Tokens {
			if token.Text == "" || token.Start < end || source[token.Start:token.End()] != token.Text || file.At(token.Partner).Partner != i {
				t.Fatalf("token %d is out of place: %+v", i, token)
			}
			if want := strings.Count(source[:token.Start], "\n") + 1; token.Line != want {
				t.Fatalf("token %d is on line %d, want %d", i, token.Line, want)
			}
			end, _, _ = token.End(), file.Value(i), file.Column(i)
		}
	})
}

func BenchmarkLexUnclosedDelimiters(b *testing.B) {
	source := strings.Repeat(`(/[\'`, 200_000)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Lex(JavaScript, source)
	}
}
