package testside

import (
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

var packageJSON = &part{
	merge:    mergePackageJSON,
	layout:   func(text string) string { return string(objectIn([]byte(text)).encode()) },
	newStays: true,
}

var packageTestKey = oneOf(
	`jest jest-junit vitest mocha ava tap jasmine c8 nyc babel config wireit nx`,
	`eslintConfig eslintIgnore prettier xo standard ts-standard semistandard stylelint tsd typeCoverage knip`,
)

func mergePackageJSON(v versions) (string, error) {
	source, sourceErr := parseObject(v.source)
	tests, testsErr := parseObject(v.tests)
	if err := errors.Join(sourceErr, testsErr); err != nil {
		return "", err
	}
	changed := source.take(tests, packageTestKey.MatchString)

	if scripts := objectIn(source.get("scripts")); scripts.take(objectIn(tests.get("scripts")), func(string) bool { return true }) {
		source.set("scripts", scripts.encode())
		changed = true
	}

	imports, otherImports := objectIn(source.get("imports")), objectIn(tests.get("imports"))
	if imports.take(otherImports, func(key string) bool { return v.servesTests(imports.get(key)) || v.servesTests(otherImports.get(key)) }) {
		source.set("imports", imports.encode())
		changed = true
	}

	if members, grown := v.withMembers(workspacesOf(source), workspacesOf(tests), "package.json"); grown {
		list, err := json.Marshal(members)
		if err != nil {
			return "", err
		}
		if nested, err := parseObject(string(source.get("workspaces"))); err == nil {
			nested.set("packages", list)
			list = nested.encode()
		}
		source.set("workspaces", list)
		changed = true
	}
	if !changed {
		return v.source, nil
	}
	return string(source.encode()), nil
}

var jsonString = regexp.MustCompile(`"[^"]*"`)

// servesTests reports whether an entry of "imports" leads to a test-side file, or has a condition for tests.
func (v versions) servesTests(target json.RawMessage) bool {
	return slices.ContainsFunc(jsonString.FindAllString(string(target), -1), func(quoted string) bool {
		text := strings.Trim(quoted, `"`)
		return text == "test" || strings.HasPrefix(text, "./") && v.trees.IsTest(path.Join(path.Dir(v.name), text))
	})
}

func workspacesOf(manifest *object) []string {
	list := manifest.get("workspaces")
	if nested := objectIn(list).get("packages"); nested != nil {
		list = nested
	}
	var members []string
	_ = json.Unmarshal(list, &members) // what is not a list names no members
	return members
}

var checkScriptName = regexp.MustCompile(`^(test|lint|check|type|verify|ci\b)`)

// wrapsChecks reports whether name is a script that a package's test, lint or type command is hidden behind.
func (s *swap) wrapsChecks(name string) bool {
	if !strings.HasSuffix(name, ".sh") && !scriptFolder.MatchString(path.Base(path.Dir(name))) || amongSource(strings.Split(name, "/")) {
		return false
	}
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		scripts := objectIn(readObject(s.tests, path.Join(dir, "package.json")).get("scripts"))
		for _, key := range scripts.keys {
			words := strings.FieldsFunc(string(scripts.get(key)), func(r rune) bool { return strings.ContainsRune(` "'\;&|`, r) })
			if checkScriptName.MatchString(key) && slices.ContainsFunc(words, func(word string) bool { return path.Join(dir, word) == name }) {
				return true
			}
		}
	}
	return false
}
