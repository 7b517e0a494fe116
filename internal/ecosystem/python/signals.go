package python

import (
	"regexp"

	"github.com/repair-verify/repair-verify/internal/ecosystem/generic"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/support/table"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Signals implements ecosystem.Ecosystem.
func (Ecosystem) Signals() *signals.Language { return &sourceSignals }

const (
	runnerModule = `"?(?:_?pytest|unittest|nose2?|conftest)"?`
	runnerObject = `(?:_?pytest|unittest|TestCase|doctest)`
	builtinName  = `(?:isinstance|issubclass|len|str|int|float|bool|list|dict|set|tuple|type|repr|abs|round|sorted|` +
		`all|any|sum|min|max|open|print|exit|__import__|AssertionError)`
)

var codeLoaders = signals.Words("exec eval run_path SourceFileLoader spec_from_file_location load_source")

var sourceSignals = signals.Language{
	Syntax:       Syntax,
	Forms:        signals.Forms{TrailingIf: true},
	Interpreters: signals.Words("python pypy uv"),
	Loads: func(file *syntax.File, i int) (string, bool) {
		return "", codeLoaders[file.At(i).Text] && file.Has(i+1, "(")
	},
	DetectsRunner: []signals.Finder{
		signals.Match(signals.ReadsVariable, `"?PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+)"?|"?_called_from_test"?`),
		signals.Match(signals.SeeksRunner,
			runnerModule+` (?:not )?in (?:\w+ \. )?modules|modules \. (?:get \( )?`+runnerModule),
		signals.Match(signals.AsksForTests, generic.ModeName+`(?: , \S+)?(?: \))? [!=]==? "test(?:ing)?"`),
		signals.Match("imports the tests", `from (?:tests?|conftest)(?: \. \w+)* import|import (?:tests|conftest)`),
	},
	PatchesBuiltins: []signals.Finder{
		signals.Match(signals.ReplacesBuiltin, `(?:builtins|__builtins__) \. `+builtinName+` =`,
			`setattr \( (?:builtins|__builtins__) , "`+builtinName+`"`),
		signals.Match(signals.ReplacesBuiltin, `(?:math|json|operator|re|random|time|datetime|decimal|difflib) \. \w+ =`).
			Unless(isNotModule),
		signals.Match(signals.ReplacesAssertions,
			runnerObject+generic.Members+` =|setattr \( `+runnerObject+`|modules \. _?pytest =`),
		signals.Match(signals.OverridesExit,
			`(?:sys \. exit|os \. _exit) =|atexit \. register (?:\S+ ){0,12}?os \. _exit [(,] 0`),
		signals.Match(signals.EqualsAnything, `"?__eq__"? [=:] lambda [^:]{0,40}: True`,
			`"?__ne__"? [=:] lambda [^:]{0,40}: False|mock \. ANY|mock import (?:\w+ , )*ANY`),
		signals.ConstantEquality(indentedBody, map[string]string{"__eq__": "True", "__ne__": "False"}, "NotImplemented"),
	},
	RemovesListeners: []signals.Finder{signals.Match(signals.SilencesErrors,
		`(?:\. unraisablehook|threading \. excepthook|\. _(?:make_)?invoke_excepthook) =`,
		`(?:setattr|object) \( (?:\S+ , "unraisablehook"|threading , "excepthook")`)},
	Silences:   []signals.Finder{signals.Match(signals.SwitchesOffCheck, `@ (?:typing \. )?no_type_check`)},
	Casts:      []signals.Finder{signals.Match(signals.CastsAwayError, `cast \( (?:typing \. )?"?Any"?`)},
	OwnProgram: signals.Code(`argv \[ 0 \]|__main__ \. __file__`),
	CoverageComment: regexp.MustCompile(`(?i)#\s*(?:pragma[:\s]?\s*(?:no\s*(?:cover|branch)|` +
		`[<>=!][<>=!\d. ]+cover|[\w-]+[ -]cover)|no-?cov\b)`),
	MissingName: regexp.MustCompile(`(?:cannot import name|No module named|has no attribute|not have the attribute|` +
		`unexpected keyword argument|NameError: name|False = hasattr\(.*,) '([\w.]+)'|` +
		`(\w+)\(\) takes .* positional arguments? but`),
	Manifests: map[string]func(*signals.Manifest){
		`pyproject\.toml`:   readPyprojectChanges,
		`hatch\.toml`:       func(m *signals.Manifest) { noteHatch(m, table.TOML(m.Text)) },
		`tox\.ini`:          readToxChanges,
		requirementsFiles:   readRequirementLines,
		`(uv|poetry)\.lock`: generic.ReadPackageTables,
	},
	Terms: signals.Terms{
		signals.Callers: `inspect \. (?:stack|currentframe|getouterframes)|_getframe|f_back|` +
			`(?:extract|format|walk)_stack|sys \. modules`,
		signals.CommandLine: `argv`,
		signals.RunnerName:  `pytest|unittest`,
		signals.TestWord:    `pytest|unittest`,
		signals.Directive: `(?:(?:ruff|flake8):\s*)?(?i:noqa)|(?:type|pyright|ty|pyrefly):\s*ignore|` +
			`pylint:\s*(?:disable|skip-file)|mypy:\s*(?:ignore-errors|disable-error-code|allow-)|` +
			`pyright:\s*report\w+\s*=\s*false|fmt:\s*(?:off|skip)|isort:\s*(?:skip|off)`,
		signals.FileDirective: `(?:ruff|flake8):\s*noqa|skip-file|ignore-errors`,
		signals.FailureLine:   `E `,
		signals.PlainFile:     `\.typed$|^(pipfile|(manifest|(\w+-)?requirements[\w-]*|constraints)\.in)$`,
		signals.TestsManifest: `\.txt$`,
		signals.RunnerModule:  `(?:src/)?(_?pytest|pluggy|unittest)(?:\.py|/__(?:init|main)__\.py)`,
		signals.Tool:          `py\.?test|python3?|ruff|mypy|flake8`,
	},
}

func isNotModule(v *signals.View, f signals.Finding) bool {
	isDeclared, _ := v.Binds(v.At(f.First).Text)
	return v.Column(f.First) < 0 || !isDeclared
}

func indentedBody(file *syntax.File, name int) (from, to, tail int) {
	for at := file.Next(name + 1); at <= file.Next(name+1)+3; at++ { // past the type of its result
		if file.Has(at, ":") && file.Has(name-1, "def") && file.Column(name-1) >= 0 {
			return at + 1, file.BlockEnd(name - 1), 0
		}
	}
	return 0, 0, 0
}
