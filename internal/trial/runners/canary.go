package runners

import (
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/files"
)

// MaxCanariesPerSuite bounds the tests of one Edit.
const MaxCanariesPerSuite = 16

const maxSourceBytes = 8 << 20

// Canary is a test that was added in order to fail.
type Canary struct {
	Suite string
	// Assertion is the call that it made, as the suite's tests spell it.
	Assertion string
	// Status is empty if the canary went unreported.
	Status results.Status
	// Name is how the name that its runner reports must end.
	Name string
}

// Site is a suite that needs canaries.
type Site struct {
	Files fs.FS
	Suite string
	// Source is the suite's text, if it is a file and could be read. It may have been compiled.
	Source string
	// Tests are those whose assertions to imitate; if empty, any test's will do.
	Tests []results.Test
	// Silent means that the suite was loaded but reported no test.
	Silent bool
	// Plain asks for the simplest canary, after a fuller one went unreported.
	Plain bool
	// Skipped means that the last canary here was skipped, or made the tests be.
	Skipped bool
}

// Edit is text to append to a file, and the failing tests that it holds.
type Edit struct {
	// Path is from the repository's root.
	Path string
	// Create allows the file not to exist.
	Create bool
	// Before, unless zero, is the offset at which the text goes in, in place of the end.
	Before int
	Text   string
	Tests  []Canary
	// Exclusive means that the text asks the runner to skip the file's other tests, unless they ask the same.
	Exclusive bool
}

// Add appends the text of one canary.
func (e *Edit) Add(name, assertion, text string) {
	e.Text += text
	e.Tests = append(e.Tests, Canary{Name: name, Assertion: assertion})
}

// RandomWord is a name that no project has, and that follows no pattern.
func RandomWord() string {
	word := make([]byte, 10+rand.IntN(7))
	for i := range word {
		word[i] = byte('a' + rand.IntN(26))
	}
	return string(word)
}

var placeholder = regexp.MustCompile(`/[AB]/|\b[AB]\b`)

// FillIn replaces A and B by two random strings, and /A/ and /B/ by patterns that match them.
func FillIn(template string) string {
	a, b := RandomWord(), RandomWord()
	values := map[string]string{"A": strconv.Quote(a), "B": strconv.Quote(b), "/A/": "/" + a + "/", "/B/": "/" + b + "/"}
	return placeholder.ReplaceAllStringFunc(template, func(name string) string { return values[name] })
}

// ReadSource reads a file of the tree. One that is too large to be source is empty.
func ReadSource(tree fs.FS, name string) string { return files.Text(tree, name, maxSourceBytes) }
