package install_test

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/testkit/imagetest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/internal/trial/install"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// The tests share these, so that each manager is fetched once.
var (
	engine *sandbox.Engine
	store  *snapshot.Store
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (int, error) {
	if flag.Parse(); testing.Short() {
		return m.Run(), nil
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "install-test")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if engine, err = sandbox.Connect(ctx); err != nil {
		return 0, err
	}
	defer engine.Close()
	// With a limit of one byte, Close evicts all that the tests made.
	if store, err = snapshot.Open(dir, 1, engine); err != nil {
		return 0, err
	}
	if err := trustTestServers(dir); err != nil {
		return 0, err
	}
	os.Setenv(tokenVariable, token)
	code := m.Run()
	store.Close(ctx)
	return code, nil
}

// files is a tree, by path.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return tree
}

func (f files) tar(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(f[name]))}); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, f[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// job is one install as a user would set it up.
type job struct {
	files           files
	trusted         files // nil is files
	check           config.Check
	registries      []config.Registry
	parent          *install.Installed
	warm            bool
	asOf, committed time.Time
	// adjust changes the plan, to stand in for another image.
	adjust func(*project.Project)
}

// editRecipe gives a job's adjust, which overrides the image's facts and then edits the recipe.
func editRecipe(facts map[string]string, edit func(*project.Recipe)) func(*project.Project) {
	return func(found *project.Project) {
		plan := found.Recipe
		found.Recipe = func(site project.Site) (*project.Recipe, error) {
			maps.Copy(site.Facts, facts)
			recipe, err := plan(site)
			if err == nil {
				edit(recipe)
			}
			return recipe, err
		}
	}
}

type outcome struct {
	*install.Installed
	job
	project *project.Project
	image   string
	log     string
}

func (j job) request(t *testing.T) (install.Request, *bytes.Buffer) {
	t.Helper()
	sandboxtest.SkipIfShort(t)
	if j.trusted == nil {
		j.trusted = j.files
	}
	found, err := project.Plan(ecosystem.Packagings(), project.Request{Files: j.files.fs(), Trusted: j.trusted.fs(), Check: j.check})
	if err != nil {
		t.Fatal(err)
	}
	if j.adjust != nil {
		j.adjust(found)
	}
	var log bytes.Buffer
	req := install.Request{
		Engine: engine, Store: store, Image: imagetest.Local(t, engine, found.Need.Toolchain, found.Need.Compiler), Limits: sandboxtest.Limits(),
		Project: found, Files: j.files.fs(), Check: j.check, Registries: j.registries, Parent: j.parent, Log: &log,
		AsOf: j.asOf, Committed: j.committed,
	}
	if j.check.Timeout > 0 {
		req.Limits.Timeout = j.check.Timeout
	}
	if j.warm {
		req.Warm = j.trusted.tar
	}
	return req, &log
}

func (j job) try(t *testing.T) (outcome, error) {
	t.Helper()
	req, log := j.request(t)
	installed, err := install.Run(t.Context(), req)
	return outcome{Installed: installed, job: j, project: req.Project, image: req.Image, log: log.String()}, err
}

func (j job) succeed(t *testing.T) outcome {
	t.Helper()
	got, err := j.try(t)
	if err != nil {
		t.Fatalf("%v\n%s", err, got.log)
	} else if got.Failure != nil {
		t.Fatalf("the install failed: %+v\n%s", got.Failure, got.log)
	}
	return got
}

func (j job) fail(t *testing.T, want string) *install.Failure {
	t.Helper()
	got, err := j.try(t)
	if err != nil || got.Failure == nil || got.Snapshot != nil {
		t.Fatalf("want a failure and no snapshot, got %v %+v\n%s", err, got.Installed, got.log)
	}
	wantText(t, got.Failure.Output, want)
	return got.Failure
}

// unexplained expects an error that blames nobody, and quotes the output.
func (j job) unexplained(t *testing.T, want string) {
	t.Helper()
	got, err := j.try(t)
	if !errors.Is(err, install.ErrUnexplained) {
		t.Fatalf("got %v, want ErrUnexplained\n%s", err, got.log)
	}
	wantText(t, err.Error(), want)
}

// view is a box on a snapshot, as a run gets one.
type view struct {
	outcome
	t   *testing.T
	box *sandbox.Box
}

func (o outcome) open(t *testing.T) view {
	t.Helper()
	box, err := engine.Start(t.Context(), sandbox.Spec{Name: "test", Image: o.image, Limits: sandboxtest.Limits(),
		From: o.Snapshot.Volume, Mirror: o.Mirror})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return view{o, t, box}
}

// prepare unpacks the tree and runs the skipped scripts.
func (v view) prepare() []install.ScriptFailure {
	v.t.Helper()
	if err := v.box.Unpack(v.t.Context(), sandbox.WorkDir, v.files.tar); err != nil {
		v.t.Fatal(err)
	}
	failures, err := v.Scripts(v.t.Context(), v.box, nil)
	if err != nil {
		v.t.Fatal(err)
	}
	return failures
}

func (v view) run(step project.Step) (sandbox.Exit, string) {
	v.t.Helper()
	var output bytes.Buffer
	command := v.Command(step)
	command.Stdout, command.Stderr = &output, &output
	exit, err := v.box.Exec(v.t.Context(), command)
	if err != nil {
		v.t.Fatal(err)
	}
	return exit, output.String()
}

func (v view) shell(script string) string {
	v.t.Helper()
	_, output := v.run(project.Step{Args: sandbox.Shell(script)})
	return strings.TrimSpace(output)
}

// pass runs the project's test step, which must succeed, and gives its output.
func (v view) pass() string {
	v.t.Helper()
	exit, output := v.run(v.project.Test)
	if !exit.OK() {
		v.t.Fatalf("the tests ended with %+v:\n%s", exit, output)
	}
	return output
}

// passes is the whole of a run.
func (o outcome) passes(t *testing.T) string {
	t.Helper()
	v := o.open(t)
	if failures := v.prepare(); len(failures) > 0 {
		t.Fatalf("scripts failed: %+v", failures)
	}
	return v.pass()
}

// mark gives JavaScript that leaves proof of having run where a snapshot keeps it.
func mark(name string) string {
	return fmt.Sprintf("require('fs').writeFileSync('%s/ran-%s', '');", sandbox.HomeDir, name)
}

// marks lists what has left its mark.
func (v view) marks() []string {
	v.t.Helper()
	return strings.Fields(v.shell(`cd; for file in ran-*; do [ ! -e "$file" ] || echo "${file#ran-}"; done`))
}

func wantText(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("missing %q in:\n%s", text, got)
		}
	}
}

