package testside

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Language is what is known of one language's tests. One that has a Syntax must have Body and Tests.
// Any other function may be nil, where the language has no such thing.
type Language struct {
	Syntax *syntax.Language
	// Names holds for every file, since one repository may mix languages.
	Names map[Kind]*regexp.Regexp
	// Parts are the manifests that have a test side, by their names.
	Parts map[string]*Part

	// Runner is set if that runner's results lead to a definition without naming its file.
	Runner string
	// Body finds a test in a file, or gives the zero Definition. With a Runner, it is given no file.
	Body func(x *Index, file string, test results.Test) Definition
	// Tests lists those that a file defines.
	Tests func(x *Index, file string) []WrittenTest
	// FreeTitles is set if a test may get its name in a way that cannot be read.
	FreeTitles bool

	// Inline divides every file of the language, and Embedded one with this text that a runner loaded.
	Inline   *Part
	Embedded func(text string) *Part
	// OnlyForTests and IsDeclared report whether tests alone, or source, have a file for a module.
	OnlyForTests, IsDeclared func(x *Index, file string) bool

	// Imports lists a file's imports as paths. PathImports is set if they are strings, with or without an extension.
	Imports     func(text string) []string
	PathImports bool
	// Plumbing matches the imports that a test needs only to read data and to assert.
	Plumbing *regexp.Regexp
	// NamesModule reports whether an import is of a module, of its package, or of a name within it.
	NamesModule func(imported, module string) bool
	// Embeds lists the patterns of the files that the compiler puts into a program.
	Embeds func(*syntax.File) []string
	// Package gives a folder's import path, if folders and not files are imported and tested.
	// IsHelper and IsData, which is given a file's importers, then replace the rules for modules.
	Package  func(x *Index, dir string) string
	IsHelper func(x *Index, file string) bool
	IsData   func(x *Index, file string, importers []string) bool

	// The rest are asked of every language, whatever the file's own.

	// Offers reports whether the project in dir offers a file, or what is built from it, to its users.
	Offers func(x *Index, dir, file string) bool
	// IsCommand reports whether a manifest has a word only in its commands or its dependencies.
	IsCommand func(x *Index, manifest, word string) bool
	// Scripts gives the named commands of the project in dir, and Preloads the files that its runners load first.
	Scripts  func(x *Index, dir string) (names []string, commands map[string]string)
	Preloads func(x *Index, dir string) []string
	// Endings are tried after a word of a command, to find the file that it runs.
	Endings []string
	// InNewPackage reports whether a file is needed by a package that only source has.
	InNewPackage func(source, tests *Index, file string) bool
}

// Kind is a class of names.
type Kind int

// The kinds. Each is of the last part of a path, unless it says otherwise.
const (
	TestFile        Kind = iota
	LikelyTestFile       // a test at the top of a project, and may be a feature among its source
	TestFolder           // all below it is for tests
	OuterTestFolder      // the same, unless it lies among source
	TestPath             // a whole path
	SpecContent          // a path below "spec" that shows it to hold tests
	NeverLoaded          // a whole path that a runner gives as a suite, though it is no test file
	SampleFolder         // tests read what it holds, and no runner loads it
	ThirdParty           // a folder of others' code
	RunnerSettings
	SetupFile    // runner settings that are code, and hand data to tests
	Settings     // of package managers and linters
	SettingsPath // a whole path
	TaskFile     // source, where neither commit's copy speaks of a check
	ScriptFile   // may be run as a command
	IgnoreFile
	ProjectFile    // makes a package of its folder
	Manifest       // may ship files
	DependencyList // makes a project of a folder with the name of tests
	ToolFile       // looks like data, but is for a tool
	DataFile
	ProductFile // may be what a test checks when it opens it by name
	OtherCode   // in a language that has no Syntax
	Plugin      // a whole path of code that serves the tests of other projects
	IndexModule // less its extension, stands for its folder

	TestLibrary   // an import that only tests need
	AssertLibrary // one that source uses too, for its invariants

	// These are of the file's own language, and of its tokens joined by spaces.
	Assertion       // the first three of a check that a test makes
	Reporter        // the three before the bracket of a call that starts with a message
	LooseWord       // one, by which an assertion takes more than one result
	ImportStatement // all of a statement

	Interpreter  // a word of a command, or two, before the file that it runs
	ScriptRunner // a word before the names of scripts
	ScriptPrefix // comes before a colon and the name of a script
	PreloadFlag
	ReadFlag // what follows is only read, or reports for itself

	FunctionWord // starts a function
	DataWord     // is called to build data
	ImportWord   // is no name, on the line of an import
	JoinsPath    // is called to join paths
	KeepsPath    // is called with a path, and gives it back
	RootVariable // starts a string, and stands for the project's folder
)

// Patterns makes a Language's Names, each as OneOf does.
func Patterns(patterns map[Kind]string) map[Kind]*regexp.Regexp {
	names := map[Kind]*regexp.Regexp{}
	for kind, pattern := range patterns {
		names[kind] = OneOf(pattern)
	}
	return names
}

// OneOf matches a whole name against patterns that white space separates.
func OneOf(patterns string) *regexp.Regexp {
	return regexp.MustCompile(`^(?s:` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

// Languages are all that a repository may hold.
type Languages []*Language

var unknown Language

// Of gives a file's language, or one that says nothing.
func (all Languages) Of(name string) *Language {
	for _, l := range all {
		if l.Syntax.Reads(name) {
			return l
		}
	}
	return &unknown
}

func (all Languages) hasSyntax(name string) bool { return all.Of(name).Syntax != nil }

// Named reports whether any of the names is of a kind, in any language.
func (all Languages) Named(kind Kind, names ...string) bool {
	return slices.ContainsFunc(all, func(l *Language) bool {
		return l.Names[kind] != nil && slices.ContainsFunc(names, l.Names[kind].MatchString)
	})
}

func (all Languages) isFile(kind Kind, name string) bool { return all.Named(kind, path.Base(name)) }

func (all Languages) inFolder(kind Kind, name string) bool {
	return all.Named(kind, strings.Split(path.Dir(name), "/")...)
}
