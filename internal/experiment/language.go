package experiment

import (
	"regexp"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Language is what the experiments need to know of one language.
type Language struct {
	Syntax *syntax.Language
	// Title is the format of a test's title as its source has it, for a given word.
	Title string
	// Separator stands between a test and its copy.
	Separator string
	// FreeFields means that an input may name a field of the result.
	FreeFields bool
	// Loop, if set, finds the statement around a test that defines one for each row of a table.
	Loop func(file *syntax.File, test testside.Span) (testside.Span, bool)
	// Raises matches the tokens, joined by spaces, that lead up to the message of an error.
	Raises *regexp.Regexp
	// Fault matches the message of an error that only a mistake in a program causes.
	Fault *regexp.Regexp
	// CatchAll reads what starts at token i, if that stops errors of every kind.
	CatchAll func(file *syntax.File, i int) (CatchAll, bool)
	// OwnWords, if set, matches a failure's own lines, in a message that also quotes the test.
	OwnWords *regexp.Regexp
}

// CatchAll is a handler of every error.
type CatchAll struct {
	// Open is the edit, in bytes, that lets the errors through.
	Open testside.Replacement
	// Body holds the tokens of what is done in place of the error.
	Body testside.Span
	// Caught is the error's name there, if it has one.
	Caught string
}

// Insert is text to add at an offset.
func Insert(offset int, text string) testside.Replacement { return Replace(offset, offset, text) }

// Replace is text in place of a range of bytes.
func Replace(start, end int, text string) testside.Replacement {
	return testside.Replacement{Span: testside.Span{Start: start, End: end}, Text: text}
}

// language gives nil for a file of no language that we know.
func (l *lab) language(name string) *Language {
	for _, language := range l.Languages {
		if language.Syntax.Reads(name) {
			return language
		}
	}
	return nil
}
