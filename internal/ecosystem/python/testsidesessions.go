package python

import (
	"errors"
	"strings"
	"unicode"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// The environments of hatch and tox are test-side, but for their dependencies, which are source as everywhere.
var (
	hatchPart = testside.TOML.Part(testside.Part{StandsAlone: true}, func(_ testside.Versions, source, tests table.Table) bool {
		// A new table would replace all the environments of pyproject.toml.
		if tests["envs"] != nil {
			keepDependencies(source, tests, "envs")
		}
		return testside.TakeKeys(source, tests, "envs", "env")
	})
	toxPart = &testside.Part{Merge: mergeTox, Layout: func(text string) string { return joinTox(splitTox(text)) }, StandsAlone: true}
)

var hatchDependencyKeys = []string{"dependencies", "extra-dependencies"}

// keepDependencies gives tests the lists of each of source's environments, which lie under a dotted key.
func keepDependencies(source, tests table.Table, envs string) {
	for name := range source.At(strings.Split(envs, ".")...) {
		for _, key := range hatchDependencyKeys {
			testside.TakeKeys(tests, source, envs+"."+name+"."+key)
		}
	}
}

func mergeTox(v testside.Versions) (string, error) {
	if v.Source == "" || v.Tests == "" {
		return "", errors.New("even an empty tox.ini hides the settings in other files")
	}
	own, dependencies := splitTox(v.Source)
	wanted, _ := splitTox(v.Tests)
	merged := joinTox(wanted, dependencies)
	// A list takes in any indented setting after it, and the file's readers differ on where an odd space ends a line.
	if rest, _ := splitTox(merged); rest != wanted || strings.ContainsFunc(v.Source, isOddSpace) {
		return "", errors.New("the dependencies cannot be told from the settings")
	} else if own == wanted {
		return v.Source, nil
	}
	return merged, nil
}

func isOddSpace(c rune) bool {
	return (unicode.IsSpace(c) || unicode.IsControl(c)) && !strings.ContainsRune(" \t\r\n", c)
}

// joinTox puts each list first in its section.
func joinTox(rest string, dependencies map[string]string) string {
	var joined strings.Builder
	for line := range strings.Lines(rest) {
		joined.WriteString(line + dependencies[line])
	}
	return joined.String()
}

// splitTox takes each `deps` out of a tox.ini, and gives it by the line that heads its section. It drops comments.
func splitTox(text string) (rest string, dependencies map[string]string) {
	var kept strings.Builder
	dependencies = map[string]string{}
	header, inDeps := "", false
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line += "\n"; strings.ContainsAny(strings.TrimLeft(line, " \t")[:1], "#;\n") {
			continue
		} else if line[0] == '[' {
			header = line
		}
		if line[0] != ' ' && line[0] != '\t' {
			key, _, _ := strings.Cut(line, "=")
			inDeps = strings.TrimSpace(key) == "deps"
		}
		if inDeps {
			dependencies[header] += line
		} else {
			kept.WriteString(line)
		}
	}
	return kept.String(), dependencies
}
