package golang

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/idiom"
)

// Idioms implements ecosystem.Ecosystem.
func (Ecosystem) Idioms() idiom.Set {
	return idiom.Set{
		idiom.Test:        {`func Test[^M]`},
		idiom.Assertion:   {`require\.[A-Z]`, `t\.(?:Error|Fatal)`, `func Test`},
		idiom.Skip:        {`\.Skip(?:f|Now)?\(`},
		idiom.Declaration: {`(?:func|const|var)\s+(?:\([^)]*\)\s*)?`},
		idiom.Chance:      {`\brand\.`, `\bgo func\(`, `time\.(?:Now|Sleep)\b`},
		idiom.Timeout:     {`deadline exceeded`},
	}
}

// HasTests implements ecosystem.SuiteReader. A suite is a package's folder.
func (Ecosystem) HasTests(suite idiom.Suite) (has, isOwn bool) {
	entries, err := fs.ReadDir(suite.Head, suite.Path)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := path.Join(suite.Path, entry.Name())
		if entry.Name() == "go.mod" {
			// A module of its own takes a package out of ./...
			_, err := fs.Lstat(suite.Base, name)
			return err != nil && suite.Path != suite.ProjectDir
		}
		if !strings.HasSuffix(name, "_test.go") || !suite.HasTest(name) {
			return false
		}
		data, _ := fs.ReadFile(suite.Head, name) // HasTest takes no large file
		return !bytes.Contains(data, []byte("//go:build"))
	}), err == nil
}
