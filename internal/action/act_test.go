package action

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
)

// act runs a job's steps on this machine, offline. Folders gives the folder of each action that they use.
func (w *world) act(e event, folders with, steps string) (log string, err error) {
	checkout, dir := w.checkOutShallow(), w.TempDir()
	workflow := filepath.Join(dir, "verify.yml")
	must(w.TB, os.WriteFile(workflow,
		[]byte("on: "+e.name+"\njobs:\n  judge:\n    runs-on: ubuntu-latest\n    steps:"+steps+"\n"), 0o600))
	act := exec.CommandContext(w.Context(), "act", e.name, "--workflows", workflow, "--eventpath",
		w.environment(e)["GITHUB_EVENT_PATH"],
		"-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server",
		"--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--secret", "GITHUB_TOKEN="+githubtest.Token, "--env", "GITHUB_REPOSITORY="+githubtest.Repository,
		"--env", "GITHUB_API_URL="+w.github.APIURL, "--env", "GITHUB_SERVER_URL="+w.github.URL)
	for name, folder := range folders {
		act.Args = append(act.Args, "--local-repository", name+"="+folder)
	}
	// act gets its own settings and files, while Go keeps the user's warm cache.
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOENV").Output()
	must(w.TB, err)
	goPaths := strings.Split(string(goEnv), "\n")
	act.Dir = checkout.Dir
	act.Env = environ(with{
		"ACT_DISABLE_VERSION_CHECK": "1", "XDG_CACHE_HOME": dir, "XDG_CONFIG_HOME": dir, "GOCACHE": goPaths[0],
		"GOENV": goPaths[1],
	})
	out, err := act.CombinedOutput()
	return string(out), err
}

// The job has no engine, so it cannot have started a container.
func TestTheRealActionAsARequiredCheck(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w, tools := newGreenWorld(t), t.TempDir()
	w.permit("statuses", "write")
	run := func(e event, output, status string) string {
		log, err := w.act(e, with{"repair-verify/repair-verify@main": projectRoot(t)}, fmt.Sprintf(`
      - uses: actions/checkout@v7
      - id: it
        uses: repair-verify/repair-verify@main
        with: {fail-on: error}
        env: {DOCKER_HOST: "unix://%s/no-engine.sock", RUNNER_TOOL_CACHE: %[1]s}
      - run: echo "The output is ${{ steps.it.outputs.verdict }}/${{ steps.it.outputs.approved-by }}."`, tools))
		if err != nil {
			t.Fatalf("act, which must be on PATH: %v\n%s", err, log)
		}
		contains(t, log, "The output is "+output+".")
		w.wantCheck(w.pull.Head, status)
		last := w.github.Statuses()[len(w.github.Statuses())-1]
		equal(t, "status", last.Commit+" "+last.Context+" "+last.State, w.pull.Head+" repair-verify/verdict "+status)
		return log
	}
	run(w.workflowRun(), "skipped/", "success")
	equal(t, "comments", len(w.github.Comments()), 0)

	w.pushGreen(with{ciPath: "on: push\n"})
	contains(t, run(w.workflowRun(), "rejected/", "failure"), "an earlier job kept")
	contains(t, w.onlyComment(), "/repair-verify approve "+w.pull.Head, "**Not checked**")
	run(w.says("keeper", "/repair-verify approve "+w.pull.Head), "rejected/keeper", "success")
}

// cacheStandIn gives actions/cache a folder to keep files in, under the name by which cached/action.yml uses it.
func cacheStandIn(t *testing.T) (name, folder string) {
	cache, store := gittest.New(t), t.TempDir()
	for part, script := range (with{
		"restore": `if cp "$KEPT" "$FILE" 2>/dev/null; then echo cache-hit=true >>"$GITHUB_OUTPUT"; fi`,
		"save":    `if test -f "$FILE"; then cp "$FILE" "$KEPT"; fi`,
	}) {
		cache.Write(with{part + "/action.yml": fmt.Sprintf(`inputs: {path: {}, key: {}, restore-keys: {}}
outputs: {cache-hit: {value: "${{ steps.it.outputs.cache-hit }}"}}
runs:
  using: composite
  steps:
    - id: it
      shell: bash
      env: {FILE: "${{ inputs.path }}", KEPT: "%s/${{ inputs.key }}"}
      run: mkdir -p "${FILE%%/*}"; %s; echo "Did %s ${FILE##*/}."
`, store, script, part)})
	}
	_, pin, _ := strings.Cut(readYAML[metadata](t, "../../cached/action.yml").Runs.Steps[1].Uses, "@")
	return "actions/cache@" + pin, cache.Dir
}

func TestCachedActionKeepsItsBuildAndSavesAfterAFailedRepair(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	w, ours := newWorld(t), tinySource(t)
	ours.Write(with{"cmd/repair-verify/main.go": `package main

import ("os"; "path")

func main() {
	os.WriteFile(os.Getenv("GITHUB_OUTPUT"), []byte("base=abc\nverdict=failed\n"), 0o600)
	println("Did run in", path.Base(os.Getenv("INPUT_CACHE_DIR")), "within", os.Getenv("INPUT_CACHE_SIZE"))
	os.Exit(1)
}`})
	name, folder := cacheStandIn(t)
	run := func(payload object) (string, error) {
		payload["ref"] = "refs/heads/main"
		return w.act(event{"push", payload}, with{"repair-verify/repair-verify@main": ours.Dir, name: folder},
			"\n      - {id: it, uses: repair-verify/repair-verify/cached@main}"+
				"\n      - run: echo The output is ${{ steps.it.outputs.verdict }}.")
	}
	for _, kept := range []bool{false, true} {
		log, err := run(object{})
		equal(t, "the job failed", err != nil, true)
		contains(t, log, "Did restore repair-verify-cache.", "Did run in repair-verify-cache within 2GiB",
			"Did save repair-verify-cache.")
		equal(t, "the build was kept", strings.Contains(log, "an earlier job kept"), kept)
		equal(t, "the build is saved", strings.Count(log, "| Did save") == 2, !kept)
	}
	log, err := run(object{"deleted": true})
	must(t, err)
	contains(t, log, "The output is skipped.")
	equal(t, "an idle run did something", strings.Contains(log, "| Did "), false)
}
