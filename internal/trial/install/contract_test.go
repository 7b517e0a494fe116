package install_test

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// A sample is the project in a language's testdata/install.txtar, whose test uses a package of the real registry.
// Its folder cloned/ is served by git at $CLONED. Each of its hooks runs "$WITNESS/NAME", a command that
// reaches our server for as long as the proxy is attached. The lines before its files say:
//
//	hooks:     those names, sorted
//	usual:     the ordinary commands that run them all
//	lockfile:  what those commands write for the install, if anything
//	passed:    part of the output when the test has passed
type sample struct {
	files files
	facts map[string]string
}

func TestInstallContract(t *testing.T) {
	t.Parallel()
	for _, e := range ecosystem.All {
		if _, isLanguage := e.(ecosystem.Language); !isLanguage {
			continue
		}
		t.Run(e.Name(), func(t *testing.T) {
			t.Parallel()
			witness := newRegistry(t)
			s := readSample(t, e, witness)
			heard := func() (hooks []string) {
				witness.change(func() { hooks, witness.asked = witness.asked, nil })
				for i := range hooks {
					hooks[i] = path.Base(hooks[i])
				}
				return slices.Compact(slices.Sorted(slices.Values(hooks)))
			}
			j := job{files: s.files, check: config.Check{AllowHosts: []string{witness.URL}}, warm: true}

			_, lockfile := j.warmUp(t, s.facts["usual"], s.facts["lockfile"])
			wantMarks(t, "with the proxy, in the usual install", heard(), strings.Fields(s.facts["hooks"])...)

			j.files = j.files.with(lockfile)
			wantText(t, j.fetch(t).passes(t), s.facts["passed"])
			wantMarks(t, "with the proxy, in our install and a run", heard())
		})
	}
}

func readSample(t *testing.T, e ecosystem.Ecosystem, witness *registry) sample {
	archive, err := txtar.ParseFile(path.Join("../../ecosystem", path.Base(reflect.TypeOf(e).PkgPath()), "testdata/install.txtar"))
	if err != nil {
		t.Fatalf("every language needs a sample to install: %v", err)
	}
	s, cloned := sample{files{}, map[string]string{}}, files{}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		s.facts[key] = strings.TrimSpace(value)
	}
	if s.facts["hooks"] == "" || s.facts["passed"] == "" {
		t.Fatal("the sample must give its hooks, and what shows that its test passed")
	}
	for _, file := range archive.Files {
		text := strings.ReplaceAll(string(file.Data), "$WITNESS", "curl -sx "+sandbox.BrokerAddress+" "+witness.URL)
		if name, ok := strings.CutPrefix(file.Name, "cloned/"); ok {
			cloned[name] = text
		} else {
			s.files[name] = text
		}
	}
	if len(cloned) > 0 {
		address := serveGit(t, cloned)
		for name, text := range s.files {
			s.files[name] = strings.ReplaceAll(text, "$CLONED", address)
		}
	}
	return s
}
