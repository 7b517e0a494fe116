package testside

import (
	"io/fs"
	"path"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/files"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// MaxNesting bounds the modules, groups and expressions that are followed into one another.
const MaxNesting = 64

// Index answers from the content of one tree. It reads nothing until it is asked, and is not safe for concurrent use.
type Index struct {
	Rules
	Files fs.FS
	known map[[2]string]any
}

// Index opens a tree.
func (r Rules) Index(tree fs.FS) *Index { return &Index{r, tree, map[[2]string]any{}} }

// Memo answers a question about a name once. While it does, the answer is the zero value, which ends a cycle.
func Memo[T any](x *Index, question, name string, answer func() T) T {
	key := [2]string{question, name}
	if _, ok := x.known[key]; !ok {
		x.known[key] = nil
		x.known[key] = answer()
	}
	value, _ := x.known[key].(T)
	return value
}

// Text is for a file that only informs a judgement: one that cannot be read says nothing.
func (x *Index) Text(name string) string { return files.Text(x.Files, name, maxParsedBytes) }

// Exists reports whether name is a file or a folder.
func (x *Index) Exists(name string) bool {
	_, err := fs.Stat(x.Files, name)
	return err == nil
}

// List gives the paths of what a folder holds. One that is absent holds nothing.
func (x *Index) List(dir string) (names []string) {
	entries, _ := fs.ReadDir(x.Files, dir)
	for _, entry := range entries {
		names = append(names, path.Join(dir, entry.Name()))
	}
	return names
}

func (x *Index) paths() []string {
	return Memo(x, "paths", "", func() (names []string) {
		// A folder that cannot be read names nothing.
		_ = fs.WalkDir(x.Files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return nil
		})
		return names
	})
}

// Lex keeps a file's tokens.
func (x *Index) Lex(name string) *syntax.File {
	return Memo(x, "tokens", name, func() *syntax.File { return syntax.Lex(x.Of(name).Syntax, x.Text(name)) })
}

// Definition is where a test is written, and what it says.
type Definition struct {
	Path string
	Line int
	// Text is the test's code less its name, comments and layout. Two tests
	// with the same Text differ at most in name.
	Text string
	// Source is the code as written.
	Source string
	// Tokens are the test's, and Title those of its name. Both are empty for a test in a comment.
	Tokens, Title Span
	// Unit is the least that can be copied under another UnitTitle to run it again: itself, or the function around it.
	Unit, UnitTitle Span
}

// Body finds a test's definition. A test that is generated from a table may share it with others.
func (x *Index) Body(test results.Test) (Definition, bool) {
	for _, l := range x.Languages {
		if l.Runner != "" && l.Runner == test.Runner {
			found := l.Body(x, "", test)
			return found, found.Path != ""
		}
	}
	inName, _, _ := strings.Cut(test.Name, "::")
	for _, name := range []string{test.Suite, test.File, inName} {
		if l := x.Of(name); l.Syntax != nil && l.Runner == "" {
			if found := l.Body(x, name, test); found.Path != "" {
				return found, true
			}
		}
	}
	return Definition{}, false
}

// Define describes the test in the tokens of whole, whose name is written in title.
func (x *Index) Define(name string, whole, title Span) Definition {
	file := x.Lex(name)
	var words []string
	for i := whole.Start; i < whole.End; i++ {
		switch token := file.At(i); {
		case title.Start <= i && i < title.End, token.Text == ";":
		case token.Text == "," && file.At(i+1).Partner <= i: // before a closing bracket
		case token.Kind == syntax.String && token.Text[0] == '\'' && !strings.ContainsAny(token.Text, `"\`):
			words = append(words, strings.ReplaceAll(token.Text, "'", `"`))
		default:
			words = append(words, token.Text)
		}
	}
	source := whole.Bytes(file).Of(file.Source)
	return Definition{name, file.At(title.Start).Line, strings.Join(words, " "), source, whole, title, whole, title}
}
