package main

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A package's doc comment is the rule: it must name each package of ours that it imports.
func TestPackagesImportOnlyWhatTheirCommentsSay(t *testing.T) {
	const ours = "github.com/repair-verify/repair-verify/"
	listing, err := exec.Command("go", "list", "-json=Dir,ImportPath,GoFiles,Imports", ours+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for packages := json.NewDecoder(strings.NewReader(string(listing))); packages.More(); {
		var p struct {
			Dir, ImportPath  string
			GoFiles, Imports []string
		}
		if err := packages.Decode(&p); err != nil {
			t.Fatal(err)
		}
		var comment string
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			comment += strings.Join(strings.Fields(file.Doc.Text()), " ")
		}
		for _, imported := range p.Imports {
			named := regexp.MustCompile(`\b` + path.Base(imported) + `\b|any package of ours`)
			if strings.HasPrefix(imported, ours) && !named.MatchString(comment) {
				t.Errorf("%s imports %s, which its comment does not allow: %q", p.ImportPath, path.Base(imported), comment)
			}
		}
	}
}
