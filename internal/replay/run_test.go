package replay

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// pretend gives the scripts that a run hands out, when those named end as given and all others pass.
func pretend(r *Run, results map[string]Result) (ran []string) {
	for c, ok := r.Next(); ok; c, ok = r.Next() {
		ran = append(ran, c.Script)
		r.Finish(results[c.Script])
	}
	return ran
}

// execute runs a job with real shells, and gives what it printed.
func execute(t *testing.T, files fstest.MapFS) (*Run, string) {
	t.Helper()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	o, home := Options{Workspace: t.TempDir(), Temp: t.TempDir()}, t.TempDir()
	must(os.CopyFS(o.Workspace, files))
	r := Read(files, o).Jobs[0].Start(files, "")
	var out strings.Builder
	for c, ok := r.Next(); ok; c, ok = r.Next() {
		must(os.WriteFile(c.File, []byte(c.Script), 0o600))
		cmd := exec.Command(c.Args[0], c.Args[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, &out, &out
		cmd.Env = []string{"HOME=" + home, "PATH=" + strings.Join(append(c.Path, os.Getenv("PATH")), ":")}
		for name, value := range c.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
			must(err)
		}
		read := func(name string) string { data, _ := os.ReadFile(c.Env[name]); return string(data) }
		r.Finish(Result{cmd.ProcessState.ExitCode(), read("GITHUB_ENV"), read("GITHUB_PATH"), read("GITHUB_OUTPUT")})
	}
	return r, strings.ReplaceAll(out.String(), o.Workspace, "~")
}

func failure(r *Run) string {
	if step, failed := r.Failed(); failed {
		return step
	}
	return "none"
}

func TestStepsPassValuesOn(t *testing.T) {
	r, out := execute(t, tree(`
on: pull_request
env: {A: workflow, B: workflow, C: workflow, D: workflow}
defaults: {run: {working-directory: sub}}
jobs:
  test:
    runs-on: ubuntu-latest
    env: {B: job, C: job, D: job}
    steps:
      - uses: actions/checkout@v4
      - id: first
        run: |
          printf 'C=file\nD=file\nGITHUB_JOB=mine\nNODE_OPTIONS=x\n' >> "$GITHUB_ENV"
          printf 'lines<<END\na=1\nb\nEND\nplain=x<<y\n' >> "$GITHUB_OUTPUT"
          printf '/one\n/two\n' >> "$GITHUB_PATH"
          grep -c . file
      - if: env.C == 'FILE'
        env: {D: step, LINES: "${{ steps.first.outputs.lines }}"}
        run: >
          echo $A $B $C $D $LINES '${{ steps.first.outputs.plain }}'
          ${PATH:0:9} $PWD "[$NODE_OPTIONS${{ secrets.X }}]"
      - run: echo $CI $GITHUB_ACTIONS $GITHUB_JOB $GITHUB_REF $RUNNER_OS $RUNNER_ARCH $PWD
        working-directory: .
`, "sub/file", "x"))
	same(t, out,
		"1\nworkflow job file step a=1 b x<<y /two:/one ~/sub []\ntrue true test refs/pull/1/merge Linux X64 ~\n")
	same(t, failure(r), "none")
}

func TestShells(t *testing.T) {
	for _, c := range []struct{ keys, shell, want string }{
		{"", "", "bash -e /tmp/step-1.sh"},
		{"container: debian,", "", "sh -e /tmp/step-1.sh"},
		{"", "bash", "bash --noprofile --norc -e -o pipefail /tmp/step-1.sh"},
		{"defaults: {run: {shell: sh}},", "", "sh -e /tmp/step-1.sh"},
		{"", "python", "python /tmp/step-1.py"},
		{"", "perl -w {0}", "perl -w /tmp/step-1"},
	} {
		job := only(t, tree(oneJob(c.keys, checkout+"{run: make, timeout-minutes: 2, shell: '"+c.shell+"'}")),
			Options{})
		command, _ := job.Start(nil, "").Next()
		same(t, command.Args, strings.Fields(c.want))
	}
}

func TestStatus(t *testing.T) {
	job := only(t, tree(oneJob("", checkout+`
    {id: soft, run: soft, continue-on-error: true},
    {run: noticed, if: "steps.soft.outcome == 'failure' && steps.soft.conclusion == 'success'"},
    {name: Hard, run: hard}, {id: next, run: next, if: true}, {run: failed, if: failure()},
    {uses: some/alarm@v1, if: failure()},
    {run: '${{ job.status }} ${{ steps.next.outcome }}', if: '${{ !cancelled() }}'}`)), Options{})
	r := job.Start(nil, "")
	same(t, pretend(r, nil), []string{"soft", "hard", "next", "success success"})
	same(t, failure(r), "none")

	r = job.Start(nil, "")
	red := Result{Exit: 1}
	ran := pretend(r, map[string]Result{"soft": red, "hard": red, "failed": red})
	same(t, ran, []string{"soft", "noticed", "hard", "failed", "failure skipped"})
	same(t, failure(r), "Hard")
	_, stopped := r.Stopped()
	same(t, stopped, false)

	for _, malformed := range []Result{{Env: "word"}, {Output: "a<<END\nb\n"}, {Env: "=a"}, {Env: "a=\x00"}} {
		r = job.Start(nil, "")
		pretend(r, map[string]Result{"hard": malformed})
		same(t, failure(r), "Hard")
	}
}

// Skipping the action would turn a red job green.
func TestAnUnforeseenActionStopsTheRun(t *testing.T) {
	r := only(t, tree(oneJob("", checkout+`{run: build}, {id: t, run: tests, continue-on-error: true},
    {name: Judge, uses: some/judge@v1, if: "steps.t.outcome == 'failure'"}, {run: later}`)), Options{}).Start(nil, "")
	same(t, pretend(r, map[string]Result{"tests": {Exit: 1}}), []string{"build", "tests"})
	gap, _ := r.Stopped()
	same(t, gap, Gap{"Judge", "the action some/judge is not known"})
}

func TestAnOutputIsNeverAnExpression(t *testing.T) {
	const condition = "steps.a.outputs.n == 0"
	job := only(t, tree(oneJob("", checkout+"{id: a, run: count}, {run: zero, if: "+condition+"}")), Options{})
	for _, value := range []string{condition, "1 && 0", "\uE000"} {
		same(t, pretend(job.Start(nil, ""), map[string]Result{"count": {Output: "n=" + value}}), []string{"count"})
	}
	same(t, pretend(job.Start(nil, ""), map[string]Result{"count": {Output: "n=0.0"}}), []string{"count", "zero"})
}

func TestExpressions(t *testing.T) {
	one := sha256.Sum256([]byte("a"))
	files := fstest.MapFS{"d/a.lock": {Data: []byte("a")}, "d/b.lock": {}}
	for expression, want := range map[string]string{
		"format('{0}}}-{1}', 'a', 1.50)":                                    "a}-1.5",
		"'' || 0 || 'x'":                                                    "x",
		"'10' > 9 && 'A' == 'a' && null == 0":                               "true",
		"contains(fromJSON('[1, 2]'), '2')":                                 "true",
		"contains('Hello', 'ell')":                                          "true",
		"fromJSON('{}') != fromJSON('{}')":                                  "true",
		"join(fromJSON('[{\"a\":1},{},{\"A\":2}]').*.a, '+')":               "1+2",
		"case(false, 1, true, 2, 3)":                                        "2",
		"case(false, 1, 3)":                                                 "3",
		"toJSON(github.missing.deeper)":                                     "null",
		"GitHub['SHA'] == github.event.pull_request.head.sha && github.sha": "abc",
		"hashFiles('./**/*.lock', '!d/b.lock')":                             fmt.Sprintf("%x", sha256.Sum256(one[:])),
		"hashFiles('none')":                                                 "",
	} {
		job := only(t, tree(oneJob("", checkout+fmt.Sprintf("{run: %q}", "make ${{ "+expression+" }}"))), Options{})
		same(t, pretend(job.Start(files, "abc"), nil), []string{"make " + want})
	}
}

const greeter = `
inputs: {Who: {default: "${{ runner.os }}"}, code: {default: 0}}
outputs: {said: {value: "${{ steps.say.outputs.word }}"}}
runs:
  using: composite
  steps:
    - {id: say, shell: bash,
       run: 'echo word=${{ inputs.who }}-$OUTER >> $GITHUB_OUTPUT; realpath $GITHUB_ACTION_PATH $PWD'}
    - {shell: bash, run: 'exit ${{ inputs.code }}'}
    - {shell: bash, if: failure(), run: echo inner failure}
`

func TestCompositeActions(t *testing.T) {
	r, out := execute(t, tree(oneJob("defaults: {run: {working-directory: greet}},", checkout+`
    {id: a, uses: ./greet, env: {OUTER: o}},
    {id: b, uses: ./greet, with: {who: me, code: 1}, continue-on-error: true},
    {run: 'echo ${{ steps.a.outputs.said }} ${{ steps.b.outputs.said }}
      ${{ steps.b.outcome }} ${{ steps.say.outcome }}'},
    {name: Outer, uses: ./outer}, {run: echo unreached}`),
		"greet/action.yaml", greeter,
		"outer/action.yml", "runs: {using: composite, steps: [{uses: ./greet, with: {code: 2}}]}"))
	const once, failing = "~/greet\n~\n", "~/greet\n~\ninner failure\n"
	same(t, out, once+failing+"Linux-o me- failure\n"+failing)
	same(t, failure(r), "Outer")

	uses := oneJob("", checkout+"{uses: ./a}, {run: make}")
	leftOut(t, Read(tree(uses, "a/action.yml", "runs: {using: composite, steps: [{uses: ./a}]}"), Options{}),
		"uses itself")
	leftOut(t, Read(tree(uses, "a/action.yml", "runs: {using: node24}"), Options{}), "not a composite")
}

func TestRemoteActionsAreFetchedOnceAndOnlyForThePlan(t *testing.T) {
	var asked []string
	o := Options{Fetch: func(repository, ref, file string) ([]byte, error) {
		asked = append(asked, repository+" "+ref+" "+file)
		switch file {
		case "lint/action.yml":
			return []byte("runs: {using: composite, steps: [{run: lint, shell: sh}]}"), nil
		case "action.yml":
			return []byte(greeter), nil // needs its own files, which the job will not have
		}
		return nil, fs.ErrNotExist
	}}
	job := only(t, tree(oneJob("", checkout+`{uses: a/b/lint@v1}, {uses: a/b/lint@v1}, {uses: a/c@v2},
    {uses: a/d@v1, if: failure()}`)), o)
	same(t, job.Skipped, []Gap{{"Run a/c@v2", "the action a/c is not known"}})
	same(t, slices.Compact(pretend(job.Start(nil, ""), map[string]Result{"lint": {Exit: 1}})), []string{"lint"})
	same(t, asked, []string{"a/b v1 lint/action.yml", "a/c v2 action.yml"})
}

func TestACheckoutInASubfolderIsTheTree(t *testing.T) {
	r, out := execute(t, tree(oneJob("env: {CODE: '${{ github.workspace }}/a/b'},", `{uses: actions/checkout@v4, with: {path: a/b}},
		{run: 'ls; cat a/b/sub/f "$CODE/sub/f"'}, {run: pwd; test -f f, working-directory: a/b/sub}`), "sub/f", "found\n"))
	same(t, failure(r)+"\n"+out, "none\na\nfound\nfound\n~/sub\n")
}

func TestTheJobThatBuildsAnArtifactRunsFirstOnACopy(t *testing.T) {
	workflow := func(build, path string) fstest.MapFS {
		return tree(`on: pull_request
jobs:
  test: {runs-on: ubuntu-latest, steps: [` + checkout + `{uses: actions/download-artifact@v4, with: {name: n, path: in}},
    {run: 'find in -type f; test ! -e dist'}]}
  build: {runs-on: ubuntu-latest, continue-on-error: true, steps: [` + checkout + `{name: Make, run: '` + build + `'},
    {uses: actions/upload-artifact@v4, with: {name: n, path: "` + path + `"}}]}`)
	}
	const build = "mkdir dist; test -d .github; touch dist/a.tgz"
	for _, path := range []string{"dist", "dist/*.tgz", "dist/a.tgz"} {
		r, out := execute(t, workflow(build, path))
		same(t, failure(r)+" "+out, "none in/a.tgz\n")
	}
	r, out := execute(t, workflow("false", "dist"))
	same(t, failure(r)+out, "build: Make")
	for _, files := range []fstest.MapFS{workflow("make test", "dist"), workflow(build, `a\nb`)} {
		same(t, Read(files, Options{}).LeftOut[0].Why, "it needs the artifacts of another job (n)")
	}
}

func TestAServiceListensOnTheHostsPort(t *testing.T) {
	with := func(keys string) fstest.MapFS { return tree(oneJob(keys, checkout+"{run: make test}")) }
	job := only(t, with("services: {db: {image: 'postgres:16', ports: ['5433:5432']}},"), Options{})
	same(t, job.Services[0].Env, map[string]string{"PGPORT": "5433"})
	const redis = "services: {db: {image: redis, ports: ['6380:6379']}},"
	leftOut(t, Read(with(redis), Options{}), "it moves a port of its service db")
	only(t, with("container: debian, "+redis), Options{})
}
