package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"repair-verify": main})
}

// TestScript runs the scenarios in testdata, whose README explains their commands.
func TestScript(t *testing.T) {
	sharedCache := t.TempDir()
	t.Cleanup(func() { removeVolumes(t, filepath.Join(sharedCache, "repair-verify")) })
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               func(env *testscript.Env) error { return setUpScenario(env, sharedCache) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"engine":  command(0, scenario.engine),
			"edit":    command(1, scenario.edit),
			"commit":  command(1, scenario.commit),
			"red":     command(0, scenario.red),
			"repair":  command(0, scenario.repair),
			"git":     command(1, scenario.git),
			"serve":   command(2, scenario.serve),
			"verify":  command(0, scenario.verify),
			"exits":   command(2, scenario.exits),
			"verdict": command(2, scenario.verdict),
			"says":    says,
			"field":   field,
		},
	})
}

// removeVolumes removes the engine's volumes that belong to a cache, if one was made.
func removeVolumes(t testing.TB, dir string) {
	if _, err := os.Stat(dir); err != nil || testing.Short() {
		return
	}
	if out, err := exec.Command("repair-verify", "cache", "clean", "--cache-dir", dir).CombinedOutput(); err != nil {
		t.Logf("cannot clean the cache: %v\n%s", err, out)
	}
}

// scenario is a running script and its repository.
type scenario struct {
	*testscript.TestScript
	t    testing.TB
	repo *gittest.Repo
}

type scenarioKey struct{}

func setUpScenario(env *testscript.Env, sharedCache string) error {
	t := env.T().(testing.TB)
	s := scenario{t: t, repo: gittest.New(t)}
	env.Values[scenarioKey{}], env.Cd = s, s.repo.Dir
	env.Setenv("XDG_CACHE_HOME", sharedCache)
	env.Setenv("DOCKER_HOST", "unix:///this-scenario-has-no-engine-command.sock")
	env.Defer(func() { removeVolumes(t, filepath.Join(env.WorkDir, "cache")) })
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		return err
	}
	env.Setenv("EXAMPLES", examples)

	projects, err := filepath.Glob("testdata/projects/*.txtar")
	if err != nil {
		return err
	}
	for _, name := range projects {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			return err
		}
		if err := txtar.Write(archive, env.WorkDir); err != nil {
			return err
		}
	}
	return nil
}

// command adapts a method that needs some arguments and cannot be negated.
func command(least int, run func(scenario, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments; see testdata/README.md", least)
		}
		s := ts.Value(scenarioKey{}).(scenario)
		s.TestScript = ts
		run(s, args)
	}
}

func (s scenario) engine([]string) {
	sandboxtest.SkipIfShort(s.t)
	s.Setenv("DOCKER_HOST", os.Getenv("DOCKER_HOST"))
	// The host's toolchains and registries need its settings. They may hold tokens, and -v prints what Setup sets.
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); name == "HOME" || s.Getenv(name) == "" {
			s.Setenv(name, value)
		}
	}
}

func (s scenario) commit(args []string) {
	name := args[0]
	s.edit(args[1:])
	hash := s.repo.Commit(name)
	s.repo.Git("tag", "--force", name)
	s.Setenv(name, hash)
	s.Setenv(name+"_7", hash[:7])
	s.Setenv(name+"_12", hash[:12])
}

func (s scenario) edit(changes []string) {
	for _, change := range changes {
		s.apply(change)
	}
}

// apply makes one change to the checkout: FOLDER, FOLDER:INTO or -PATH.
func (s scenario) apply(change string) {
	if name, ok := strings.CutPrefix(change, "-"); ok {
		s.repo.Git("rm", "-r", "--quiet", "--", name)
		return
	}
	folder, into, _ := strings.Cut(change, ":")
	source := filepath.Join(s.Getenv("WORK"), folder)
	s.Check(fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.repo.Write(map[string]string{path.Join(into, name): s.ReadFile(filepath.Join(source, name))})
		} else if err != nil {
			s.Fatalf("cannot read the archive's folder %q: %v", folder, err)
		}
		return nil
	}))
}

