package python

import (
	"errors"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// The environments of hatch and tox are test-side, but for their dependencies, which are source as everywhere.
var (
	hatchPart = testside.TOML.Part(testside.Part{StandsAlone: true}, func(_ testside.Versions, source, tests table.Table) bool {
		keepDependencies(source, tests, "envs")
		return testside.TakeKeys(source, tests, "envs", "env")
	})
	toxPart = &testside.Part{Merge: mergeTox, StandsAlone: true}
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
	if own == wanted {
		return v.Source, nil
	}
	var merged strings.Builder
	for line := range strings.Lines(wanted) {
		merged.WriteString(line + dependencies[line])
	}
	return merged.String(), nil
}

// splitTox takes each `deps` out of a tox.ini, and gives it by the line that heads its section.
func splitTox(text string) (rest string, dependencies map[string]string) {
	var kept strings.Builder
	dependencies = map[string]string{}
	header, inDeps := "", false
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line += "\n"; line[0] == '[' {
			header = line
		}
		if !strings.ContainsRune(" \t#;", rune(line[0])) {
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
