package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

const fetchingJob = `on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: test "$(npm view tool version)" = 1.0.0
      - run: sh prepare.sh; node --test
`

// The repair asks the registry for a package of its own, and then overwrites all that the warm-up kept.
const meddling = `npm view unreviewed version || echo "no answer for the repair"
find "$HOME/.mirror" "$HOME/.npm" -type f -exec sh -c 'echo spoiled > "$1"' sh {} \;
grep -rq spoiled "$HOME/.mirror" && echo "its own copy is spoiled"
`

func TestOnlyReviewedCodeMeetsTheRegistryOrFillsTheWarmUp(t *testing.T) {
	t.Parallel()
	var asked sync.Map
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		asked.Store(name, true)
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0"}}}`, name)
	}))
	defer registry.Close()
	p := newProject(t, nodeFiles, map[string]string{".github/workflows/ci.yml": fetchingJob, "prepare.sh": ""})
	p.env = []string{"npm_config_registry=" + registry.URL}

	p.Write(map[string]string{"../meddling": meddling})
	p.repair(fixNode + "; cp ../meddling prepare.sh")
	r := p.verify("--trusted", "red")
	log, err := os.ReadFile(filepath.Join(r.OutputDir, r.run(report.RunRepair).Log))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(log), "no answer for the repair", "its own copy is spoiled")
	_, tool := asked.LoadAndDelete("tool")
	if _, unreviewed := asked.Load("unreviewed"); !tool || unreviewed {
		t.Errorf("the registry was asked for the job's tool: %t, and for the repair's package: %t", tool, unreviewed)
	}

	p.repair(fixNode)
	p.verify("--trusted", "red").expect(report.CodeRepaired).says("fetched the job's tools: remembered")
	if _, again := asked.Load("tool"); again {
		t.Error("the second verification did not use what the warm-up kept")
	}
}

func TestTheWarmUpTakesNoStepFromABranch(t *testing.T) {
	t.Parallel()
	const workflow, job = ".github/workflows/ci.yml", "on: push\njobs: {unit: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, %s{run: node --test}]}}"
	p := newProject(t, nodeFiles, map[string]string{workflow: fmt.Sprintf(job, "")})
	p.Git("checkout", "-q", "--detach")
	p.Write(map[string]string{workflow: fmt.Sprintf(job, "{run: echo unreviewed}, ")})
	p.Git("tag", "-f", "red", p.Commit("on a branch"))
	p.repair(fixNode)
	r := p.verify()
	log, err := os.ReadFile(filepath.Join(r.OutputDir, "unit", "warm-up.log"))
	if err != nil || !strings.Contains(string(log), "rounds up") || strings.Contains(string(log), "unreviewed") {
		t.Errorf("%v\n%s", err, log)
	}
}

// compilingJob leaves its commit's name among what Go compiled, and shows the names that are there.
const compilingJob = `on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cache=$(go env GOCACHE); mkdir -p $cache/names; touch $cache/names/$(cat name); echo "has" $(ls $cache/names).
      - run: test -f fixed
`

func TestAWarmUpStartsFromThatOfAnAncestorAndNoOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".github/workflows/ci.yml": compilingJob, "name": "first"})
	p.ownCache()
	first := p.Git("rev-parse", "red")
	warmUp := func(parent, name, want string) string {
		t.Helper()
		p.Git("checkout", "-q", "--detach", strings.TrimSpace(parent))
		p.Write(map[string]string{"name": name})
		reviewed := p.Commit(name)
		p.Git("tag", "-f", "red", reviewed)
		p.repair("touch fixed; echo repair > name")
		r := p.verify("--trusted", "red")
		log, err := os.ReadFile(filepath.Join(r.OutputDir, "unit", "warm-up.log"))
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(log), want)
		return reviewed
	}
	a := warmUp(first, "a", "has a.")
	warmUp(first, "aside", "has aside.")
	warmUp(a, "b", "has a b.")
}
