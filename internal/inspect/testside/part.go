package testside

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Part is a kind of file that holds both source and test-side text.
type Part struct {
	// Merge returns the source with the other version's test side, and the
	// source itself, byte for byte, if the two test sides are the same.
	Merge func(Versions) (string, error)
	// Layout rewrites a file as Merge would lay it out. It is nil where Merge keeps the layout.
	Layout func(string) string
	// Spans finds the test-side text of a file of code.
	Spans func(*syntax.File) []Span
	// StandsAlone: a file with only the test side is valid. NewStays: one that only source has is left as it is.
	StandsAlone, NewStays bool
}

// Versions is the two texts of one file, and their trees. An absent one is empty.
type Versions struct {
	SourceTree, TestTree *Index
	Name, Source, Tests  string
}

func (all Languages) partOf(name string) *Part {
	for _, l := range all {
		if part := l.Parts[path.Base(name)]; part != nil {
			return part
		}
	}
	return all.Of(name).Inline
}

// Span is a range of bytes or of tokens, without its End.
type Span struct{ Start, End int }

// Bytes gives the range of bytes that a range of a file's tokens covers.
func (s Span) Bytes(file *syntax.File) Span {
	return Span{file.At(s.Start).Start, file.At(s.End - 1).End()}
}

// Of cuts a range of bytes from text.
func (s Span) Of(text string) string { return text[s.Start:s.End] }

// Excerpt gives each range of bytes, and a newline after it.
func Excerpt(text string, spans []Span) string {
	var lines strings.Builder
	for _, s := range spans {
		lines.WriteString(s.Of(text) + "\n")
	}
	return lines.String()
}

// Replacement is new text for a range of bytes.
type Replacement struct {
	Span
	Text string
}

// Splice applies replacements. One that overlaps an earlier one only adds its text.
func Splice(text string, replacements []Replacement) string {
	slices.SortStableFunc(replacements, func(a, b Replacement) int { return a.Start - b.Start })
	var spliced strings.Builder
	done := 0
	for _, r := range replacements {
		spliced.WriteString(text[done:max(done, r.Start)])
		spliced.WriteString(r.Text)
		done = max(done, r.End)
	}
	return spliced.String() + text[done:]
}

// Source returns a function that gives a file's source: its text with the
// test-side parts blanked, so that lines keep their numbers. For a file that is
// absent, a link or wholly test-side, it gives nothing.
func (r Rules) Source(files fs.FS) func(name string) (string, error) {
	alone := r.between(files, files)
	return func(name string) (string, error) {
		if r.namedAsTest(name) || r.isConfiguration(name) {
			return "", nil
		}
		if info, err := stat(files, name); info == nil || !info.Mode().IsRegular() {
			return "", err
		}
		file, err := readEntry(files, name)
		text, shared := string(file.data), alone.sharedPart(name, file, file)
		if shared == nil && (r.loaded(name) || r.partOf(name) != nil) {
			return "", err
		}
		if shared != nil && shared.Spans != nil {
			return blank(text, shared.Spans(syntax.Lex(r.Of(name).Syntax, text))), err
		}
		return text, err
	}
}

func blank(text string, spans []Span) string {
	rest := []byte(text)
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			if rest[i] != '\n' {
				rest[i] = ' '
			}
		}
	}
	return string(rest)
}