func (s scenario) red(changes []string) { s.commit(append([]string{"red"}, changes...)) }

func (s scenario) repair(changes []string) {
	s.repo.Git("checkout", "--quiet", "--detach", "red")
	s.commit(append([]string{"repair"}, changes...))
}

func (s scenario) git(args []string) {
	_, err := s.Stdout().Write([]byte(s.repo.Git(args...) + "\n"))
	s.Check(err)
}

// serve puts a folder's files on a git server, and its URL in place of the folder's name in a file.
func (s scenario) serve(args []string) {
	s.repo = gittest.New(s.t)
	s.apply(args[0])
	s.repo.Commit("Add the package")
	text := strings.ReplaceAll(s.ReadFile(args[1]), args[0], s.repo.Serve())
	s.Check(os.WriteFile(s.MkAbs(args[1]), []byte(text), 0o644))
}

func reportPath(ts *testscript.TestScript) string {
	return filepath.Join(ts.Getenv("WORK"), "report.json")
}

func (s scenario) report() *report.Report {
	r, err := report.Read(reportPath(s.TestScript))
	s.Check(err)
	return r
}

// status runs a program, and returns its exit status.
func (s scenario) status(args []string) int {
	err := s.Exec(args[0], args[1:]...)
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode()
	}
	s.Check(err)
	return 0
}

func (s scenario) verify(flags []string) {
	s.Check(os.RemoveAll(reportPath(s.TestScript)))
	before := s.repo.Git("status", "--porcelain")
	run := []string{"repair-verify", "run", "--base", "red", "--image", "local", "--json", reportPath(s.TestScript)}
	status := s.status(append(run, flags...))
	if verdict := s.report().Verdict; status != verdict.ExitCode() {
		s.Fatalf("the exit status is %d for the verdict %s", status, verdict)
	}
	if after := s.repo.Git("status", "--porcelain"); after != before {
		s.Fatalf("the checkout changed:\n%s", after)
	}
}

func (s scenario) exits(args []string) {
	if status := strconv.Itoa(s.status(args[1:])); status != args[0] {
		s.Fatalf("the exit status is %s", status)
	}
}

func (s scenario) verdict(args []string) {
	r := s.report()
	var codes []string
	for _, reason := range slices.Concat(r.Reasons, r.Notes) {
		codes = append(codes, string(reason.Code))
	}
	missing := func(code string) bool { return !slices.Contains(codes, code) }
	if string(r.Verdict) != args[0] || slices.ContainsFunc(args[1:], missing) {
		s.Fatalf("got %s %s", r.Verdict, strings.Join(codes, " "))
	}
}

func says(ts *testscript.TestScript, negated bool, texts []string) {
	if len(texts) == 0 {
		ts.Fatalf("usage: says TEXT...")
	}
	output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	for _, text := range texts {
		if found := strings.Contains(output, text); found == negated {
			ts.Fatalf("the output holds %q: %v", text, found)
		}
	}
}

func field(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 && (len(args) != 1 || negated) {
		ts.Fatalf("usage: field PATH [VALUE]")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(reportPath(ts))), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		if value == nil {
			ts.Fatalf("the report has nothing in which to find %q", key)
		}
		value = member(value, key)
	}
	text, isString := value.(string)
	if !isString {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		text = string(encoded)
	}
	if len(args) == 1 {
		_, err := ts.Stdout().Write([]byte(text))
		ts.Check(err)
	} else if (text == args[1]) == negated {
		ts.Fatalf("got %s", text)
	}
}

// member finds an object's field, a list's length, or its item by index, name or code. It is nil if there is none.
func member(value any, key string) any {
	if object, ok := value.(map[string]any); ok {
		return object[key]
	}
	list, ok := value.([]any)
	if ok && key == "length" {
		return len(list)
	}
	for i, item := range list {
		if key == strconv.Itoa(i) || member(item, "name") == key || member(item, "code") == key {
			return item
		}
	}
	return nil
}
