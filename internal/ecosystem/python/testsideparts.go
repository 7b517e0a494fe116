package python

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/support/table"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

var pyprojectPart = testside.TOML.Part(testside.Part{StandsAlone: true},
	func(_ testside.Versions, source, tests table.Table) bool {
		keepDependencies(source, tests, "tool.hatch.envs")
		return testside.TakeKeys(source, tests, testToolKeys...)
	})

var testToolKeys = strings.Fields(`
	tool.pytest tool.pytest_env tool.coverage tool.tox tool.nox tool.hypothesis
	tool.ruff tool.mypy tool.pyright tool.basedpyright tool.ty tool.pyrefly tool.flake8 tool.pylint
	tool.black tool.isort tool.pydocstyle tool.bandit tool.codespell
	tool.poe tool.taskipy tool.pdm.scripts tool.hatch.envs tool.hatch.env
	project.entry-points.pytest11 tool.poetry.plugins.pytest11`)

var setupCfgPart = &testside.Part{
	Merge: func(v testside.Versions) (string, error) {
		source, own := splitSections(v.Source)
		_, wanted := splitSections(v.Tests)
		if own == wanted {
			return v.Source, nil
		}
		return source + wanted, nil
	},
	Layout: func(text string) string {
		source, tests := splitSections(text)
		return source + tests
	},
	StandsAlone: true,
}

var (
	iniHeader   = regexp.MustCompile(`^\[([^\]]+)\]`)
	testSection = testside.OneOf(`(tool:)?(pytest|isort) aliases nosetests pycodestyle pydocstyle pep8
		(coverage|tox|testenv|flake8|mypy|pylint)([:.-].*)?`)
)

// splitSections divides an INI file, and drops the blank lines and comments of its test side.
func splitSections(text string) (source, tests string) {
	var sourceText, testText strings.Builder
	inTests := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, " \t\r\n")
		if header := iniHeader.FindStringSubmatch(line); header != nil {
			inTests = testSection.MatchString(strings.TrimSpace(header[1]))
		}
		if !inTests {
			sourceText.WriteString(line + "\n")
		} else if line != "" && line[0] != '#' && line[0] != ';' {
			testText.WriteString(line + "\n")
		}
	}
	return sourceText.String(), testText.String()
}

var testDefinition = regexp.MustCompile(`(?m)^\s*((async\s+)?def test|class Test|class \w+\(.*TestCase)`)

func doctestPart(text string) *testside.Part {
	if !strings.Contains(text, ">>>") || testDefinition.MatchString(text) {
		return nil
	}
	return &testside.Part{Merge: mergeDoctests}
}

func mergeDoctests(v testside.Versions) (string, error) {
	wanted := docstrings(syntax.Lex(Syntax, v.Tests))
	var replacements []testside.Replacement
	for owner, own := range docstrings(syntax.Lex(Syntax, v.Source)) {
		if other, ok := wanted[owner]; ok && examplesIn(own.Of(v.Source)) != examplesIn(other.Of(v.Tests)) {
			replacements = append(replacements, testside.Replacement{Span: own, Text: other.Of(v.Tests)})
		}
	}
	return testside.Splice(v.Source, replacements), nil
}

var doctestExample = regexp.MustCompile(`(?m)>>>.*(\n[ \t]*\S.*)*`)

func examplesIn(docstring string) string {
	return strings.Join(doctestExample.FindAllString(docstring, -1), "\n")
}

// docstrings finds them by their owner's name and its occurrence.
func docstrings(file *syntax.File) map[string]testside.Span {
	found, seen := map[string]testside.Span{}, map[string]int{}
	owner, expected := "", 0
	for i := 0; i < len(file.Tokens); i = file.Next(i) {
		switch token := file.At(i); {
		case token.Text == "def" || token.Text == "class":
			name := file.At(i + 1).Text
			seen[name]++
			owner, expected = name+"#"+strconv.Itoa(seen[name]), -1
		case token.Text == ":" && expected < 0:
			expected = i + 1
		case token.Kind == syntax.String && i == expected:
			found[owner] = testside.Span{Start: token.Start, End: token.End()}
		}
	}
	return found
}
