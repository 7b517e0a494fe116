package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

// TestSide implements ecosystem.Ecosystem.
func (Ecosystem) TestSide() *testside.Language { return testSide }

var testSide = &testside.Language{
	Syntax: Syntax,
	Parts: map[string]*testside.Part{
		"pyproject.toml": pyprojectPart, "setup.cfg": setupCfgPart, "hatch.toml": hatchPart, "tox.ini": toxPart,
	},
	Body:        testBody,
	Tests:       writtenTests,
	Embedded:    doctestPart,
	Imports:     importedPaths,
	Plumbing:    testside.OneOf(`(__future__|os|pathlib|glob|json|csv|re|typing|tomllib|yaml|jsonschema)(/.+)?\.py`),
	NamesModule: namesModule,
	Offers:      offersModule,
	Names: testside.Patterns(map[testside.Kind]string{
		testside.Assertion: `assert\w*(\s.*)? _?check\w*\s\(.* pytest\s\.\s(raises|warns|fail) self\s\.\sfail`,
		testside.Reporter:  `(pytest|self)\s\.\sfail`,
		testside.LooseWord: `in or approx isclose isinstance startswith abs any Exception [<>]=? !=
			assert(True|In|IsNotNone|IsInstance|NotEqual|AlmostEqual|Regex|(Greater|Less)\w*)`,
		testside.ImportStatement: `(import|from)\s.*`,
		testside.TestFile:        `test_.*\.py .+_test\.py tests\.py test_?(helper|util)s?\.py`,
		testside.LikelyTestFile:  `tests?\.py`,
		testside.RunnerSettings: `conftest\.py (site|user)customize\.py .+\.pth
			\.?pytest\.(ini|toml) tox\.(ini|toml) \.coveragerc`,
		testside.SetupFile: `conftest\.py`,
		testside.Settings: `uv\.toml poetry\.toml pip\.(conf|ini) \.?ruff\.toml \.?mypy\.ini \.flake8
			\.?pylintrc(\.toml)? pyrightconfig\.json ty\.toml \.isort\.cfg \.pycodestyle`,
		testside.TaskFile:       `noxfile\.py`,
		testside.ScriptFile:     `.+\.py`,
		testside.ProjectFile:    `pyproject\.toml setup\.(cfg|py)`,
		testside.Manifest:       `pyproject\.toml setup\.cfg MANIFEST\.in`,
		testside.DependencyList: `requirements.*\.(txt|in)`,
		testside.ToolFile:       `(requirements|constraints).* hatch\.toml`,
		testside.Plugin:         `(.*/)?pytest[-_].*`,
		testside.IndexModule:    `__init__`,
		testside.TestLibrary:    `(pytest|unittest|hamcrest|assertpy|(numpy|pandas)/testing|django/test)(/.+)?\.py`,
		testside.Interpreter:    `python[\d.]*`,
		testside.ReadFlag:       `-m`,
		testside.FunctionWord:   `def lambda`,
		testside.DataWord:       `dict list tuple set frozenset Decimal`,
		testside.ImportWord:     `import from as`,
		testside.JoinsPath:      `joinpath (Pure)?Path with_name`,
		testside.KeepsPath:      `dirname abspath realpath absolute normpath str`,
	}),
}

var (
	importStatement = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|.*)`)
	dottedName      = regexp.MustCompile(`[\w.]+`)
)

// importedPaths writes each imported name as the path that it would have if it were a module.
func importedPaths(text string) []string {
	var paths []string
	for _, match := range importStatement.FindAllStringSubmatch(text, -1) {
		up := ""
		if match[1] != "" {
			up = "./" + strings.Repeat("../", len(match[1])-1)
		}
		for _, name := range append(dottedName.FindAllString(match[3], -1), "") {
			if dotted := strings.Trim(match[2]+"."+name, "."); dotted != "" {
				paths = append(paths, up+strings.ReplaceAll(dotted, ".", "/")+".py")
			}
		}
	}
	return paths
}

func namesModule(imported, module string) bool {
	return slices.Contains(strings.Split(strings.TrimSuffix(imported, path.Ext(imported)), "/"), testside.Stem(module)) ||
		testside.Stem(imported) == path.Base(path.Dir(module))
}

// offersModule looks for a module among a project's entry points.
func offersModule(x *testside.Index, dir, name string) bool {
	module := strings.ReplaceAll(strings.TrimSuffix(testside.Module(testside.Below(dir, name)), "/__init__"), "/", ".")
	entry := `(?m)=\s*\[?["']?` + regexp.QuoteMeta(module) + `(["':]|$)`
	isIn := func(project string) bool {
		found, _ := regexp.MatchString(entry, x.Text(path.Join(dir, project)))
		return found
	}
	return x.Of(name).Syntax == Syntax && (isIn("pyproject.toml") || isIn("setup.cfg") || isIn("setup.py"))
}
