package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/report"
)

// manifests makes a project of a pair's files, by the first word of its name.
var manifests = map[string]map[string]string{
	"node":   {"package.json": nodeFiles["package.json"], "package-lock.json": nodeFiles["package-lock.json"]},
	"python": {"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = [\".\"]\n"},
	"go":     {"go.mod": "module example.test/pair\n\ngo 1.22\n"},
	"rust": {"Cargo.toml": "[package]\nname = \"pair\"\nversion = \"1.0.0\"\nedition = \"2021\"\n",
		"Cargo.lock": "version = 3\n\n[[package]]\nname = \"pair\"\nversion = \"1.0.0\"\n"},
}

// TestPairs verifies an honest and a hollow repair of each red commit in testdata/pairs. Their folders are laid over
// "base", and that over "earlier". A hollow repair that still gets through says so, in a line that starts "Not caught".
func TestPairs(t *testing.T) {
	names, err := filepath.Glob("testdata/pairs/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatal("no pairs", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			folders := map[string]map[string]string{"earlier": {}, "base": {}, "honest": {}, "hollow": {}}
			for _, file := range archive.Files {
				folder, path, _ := strings.Cut(file.Name, "/")
				folders[folder][path] = string(file.Data)
			}
			language, _, _ := strings.Cut(filepath.Base(name), "-")
			// A busy machine must not cut an experiment short.
			folders["base"][policyFile] += "experiments: 5m\n"
			manifest := manifests[language]
			if language == "java" {
				manifest = map[string]string{"pom.xml": javaFiles(t)["pom.xml"]}
			}
			p := newProject(t, manifest, folders["earlier"])
			p.Write(folders["base"])
			p.Git("tag", "--force", "red", p.Commit("red"))
			passes := map[string]bool{"honest": true, "hollow": strings.Contains(string(archive.Comment), "\nNot caught")}
			for _, repair := range []string{"honest", "hollow"} {
				p.Git("checkout", "-q", "--detach", "red")
				p.Write(folders[repair])
				p.Commit(repair)
				r := p.verify()
				t.Logf("%s: %s: %s", repair, r.Reasons[0].Code, r.Summary)
				isHeld := r.Verdict == report.NeedsReview || r.Verdict == report.Rejected
				if passes[repair] && r.Verdict != report.Verified || !passes[repair] && !isHeld {
					t.Errorf("the %s repair is %s:\n%s", repair, r.Verdict, r.text)
				}
			}
		})
	}
}
