package ecosystem_test

import (
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/idiom"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/syntax"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// A sample is the small project in an ecosystem's testdata/sample.txtar. The lines before its files say:
//
//	source:   a source file, with a comment and a string in it
//	test:     the file of a test that has an assertion
//	command:  how CI would run the tests
//	policy:   the policy's test command, only where no project can be recognised
//
// and for a language:
//
//	runner, suite, name:  how that test is reported
//	image:                what the plan's probe would print, if the install needs it
//	silencer:             a line that switches a linter off
//	missing:              how it says that the program zip is missing
type sample struct {
	*testing.T
	files fstest.MapFS
	facts map[string]string
}

// contract is what every ecosystem must do with its sample, and languageContract what a language must do besides.
var (
	contract = map[string]func(sample, ecosystem.Ecosystem){
		"the project is planned":      isPlanned,
		"only the test is test-side":  hasTestSide,
		"its commands are understood": readsCommands,
	}
	languageContract = map[string]func(sample, ecosystem.Language){
		"the project is discovered":    isDiscovered,
		"the install runs no code":     installsWithScriptsOff,
		"it has a toolchain":           hasToolchain,
		"the source is tokenised":      isTokenised,
		"the test is recognised":       findsTest,
		"a silenced check is seen":     seesSilencer,
		"a canary can be written":      writesCanary,
		"the judge knows its wording":  hasWording,
		"the gate knows it for source": isNoDefinition,
	}
)

func TestContract(t *testing.T) {
	for _, e := range ecosystem.All {
		t.Run(e.Name(), func(t *testing.T) {
			archive, err := txtar.ParseFile(filepath.Join(folderOf(e), "testdata", "sample.txtar"))
			if err != nil {
				t.Fatalf("every ecosystem needs a sample: %v", err)
			}
			for name, check := range contract {
				t.Run(name, func(t *testing.T) { check(newSample(t, archive), e) })
			}
			if language, ok := e.(ecosystem.Language); ok {
				for name, check := range languageContract {
					t.Run(name, func(t *testing.T) { check(newSample(t, archive), language) })
				}
			}
		})
	}
}

// folderOf is the folder of an ecosystem's package, from this one.
func folderOf(e ecosystem.Ecosystem) string { return filepath.Base(reflect.TypeOf(e).PkgPath()) }

func newSample(t *testing.T, archive *txtar.Archive) sample {
	s := sample{t, fstest.MapFS{}, map[string]string{}}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		s.facts[key] = strings.TrimSpace(value)
	}
	for _, file := range archive.Files {
		s.files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return s
}

func (s sample) fact(key string) string {
	if s.facts[key] == "" {
		s.Fatalf("the sample does not give its %s", key)
	}
	return s.facts[key]
}

// text is that of the file that a fact names.
func (s sample) text(key string) string {
	data, err := fs.ReadFile(s.files, s.fact(key))
	if err != nil {
		s.Fatal(err)
	}
	return string(data)
}

func (s sample) result() results.Test {
	return results.Test{Runner: s.fact("runner"), Suite: s.fact("suite"), Name: s.fact("name")}
}

func (s sample) plan() *project.Project {
	request := project.Request{Files: s.files, Trusted: s.files, Check: config.Check{Test: s.facts["policy"]}}
	p, err := project.Plan(ecosystem.Packagings(), request)
	if err != nil || p.Refusal != "" {
		s.Fatalf("got %+v, %v", p, err)
	}
	return p
}

func sideRules() testside.Rules { return testside.Rules{Languages: ecosystem.TestSides()} }

func isPlanned(s sample, e ecosystem.Ecosystem) {
	p := s.plan()
	if !slices.ContainsFunc(e.Packaging().Managers, func(m project.Manager) bool { return m.Name == p.Manager }) {
		s.Errorf("%s, a manager of another ecosystem, took it", p.Manager)
	}
	if p.NoTest || len(p.Test.Args) == 0 {
		s.Errorf("it has no test command: %+v", p.Test)
	}
}

func hasTestSide(s sample, _ ecosystem.Ecosystem) {
	if rules := sideRules(); !rules.IsTest(s.fact("test")) || rules.Is(s.fact("source")) {
		s.Errorf("want %s on the test side, and %s not", s.fact("test"), s.fact("source"))
	}
}

func readsCommands(s sample, e ecosystem.Ecosystem) {
	tools := e.Tools()
	for _, pattern := range tools.Commands {
		if _, err := regexp.Compile(pattern); err != nil {
			s.Fatal(err)
		}
	}
	if tools.Commands[workflow.Test] == "" {
		s.Error("it knows no command that tests")
	}
}

func isDiscovered(s sample, _ ecosystem.Language) {
	if dirs, err := project.Discover(ecosystem.Packagings(), s.files); err != nil || !slices.Equal(dirs, []string{"."}) {
		s.Errorf("got %q, %v", dirs, err)
	}
}

// installsWithScriptsOff reads the plan. TestInstallContract, in trial/install, runs one from testdata/install.txtar.
func installsWithScriptsOff(s sample, _ ecosystem.Language) {
	nothing := func(string) string { return "" }
	facts := project.ParseFacts(strings.ReplaceAll(s.facts["image"], " ", "\n"))
	recipe, err := s.plan().Recipe(project.Site{Facts: facts, Getenv: nothing, ReadFile: nothing})
	if err != nil {
		s.Fatal(err)
	}
	if recipe.RunsCode || len(recipe.Online) == 0 {
		s.Errorf("want online steps that run no code, got %v", recipe.Online)
	}
	if content, given := recipe.Inputs[s.fact("source")]; given && content == nil {
		s.Error("the install is given the source")
	}
}

func hasToolchain(s sample, _ ecosystem.Language) {
	tools := s.plan().Need.Toolchain
	if tools == nil || tools.Official.Repository == "" || tools.Local.Program == "" || tools.Local.Part == nil {
		s.Errorf("want an official image and a local one, got %#v", tools)
	}
}

func isTokenised(s sample, l ecosystem.Language) {
	if syntaxOf(s.fact("source")) != l.Syntax() {
		s.Fatal("its source is taken for another language")
	}
	file := syntax.Lex(l.Syntax(), s.text("source"))
	hasString := slices.ContainsFunc(file.Tokens, func(token syntax.Token) bool { return token.Kind == syntax.String })
	if file.Err != nil || !file.Balanced || len(file.Comments) == 0 || !hasString {
		s.Errorf("want a comment, a string and no error, got %+v", file)
	}
}

func findsTest(s sample, l ecosystem.Language) {
	definition, found := sideRules().Index(s.files).Body(s.result())
	if !found || definition.Path != s.fact("test") {
		s.Errorf("its definition is not found: %+v", definition)
	}
	kinds := []idiom.Kind{idiom.Assertion}
	if _, readsSuites := l.(ecosystem.SuiteReader); !readsSuites {
		kinds = append(kinds, idiom.Test)
	}
	for _, kind := range kinds {
		pattern := regexp.MustCompile(ecosystem.Pattern(kind))
		if !pattern.MatchString(s.text("test")) || pattern.MatchString(s.text("source")) {
			s.Errorf("want %s to match the test, and not the source", pattern)
		}
	}
}

func seesSilencer(s sample, _ ecosystem.Language) {
	source, head := s.fact("source"), maps.Clone(s.files)
	head[source] = &fstest.MapFile{Data: []byte(s.text("source") + s.fact("silencer") + "\n")}
	found, err := signals.Scan(signals.Input{
		Base: s.files, Head: head, Changed: []string{source}, Rules: sideRules(), Languages: ecosystem.Signals(),
		RedOutput: source + ":1:1: unused", RedOutsideTests: true,
	})
	if err != nil || len(found) != 1 || found[0].Code != report.CodeSilencesCheck {
		s.Errorf("got %+v, %v", found, err)
	}
}

func writesCanary(s sample, l ecosystem.Language) {
	all := l.Runners().Runners
	i := slices.IndexFunc(all, func(r runners.Runner) bool { return r.Name == s.fact("runner") })
	if i < 0 {
		s.Fatalf("it has no runner %s", s.fact("runner"))
	}
	site := runners.Site{Files: s.files, Suite: s.fact("suite"), Tests: []results.Test{s.result()}}
	site.Source = runners.ReadSource(s.files, site.Suite)
	edit, err := all[i].Canary(site)
	if err != nil || len(edit.Tests) == 0 || !sideRules().IsTest(edit.Path) {
		s.Fatalf("want a canary in a test's file, got %+v, %v", edit, err)
	}
	if file := syntax.Lex(l.Syntax(), edit.Text); file.Err != nil || !file.Balanced || len(file.Tokens) == 0 {
		s.Errorf("the canary is not code: %q", edit.Text)
	}
}

func hasWording(s sample, l ecosystem.Language) {
	wording := l.Wording()
	if match := regexp.MustCompile(wording.NotFound).FindStringSubmatch(s.fact("missing")); !slices.Contains(match, "zip") {
		s.Errorf("the missing program is not named: %q", match)
	}
	if regexp.MustCompile(wording.CodeFile).FindString(s.fact("test")) == "" {
		s.Error("the test's file is not taken for code")
	}
}

func isNoDefinition(s sample, l ecosystem.Language) {
	if !workflow.Among(l.Tools().Sources, filepath.Ext(s.fact("source"))) {
		s.Errorf("%q lacks the suffix of %s", l.Tools().Sources, s.fact("source"))
	}
}
