package replay

import (
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	ci       = ".github/workflows/ci.yml"
	checkout = "{uses: actions/checkout@v4}, "
)

// tree holds a workflow, and other files as pairs of name and content.
func tree(workflow string, others ...string) fstest.MapFS {
	files := fstest.MapFS{ci: {Data: []byte(workflow)}}
	for i := 0; i < len(others); i += 2 {
		files[others[i]] = &fstest.MapFile{Data: []byte(others[i+1])}
	}
	return files
}

// oneJob is a workflow with the job "test", given its other keys and its steps in flow style.
func oneJob(keys, steps string) string {
	return "on: pull_request\njobs:\n  test: {runs-on: ubuntu-latest, " + keys + " steps: [" + steps + "]}\n"
}

func only(t *testing.T, files fs.FS, o Options) Job {
	t.Helper()
	plan := Read(files, o)
	if len(plan.Jobs) != 1 {
		t.Fatalf("jobs: %q, left out: %+v", names(plan), plan.LeftOut)
	}
	return plan.Jobs[0]
}

func names(p Plan) (all []string) {
	for _, job := range p.Jobs {
		all = append(all, job.Name)
	}
	return all
}

func scripts(j Job) (all []string) {
	for _, s := range j.Steps {
		all = append(all, s.Script)
	}
	return all
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func leftOut(t *testing.T, p Plan, why string) {
	t.Helper()
	if len(p.Jobs) != 0 || len(p.LeftOut) != 1 || !strings.Contains(p.LeftOut[0].Why, why) {
		t.Errorf("jobs: %q, left out: %+v, want %q", names(p), p.LeftOut, why)
	}
}

func TestLegsAreNamedAsOnGitHub(t *testing.T) {
	for keys, want := range map[string][]string{
		"": {"test"},
		`strategy: {matrix: {z: [b, a], a: [3.10, "3.10"]}},`: {
			"test (b, 3.1)", "test (b, 3.10)", "test (a, 3.1)", "test (a, 3.10)",
		},
		`name: Unit, strategy: {matrix: {tags: ["", slow]}},`:                      {"Unit", "Unit (slow)"},
		`name: "On ${{ matrix.v }}", strategy: {matrix: {v: [1]}},`:                {"On 1"},
		`strategy: {matrix: {p: [{z: 1, a: true}]}},`:                              {"test (1, true)"},
		`strategy: {matrix: {v: [1], include: [{v: 1, x: y}, {x: z, v: 2}]}},`:     {"test (1)", "test (2, z)"},
		`strategy: {matrix: {include: [{a: 1}, {a: 2}]}},`:                         {"test (1)", "test (2)"},
		`strategy: {matrix: {p: [{a: 1, b: 1}, {a: 2}], exclude: [{p: {a: 1}}]}},`: {"test (2)"},
		`strategy: {matrix: "${{ fromJSON('{\"z\": [1], \"a\": [2]}') }}"},`:       {"test (1, 2)"},
		`strategy: {matrix: {v: "${{ true && fromJSON('[1, \"x\"]') }}"}},`:        {"test (1)", "test (x)"},
		`strategy: {matrix: {v: [` + strings.Repeat("x", 200) + `]}},`: {
			"test (" + strings.Repeat("x", 91) + "...",
		},
	} {
		same(t, names(Read(tree(oneJob(keys, checkout+"{run: make}")), Options{})), want)
	}
}

func TestJobsThatAreLeftOut(t *testing.T) {
	ten := "[0,1,2,3,4,5,6,7,8,9]"
	for _, c := range []struct{ keys, steps, why string }{
		{"if: false,", checkout + "{run: make}", "condition is false"},
		{"if: \"startsWith(github.ref, 'refs/tags/')\",", checkout + "{run: make}", "condition is false"},
		{"if: failure(), needs: other,", checkout + "{run: make}", "condition is false"},
		{"if: 'a ==',", checkout + "{run: make}", "malformed"},
		{"environment: live,", checkout + "{run: make}", "deploys"},
		{"needs: a,", checkout + "{run: make}, {run: 'make ${{ needs.a.outputs.x }}'}", "outputs of the job a"},
		{"needs: a, strategy: {matrix: '${{ fromJSON(needs.a.outputs.m) }}'},", checkout + "{run: make}",
			"outputs of the job a"},
		{fmt.Sprintf("strategy: {matrix: {a: %s, b: %[1]s, c: %[1]s}},", ten), checkout + "{run: make}",
			"more than 256"},
		{fmt.Sprintf("strategy: {matrix: {a: %s, b: %[1]s, c: %[1]s, d: %[1]s, e: %[1]s, f: %[1]s}},", ten), "",
			"more than 256"},
		{"strategy: {matrix: {a: 1}},", checkout + "{run: make}", "not a list"},
		{"outputs: {a: b},", checkout + "{run: 'git diff --name-only >> $GITHUB_OUTPUT'}", "values for other jobs"},
		{"", "{run: make}", "does not check out"},
		{"", checkout + "{run: echo hello}", "no step that could fail"},
		{"", checkout + "{run: make, continue-on-error: true}", "no step that could fail"},
		{"", checkout + "{run: make}, {uses: actions/download-artifact@v4}", "artifacts"},
		{"", checkout + "{run: npm test}, {run: npm publish}", "publishes"},
		{"", checkout + "{run: make && git push origin main}", "pushes"},
		{"", checkout + "{run: make}, {run: gh pr comment 1}", "comments"},
		{"", checkout + "{run: npx eslint --fix .}", "rewrites"},
		{"", checkout + "{run: git diff --exit-code}, {run: gofmt -l -w .}", "rewrites"},
		{"", checkout + "{uses: astral-sh/ruff-action@v3, with: {args: check --fix}}", "rewrites"},
		{"", checkout + "{run: sudo docker run x}", "container engine"},
		{"", checkout + "{uses: some/setup@v1}, {run: make}", "some/setup is not known"},
		{"", checkout + "{run: npm ci}, {uses: some/tests@v1}", "some/tests is not known"},
		{"", checkout + "{uses: ./missing}, {run: make}", "./missing cannot be read"},
		{"", checkout + "{run: serve, background: true}, {run: make}", "background"},
		{"", checkout + "{run: make, shell: fish}", `shell "fish"`},
		{"", checkout + "{run: 'make ${{ contains(1) }}'}", "wrong arguments"},
		{"", "{uses: actions/checkout@v4, with: {ref: gh-pages}}, {run: make}", "another commit"},
		{"", "{uses: actions/checkout@v4, with: {repository: a/b}}, {run: make}", "another repository"},
		{"", "{uses: actions/checkout@v4, with: {path: ../up}}, {run: make}", "unknown place"},
		{"", checkout +
			"{id: v, run: echo}, {uses: actions/setup-go@v5, " +
			"with: {go-version: '${{ steps.v.outputs.v }}'}}, {run: make}",
			"works out its version of go"},
		{"", "[nested]", ci + " cannot be read: line 3"},
	} {
		t.Run(c.why, func(t *testing.T) { leftOut(t, Read(tree(oneJob(c.keys, c.steps)), Options{}), c.why) })
	}
	for runner, why := range map[string]string{"windows-latest": "not on Linux", "ubuntu-24.04-arm": "not on amd64"} {
		leftOut(t,
			Read(tree(strings.Replace(oneJob("", checkout+"{run: make}"), "ubuntu-latest", runner, 1)), Options{}), why)
	}
	for _, broken := range []string{"", "on: [", "on: push", "- a", "on: push\njobs: &a {x: *a}"} {
		leftOut(t, Read(tree(broken), Options{}), ci+" cannot be read")
	}
}

func TestLookalikesAreKeptWhole(t *testing.T) {
	for _, c := range []struct{ keys, steps string }{
		{"", "{run: cargo publish --dry-run}"},
		{"", "{run: cargo test --profile release}"},
		{"", "{run: pytest tests/deploy}"},
		{"", "{run: echo npm publish; make}"},
		{"", "{run: npx prettier --write .}, {run: git diff --exit-code}"},
		{"", "{run: ruff check --fix --exit-non-zero-on-fix}"},
		{"", "{run: pip install .}"},
		{"", "{run: source ci/test.sh}"},
		{"", "{run: make}, {run: npm publish, if: \"github.event_name == 'release'\"}"},
		{"", "{run: make}, {uses: codecov/codecov-action@0123456789012345678901234567890123456789}"},
		{"", "{id: f, uses: dorny/paths-filter@v3}, {run: make, if: \"steps.f.outputs.src == 'true'\"}"},
		{"needs: a, if: \"needs.a.result == 'success' && needs.a.outputs.changed == 'true'\",", "{run: make}"},
		{"needs: [a, b], if: \"!contains(needs.*.result, 'failure')\",", "{run: make}"},
		{"if: \"github.repository == 'some/name'\",", "{run: make}"},
	} {
		t.Run(c.keys+c.steps, func(t *testing.T) {
			if job := only(t, tree(oneJob(c.keys, checkout+c.steps)), Options{}); job.Cut != nil || job.Skipped != nil {
				t.Errorf("cut: %v, skipped: %v", job.Cut, job.Skipped)
			}
		})
	}
}

func TestWhatAnUnknownActionCosts(t *testing.T) {
	job := only(t, tree(oneJob("", checkout+`{run: one}, {uses: a/b@v1, if: always()}, {run: codecov}, {run: two},
    {name: Odd, uses: c/d@v1}, {uses: actions/setup-go@v5}, {run: three}`)), Options{})
	same(t, scripts(job), []string{"one", "two"})
	same(t, job.Cut, &Gap{"Odd", "the action c/d is not known"})
	same(t, job.Skipped, []Gap{{"Run a/b@v1", "the action a/b is not known"}, {"Run codecov", "it uploads a report"}})
	same(t, job.Toolchains, nil)
	same(t, pretend(job.Start(nil, ""), nil), []string{"one", "two"})

	job = only(t, tree(oneJob("", checkout+"{run: one}, {uses: c/d@v1}, {uses: actions/upload-artifact@v4}")),
		Options{})
	same(t, job.Cut, nil)
	same(t, len(job.Skipped), 1)
}

func TestEvents(t *testing.T) {
	for _, c := range []struct {
		on, keys string
		options  Options
		want     string
	}{
		{on: "[push, pull_request]", want: "pull_request"},
		{on: "[push, pull_request]", keys: "if: \"github.event_name == 'push'\",", want: "push"},
		{on: "{push: {branches: [master]}}", want: "push"},
		{on: "{push: {branches: ['**'], tags: [v*]}}", want: "push"},
		{on: "{push: {branches: [master]}}", options: Options{DefaultBranch: "main"}},
		{on: "{pull_request: {branches: ['v/**', '!v/old']}}", options: Options{Branch: "v/1"}, want: "pull_request"},
		{on: "{pull_request: {branches: ['v/**', '!v/old']}}", options: Options{Branch: "v/old"}},
		{on: "{push: {tags: [v*]}}"},
		{on: "{pull_request: {types: [closed]}}"},
		{on: "[schedule, release, workflow_dispatch, pull_request_target]"},
	} {
		plan := Read(tree(strings.Replace(oneJob(c.keys, checkout+"{run: make}"), "pull_request", c.on, 1)), c.options)
		if c.want == "" {
			leftOut(t, plan, "does not start")
		} else if len(plan.Jobs) != 1 || plan.Jobs[0].Event != c.want {
			t.Errorf("%+v: %+v", c, plan)
		}
	}
}

func TestPathFilters(t *testing.T) {
	paths := func(filter string) Filter {
		on := "{pull_request: {" + filter + "}}"
		return only(t, tree(strings.Replace(oneJob("", checkout+"{run: make}"), "pull_request", on, 1)),
			Options{}).Paths
	}
	some, ignoring := paths("paths: ['**.py', '!docs/**']"), paths("paths-ignore: ['*.md']")
	same(t, []bool{some.Admits("a/b.py"), some.Admits("docs/c.py", "x"), paths("").Admits("x")},
		[]bool{true, false, true})
	same(t, []bool{ignoring.Admits("a.md"), ignoring.Admits("a.md", "b"), ignoring.Admits("d/a.md")},
		[]bool{false, true, true})
}

func TestAJobAsData(t *testing.T) {
	const workflow = `
on: pull_request
unheard-of: 1
jobs:
  other: {runs-on: &linux ubuntu-latest, if: false}
  test:
    runs-on: *linux
    timeout-minutes: 5
    continue-on-error: ${{ true }}
    container: {image: "debian:13", env: {A: 1}}
    services:
      db:
        image: postgres:17
        env: {USER: me}
        ports: [5432/tcp, "127.0.0.1:8000:80"]
        options: --health-interval 10s --health-cmd "pg_isready -U $USER" -e B=2
      none: {image: ""}
    steps:
      - uses: actions/checkout@v4
        with: {path: ./src/, fetch-depth: 0, submodules: recursive, ref: "${{ github.head_ref }}"}
      - env: {MORE: jq curl}
        run: sudo apt-get -q install -y -o a=b -t sid libfoo-dev=1.0 ./local.deb $MORE $UNSET
      - parallel:
          - run: make PORT=${{ job.services.db.ports[80] }}
`
	for _, written := range []string{workflow, "\ufeff" + strings.ReplaceAll(workflow, "\n", "\r\n")} {
		job := only(t, tree(written), Options{})
		same(t, job.Optional, true)
		same(t, job.Container, &Container{"debian:13", map[string]string{"A": "1"}})
		same(t, job.Services, []Service{
			{"db", "postgres:17", map[string]string{"USER": "me", "B": "2"}, []Port{{5432, 5432}, {8000, 80}},
				"pg_isready -U ${USER}"},
		})
		same(t, job.Checkout, Checkout{Path: "src", History: true, Tags: true, Submodules: true})
		same(t, job.Packages, []string{"curl", "jq", "libfoo-dev"})
		same(t, scripts(job)[1], "make PORT=8000")
	}
}

func TestReusableWorkflows(t *testing.T) {
	const called = `
on: {workflow_call: {inputs: {v: {type: number}, fast: {type: boolean}, goal: {type: string, default: all}}}}
jobs:
  unit:
    name: Unit
    if: ${{ !inputs.fast }}
    runs-on: ubuntu-latest
    strategy: {matrix: {n: [a]}}
    steps: [{uses: actions/checkout@v4}, {run: "make ${{ inputs.goal }} ${{ inputs.v }} ${{ env.OUTER }}"}]
`
	caller := func(uses string) string {
		return "on: push\nenv: {OUTER: x}\njobs: {call: {name: CI, strategy: {matrix: {v: [7]}}, " +
			"with: {v: '${{ matrix.v }}'}, uses: " + uses + "}}"
	}
	fetch := func(repository, ref, file string) ([]byte, error) {
		same(t, repository+" "+ref+" "+file, "a/b v1 .github/workflows/unit.yml")
		return []byte(called), nil
	}
	const remote = "a/b/.github/workflows/unit.yml@v1"
	for _, uses := range []string{"./.github/workflows/unit.yml", remote} {
		job := only(t, tree(caller(uses), ".github/workflows/unit.yml", called), Options{Fetch: fetch})
		same(t, []string{job.ID, job.Name, job.Workflow}, []string{"call/unit", "CI (7) / Unit (a)", ci})
		same(t, scripts(job), []string{"make all 7 "})
		for name, want := range map[string]bool{"call": true, "unit": true, "ci (7) / Unit": true, job.Name: true,
			"Uni": false, "": false} {
			same(t, job.Matches(name), want)
		}
	}
	leftOut(t, Read(tree(caller(remote)), Options{}), "in another repository")
	leftOut(t, Read(tree(caller("./"+ci)), Options{}), "calls itself")
}

func TestALegWithACommandOfItsOwnIsKept(t *testing.T) {
	steps := checkout + `{uses: actions/setup-node@v4, with: {node-version: '${{ matrix.node }}'}}, ` +
		`{run: "node --test a${{ matrix.node }}.js ${{ matrix.node == 18 && 'old.js' || '' }}"}`
	plan := Read(tree(oneJob("strategy: {matrix: {node: [18, 20, 22]}}, ", steps)), Options{})
	same(t, len(plan.Defaults().Jobs), 2)
}

func TestDefaults(t *testing.T) {
	const steps = checkout + "{uses: actions/setup-python@v5, with: {python-version: '${{ matrix.py }}'}}, {run: make}"
	for _, c := range []struct {
		matrix, more string
		want         []string
	}{
		{matrix: `py: ["3.9", "3.12", "3.10", 3.15-dev, pypy3.13, 3.14t]`, want: []string{"test (3.12)"}},
		{matrix: `py: ["3.12", 3.x]`, want: []string{"test (3.x)"}},
		{matrix: `py: [3.14-dev, 3.15-dev]`, want: []string{"test (3.15-dev)"}},
		{matrix: `py: ["3.11", "3.12"], shard: [1, 3]`, want: []string{"test (3.12, 1)", "test (3.12, 3)"}},
		{matrix: `include: [{py: "3.9", env: py39}, {py: "3.12", env: py312}]`, want: []string{"test (3.12, py312)"}},
		{matrix: `include: [{py: "3.9", env: lint}, {py: "3.12", env: unit}]`,
			want: []string{"test (3.9, lint)", "test (3.12, unit)"}},
		{matrix: `py: ["3.12"], os: [ubuntu-24.04, ubuntu-22.04, macos-15]`,
			want: []string{"test (3.12, ubuntu-24.04)"}},
		{matrix: `py: ["3.12", "3.13"], include: [{py: "3.13", soft: true}]`, want: []string{"test (3.12)"}},
		{matrix: `py: ["3.8", "3.9", "3.12"]`, more: ", {if: matrix.py == '3.9', run: lint}",
			want: []string{"test (3.9)", "test (3.12)"}},
	} {
		workflow := oneJob("continue-on-error: '${{ matrix.soft }}', strategy: {matrix: {"+c.matrix+"}},", steps+c.more)
		plan := Read(tree(strings.Replace(workflow, "ubuntu-latest", `"${{ matrix.os || 'ubuntu-latest' }}"`, 1)),
			Options{})
		picked := plan.Defaults()
		same(t, names(picked), c.want)
		same(t, len(picked.Jobs)+len(picked.LeftOut), len(plan.Jobs)+len(plan.LeftOut))
	}
}

func TestAKeyThatOnlyNamesALegTellsNoneApart(t *testing.T) {
	const head = `name: '${{ matrix.name }}', strategy: {matrix: {include: [{name: New, py: "3.12", tox: py312},` +
		`{name: Old, py: "3.9", tox: py39}, {name: PyPy, py: pypy-3.9, tox: pypy3}]}},`
	const steps = checkout + "{uses: actions/setup-python@v5, with: {python-version: '${{ matrix.py }}'}}, " +
		"{run: 'tox -e ${{ matrix.tox }}'}"
	for env, want := range map[string][]string{
		"": {"New"}, "env: {A: '${{ matrix.name }}'},": {"New", "Old"}, "env: {A: '${{ toJSON(matrix) }}'},": {"New", "Old"},
	} {
		same(t, names(Read(tree(oneJob(head+env, steps)), Options{}).Defaults()), want)
	}
}

func TestWhatAJobIsFor(t *testing.T) {
	for steps, want := range map[string]string{
		"{run: go test ./...}, {run: go vet ./...}":                     "test",
		"{name: Run the tests, run: scripts/go}":                        "test",
		"{name: Lint, run: poe all}, {run: ./setup.sh}":                 "lint",
		"{name: Test the style, run: golangci-lint run}":                "lint",
		"{name: Test that it compiles, run: go build .}":                "build",
		"{name: Get test tools, run: pip install x}, {run: go build .}": "build",
		"{run: test -f go.sum}, {run: go vet ./...}":                    "lint",
		"{run: make ci}": "test", // as the job is named

		"{run: mvn artifact:check-buildplan -pl test-app}, {run: mvn install -DskipTests}": "build",
		"{run: mvn install -DskipTests}, {run: mvn verify}":                                "test",
		"{run: mvn install -DskipTests=false}":                                             "test",
		"{run: go vet}, {run: ./gradlew integrationTest -x test}":                          "test",
		"{run: go vet}, {run: make test-compile}":                                          "test",
		"{run: ./gradlew build -DskipTests -x test}":                                       "build",
		"{run: mvn test-compile}":                                                          "build",
		"{run: './gradlew -p e2e :test-utils:build -x test'}":                              "build",
		"{run: go vet}, {run: ./gradlew build -DskipTests}":                                "test",
		"{run: mvn checkstyle:check -DskipTests}":                                          "lint",
		"{run: ./gradlew build -x test}":                                                   "build",
	} {
		if got := only(t, tree(oneJob("", checkout+steps)), Options{}).Purpose; string(got) != want {
			t.Errorf("%s: %s, want %s", steps, got, want)
		}
	}
}