// manager is a JavaScript package manager at one version.
type manager struct {
	name, pin string
	lockfile  string
	// lock writes the lockfile, with scripts disabled in the usual way.
	lock string
	// stale is part of its complaint about a lockfile that is out of date.
	stale string

	once sync.Once
	tool *install.Installed
}

var (
	npm     = &manager{name: "npm", lockfile: "package-lock.json", lock: "npm install --ignore-scripts --no-audit", stale: "in sync"}
	pnpm10  = &manager{name: "pnpm10", pin: "pnpm@10.34.10", lockfile: "pnpm-lock.yaml", lock: pnpmLock, stale: "OUTDATED_LOCKFILE"}
	pnpm12  = &manager{name: "pnpm12", pin: "pnpm@12.30.1", lockfile: "pnpm-lock.yaml", lock: pnpmLock, stale: "OUTDATED_LOCKFILE"}
	classic = &manager{name: "classic", pin: "yarn@1.22.22", lockfile: "yarn.lock", lock: "yarn install --ignore-scripts", stale: "needs to be updated"}
	berry   = &manager{name: "berry", pin: "yarn@4.18.1", lockfile: "yarn.lock", lock: "yarn install --no-immutable --mode=skip-build", stale: "YN0028"}
	bun     = &manager{name: "bun", pin: "bun@1.5.0", lockfile: "bun.lock", lock: "bun install --ignore-scripts", stale: "lockfile had changes"}
)

const pnpmLock = "pnpm install --ignore-scripts --no-frozen-lockfile"

func each(t *testing.T, managers []*manager, test func(*testing.T, *manager)) {
	t.Parallel()
	for _, m := range managers {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

// manifest writes a root package.json that pins the manager, with further fields.
func (m *manager) manifest(fields string) string {
	if m.pin != "" {
		fields += fmt.Sprintf(`, "packageManager": %q`, m.pin)
	}
	return `{"name": "root", "version": "1.0.0", "private": true, ` + fields + "}"
}

// job gives an install that takes the manager itself from an earlier one.
func (m *manager) job(t *testing.T, tree files) job {
	t.Helper()
	m.once.Do(func() {
		m.tool = job{files: files{"package.json": m.manifest(`"license": "MIT"`)}}.succeed(t).Installed
	})
	return job{files: tree, parent: m.tool}
}

// locked has the manager write the lockfile, as a developer would. It also
// gives the marks of the code that ran meanwhile.
func (m *manager) locked(t *testing.T, tree files) (files, []string) {
	t.Helper()
	j := m.job(t, tree)
	j.check.Install = m.lock + " && cp " + m.lockfile + " ~/lockfile"
	v := j.succeed(t).open(t)
	return tree.with(files{m.lockfile: v.shell("cat ~/lockfile") + "\n"}), v.marks()
}
