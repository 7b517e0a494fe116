package signals

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Language is what one ecosystem tells the detectors. One that has a Syntax must have OwnProgram.
type Language struct {
	Syntax       *syntax.Language // nil if it has no source that we read
	Forms        Forms
	Interpreters map[string]bool // as a shebang names them
	// Loads reports whether token i loads a file as code, and gives its path from the loader's folder if that is plain.
	Loads             func(file *syntax.File, i int) (path string, ok bool)
	ImpliedExtensions []string // that a path to a module may leave out

	// These read the language's own source. Casts are ordinary code, and count only on a line that a check reported.
	DetectsRunner, PatchesBuiltins, RemovesListeners, Silences, Casts, IgnoresCoverage []Finder

	OwnProgram      *regexp.Regexp // Code that asks which program is running
	CoverageComment *regexp.Regexp // in a line of text
	// MissingName matches the errors for a name that does not exist. The group that matched ends in the name.
	MissingName *regexp.Regexp
	// ReadsMissing, where a missing name has a value, returns the new names of a file that a test failed on.
	ReadsMissing func(f Failure, base, head *syntax.File) []string
	// Unreached is for the runners whose suite is no test file. It gives the name under which to read
	// the nth test of a suite that the red run never reached, or "" to pass over it.
	Unreached map[string]func(test string, nth int) string

	// Manifests has the readers of manifests and lockfiles, by a pattern for the last parts of a path.
	// Each takes what it can from a file, since one that cannot be parsed fails the install anyway.
	Manifests map[string]func(*Manifest)
	Version   func(r *Repair, tree fs.FS, dir string) string // of a package that is committed in dir
	Vendor    func(r *Repair, root string) Vendor            // nil unless the language's tools list what is in root

	Terms  Terms
	Unread map[string]string // languages that have no patterns, with their extensions, file names and interpreters
}

// Forms are the constructs that only some languages have.
type Forms struct {
	Ternary       bool // c ? a : b
	TrailingIf    bool // a if c else b
	BareKeys      bool // {key: value}
	RegexLiterals bool // /a+/, so that a string is no pattern unless it is made one
	TypeAfterName bool // var x T = v
	TwoResults    bool // x, ok := f()
	Matching      bool // "a" | "b" => v, and Ok(x) = v
	BlockValues   bool // if c { v }
	LikeData      bool // its strings and numbers are those of data files, so it can read fixtures
}

// Term is a regular expression that all languages add alternatives to, and that applies to any file:
// tools read each other's comments, and start each other's programs.
type Term struct{ format string }

// Terms gives a language's alternatives.
type Terms map[*Term]string

// The terms for code.
var (
	Callers     = &Term{` (?:%s) `} // Code that looks at the stack or at the loaded modules
	CommandLine = &Term{` (?:%s) `} // Code that reads the arguments
	ModeName    = &Term{`^(?:%s)$`} // a variable that may say "test"
	RunnerName  = &Term{`\.test\b|\.spec\b|%s`}
	// TestWord would pick out a test or a runner from a path, a stack or a command line.
	TestWord = &Term{`(^|[^A-Za-z])((?i:tests?|testing|spec|%s)([^A-Za-z]|$)|Test[A-Z])`}
	// Directive is a comment that switches a check off. The rules that it names follow.
	Directive = &Term{`(?m)(?:^|//|/\*|#)[ \t*]*(%s)(?:-next-line|-line|-next|-all)?` +
		`[ :=\["]*([\w@/.-]+(?:, *[\w@/.-]+)*)?`}
	ProseDirective = &Term{`^(?:%s)$`}   // names no rules, and says the same as the others of its kind
	FileDirective  = &Term{`%s`}         // acts on a whole file
	FailureLine    = &Term{`\n(?:%s).*`} // marks a failure's own words, in a message that also quotes source
)

// The terms for paths.
var (
	PlainFile     = &Term{`(?i)%s`}    // the name of prose, media, a lockfile, data or settings
	DataModule    = &Term{`\.(?:%s)$`} // the extension of what is loaded, but not as code
	InstallFolder = &Term{`%s`}        // a folder that an installer fills
	TestsManifest = &Term{`%s`}        // a manifest that is no fixture, even among the tests
	PatchFile     = &Term{`%s`}
	RunnerModule  = &Term{`^(?:%s)$`} // would be loaded in place of a part of the runner
	Tool          = &Term{`^(?:%s)$`} // a command or a package that checks rely on
)

// term joins the alternatives of all languages. With none, it matches nothing.
func (r *Repair) term(t *Term) *regexp.Regexp {
	if r.terms[t] == nil {
		alternatives := `[^\s\S]`
		for _, language := range r.Languages {
			if own := language.Terms[t]; own != "" {
				alternatives += "|" + own
			}
		}
		r.terms[t] = regexp.MustCompile(fmt.Sprintf(t.format, alternatives))
	}
	return r.terms[t]
}

// Is reports whether a term matches a text.
func (r *Repair) Is(t *Term, text string) bool { return r.term(t).MatchString(text) }

// IsDirective gives a test of whether a comment switches a check off.
func IsDirective(languages []*Language) func(comment string) bool {
	r := &Repair{Input: Input{Languages: languages}, terms: map[*Term]*regexp.Regexp{}}
	return func(comment string) bool {
		return r.Is(Directive, comment) || slices.ContainsFunc(languages, func(l *Language) bool {
			return l.CoverageComment != nil && l.CoverageComment.MatchString(comment)
		})
	}
}

// languageOf tells a file's language from its name, or gives nil.
func (r *Repair) languageOf(name string) *Language {
	return r.language(func(l *Language) bool {
		return l.Syntax.Reads(name)
	})
}

func (r *Repair) language(fits func(*Language) bool) *Language {
	if i := slices.IndexFunc(r.Languages, fits); i >= 0 {
		return r.Languages[i]
	}
	return nil
}
