package workflow

import (
	"slices"
	"strings"
)

// Tools describes the programs of one ecosystem, as CI calls them. Each list is
// a string of words with spaces between.
type Tools struct {
	Interpreters []Interpreter
	Wrappers     []Wrapper
	Launchers    string // programs that run a dependency's program with no subcommand
	Executable   string // suffixes of files that run by their name alone
	Sources      string // suffixes of files that no CI system reads as its definition
	Vendored     string // folders that hold the files of other projects

	// Commands holds patterns for the start of a command line, and Words those in the name of a script or step.
	Commands, Words map[Purpose]string
	TaskRunners     string // programs whose operands name tasks
	SessionRunners  string // those whose tasks run tests, unless their names say otherwise
	// Task, if set, drops what names no task, such as the interpreter of a command that only starts a tool with it.
	Task func(args []string) []string
}

// Purpose is what a command is for. It has the name of a check's kind.
type Purpose string

// The purposes. What is no test, type check or lint is a build.
const (
	Test  Purpose = "test"
	Types Purpose = "types"
	Lint  Purpose = "lint"
	Build Purpose = "build"
)

// Among reports whether a list of Tools has a word.
func Among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
