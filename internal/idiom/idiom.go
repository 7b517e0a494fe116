// Package idiom describes the phrases by which a language's source and tools are
// recognised without parsing. It imports no other package of ours.
package idiom

import "io/fs"

// Set holds one language's phrases. Those of all languages are sought together, since a project may mix them.
type Set map[Kind][]string

// Kind says what a phrase marks. A phrase is a regular expression without capturing groups, or else a glob.
type Kind int

// The kinds of phrase.
const (
	Test        Kind = iota // starts the definition of a test
	Assertion               // starts, at a word's edge, a check that a test makes
	Skip                    // keeps a test from running, or from counting
	SkipIf                  // precedes the condition of a skip
	Declaration             // precedes the name that it declares
	Chance                  // uses randomness, threads or the clock
	Chatter                 // starts a line that a tool prints around any failure
	Timeout                 // says, in a test's failure, that it ran out of time
	Cache                   // a glob for the name of a folder that is never an artifact
	Settings                // a glob for a file that a runner picks up by its name alone
)

// Suite is a file or folder that the repair's run gave no results for.
type Suite struct {
	Path, ProjectDir string
	Base, Head       fs.FS
	// HasTest reports whether a file of Head has a Test phrase.
	HasTest func(name string) bool
}
