package action

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem/golang"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/internal/testkit/imagetest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
)

// tinySource is the Action, with a command that only says that it was built.
func tinySource(t *testing.T) *gittest.Repo {
	source := gittest.New(t)
	for _, name := range []string{
		"action.yml", "cached/action.yml", "scripts/action/cache.sh", "scripts/action/common.sh", "scripts/action/run.sh",
	} {
		data, err := os.ReadFile(filepath.Join(projectRoot(t), name))
		must(t, err)
		source.Write(with{name: string(data)})
	}
	source.Write(with{
		"go.mod":                    "module example.invalid/tiny\n\ngo 1.21\n",
		"cmd/repair-verify/main.go": "package main\n\nfunc main() { println(\"built from source\") }\n",
	})
	return source
}

func runScript(t *testing.T, name string, env with) step {
	return runScriptOf(t, tinySource(t), name, env)
}

func runScriptOf(t *testing.T, source *gittest.Repo, name string, env with) step {
	env = maps.Clone(env)
	env["RUNNER_TEMP"], env["GITHUB_OUTPUT"] = t.TempDir(), filepath.Join(t.TempDir(), "output")
	command := exec.CommandContext(t.Context(), "bash", filepath.Join(source.Dir, "scripts/action", name))
	command.Env = environ(env)
	out, _ := command.CombinedOutput()
	return step{
		TB: t, status: command.ProcessState.ExitCode(), log: string(out), outputs: readOutputs(env["GITHUB_OUTPUT"]),
	}
}

func TestReleaseBinary(t *testing.T) {
	t.Parallel()
	const binary = "#!/bin/sh\necho \"downloaded, for $1\"\nexit 4\n"
	asset := "repair-verify-linux-" + runtime.GOARCH
	files := with{
		"v1.0.0/" + asset:      binary,
		"v1.0.0/checksums.txt": fmt.Sprintf("00  %s.sbom\n%x  %[1]s\n", asset, sha256.Sum256([]byte(binary))),
		"v1.0.1/" + asset:      binary, "v1.0.1/checksums.txt": fmt.Sprintf("%x  %s\n", sha256.Sum256(nil), asset),
		"v1.0.2/" + asset: binary, "v1.0.2/checksums.txt": "",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, found := files[strings.TrimPrefix(r.URL.Path, "/maker/tool/releases/download/")]; found {
			fmt.Fprint(w, text)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	at := func(ref string) step {
		return runScript(t, "run.sh",
			with{"REPAIR_VERIFY_REF": ref, "REPAIR_VERIFY_REPOSITORY": "maker/tool", "GITHUB_SERVER_URL": server.URL})
	}
	contains(t, at("v1.0.0").want(4, "").log, "downloaded, for action")
	contains(t, at("v1.0.1").want(5, "error").log, "does not match checksums.txt")
	contains(t, at("v1.0.2").want(5, "error").log, "does not match checksums.txt")
	contains(t, at("v1.0.3").want(0, "").log, "built from source\n")
}

// pathWith makes a PATH that holds the script's small tools and these, and no Go.
func pathWith(t *testing.T, more ...string) string {
	dir := t.TempDir()
	for _, tool := range append(more, "dirname", "mktemp", "uname", "sort", "awk", "tar", "chmod", "find", "sha256sum",
		"cp", "mv", "mkdir") {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(dir, tool)))
	}
	return dir
}

func TestBuildFromSource(t *testing.T) {
	t.Parallel()
	jobsOwn := with{"GOFLAGS": "-mod=vendor -race", "GOOS": "windows", "GOWORK": "/missing/go.work", "GOROOT": "/missing"}
	contains(t, runScript(t, "run.sh", jobsOwn).want(0, "").log, "built from source")

	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	cache := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(cache, "go/1.26.0"), 0o755))
	must(t, os.Symlink(strings.TrimSpace(string(root)), filepath.Join(cache, "go/1.26.0/x64")))
	contains(t, runScript(t, "run.sh", with{"PATH": pathWith(t), "RUNNER_TOOL_CACHE": cache}).
		want(0, "").log, "built from source")

	contains(t, runScript(t, "run.sh", with{"PATH": pathWith(t)}).want(5, "error").log, "actions/setup-go")
}

func TestABuildIsKeptForItsSourceAlone(t *testing.T) {
	t.Parallel()
	source, cache := tinySource(t), t.TempDir()
	withoutGo := with{"PATH": pathWith(t), "RUNNER_TOOL_CACHE": cache}
	runScriptOf(t, source, "run.sh", with{"RUNNER_TOOL_CACHE": cache}).want(0, "")
	contains(t, runScriptOf(t, source, "run.sh", withoutGo).want(0, "").log, "an earlier job kept", "built from source")
	runScriptOf(t, source, "run.sh", with{"PATH": pathWith(t), "RUNNER_TOOL_CACHE": cache, "INPUT_CACHE": "false"}).
		want(5, "error")
	source.Write(with{"new.go": ""})
	runScriptOf(t, source, "run.sh", withoutGo).want(5, "error")
}

// With no Go on its PATH, the script fails if it goes on to build.
func TestTheScriptSkipsOnlyWhatTheBinaryWould(t *testing.T) {
	w := newWorld(t)
	source, path := tinySource(t), pathWith(t, "jq", "curl")
	script := func(e event, inputs ...with) step {
		env := w.environment(e, inputs...)
		env["PATH"] = path
		return runScriptOf(t, source, "run.sh", env)
	}
	edited, onIssue := w.says("reviewer", "/repair-verify"), w.says("reviewer", "/repair-verify")
	overtaken, closed := w.workflowRun(), w.pullRequest()
	edited.payload["action"], onIssue.payload["issue"], closed.payload["action"] = "edited", object{}, "closed"
	w.pull.HeadBranch = "fix&more#1"
	w.push(with{"more": "x"})
	for _, e := range []event{
		edited, onIssue, overtaken, closed, w.says("stranger", "/repair-verify"), w.says("reviewer", "Thanks!"),
		{"push", object{"deleted": true}},
	} {
		equal(t, "summary", script(e).want(0, "skipped").outputs["summary"], w.run(e).outputs["summary"])
	}
	queued := event{"workflow_run", object{"workflow_run": object{
		"event": "merge_group", "head_sha": w.red, "head_branch": "gh-readonly-queue/main/pr-7-" + w.red,
		"head_repository": object{"full_name": githubtest.Repository},
	}}}
	for _, e := range []event{
		w.pullRequest(), w.workflowRun(), w.mergeGroup(), queued, w.says("keeper", " /repair-verify approve 1234567"),
		{"push", object{"deleted": false}}, {"workflow_dispatch", object{}},
	} {
		script(e).want(5, "error")
	}
	script(overtaken, with{"head": "HEAD"}).want(5, "error")
	w.github.Inject(githubtest.Fault{Status: http.StatusBadGateway})
	script(overtaken).want(5, "error")
	script(w.says("stranger", "/repair-verify")).want(5, "error")
}

func TestBuildInAContainer(t *testing.T) {
	t.Parallel()
	image := imagetest.Local(t, sandboxtest.Engine(t), golang.Toolchain, false)
	s := runScript(t, "run.sh", with{"PATH": pathWith(t, "docker"), "REPAIR_VERIFY_BUILD_IMAGE": image})
	contains(t, s.want(0, "").log, "built from source")
}

func TestCacheIsTrustedOnlyOnTheDefaultBranch(t *testing.T) {
	t.Parallel()
	for run, want := range map[[3]string]string{
		{"workflow_run", "refs/heads/main", "true"}:         "true",
		{"push", "refs/heads/main", "true"}:                 "true",
		{"push", "refs/heads/main", "false"}:                "false",
		{"push", "refs/heads/fix", "true"}:                  "false",
		{"push", "refs/tags/main", "true"}:                  "false",
		{"pull_request", "refs/pull/7/merge", "true"}:       "false",
		{"pull_request", "refs/heads/main", "true"}:         "false",
		{"merge_group", "refs/heads/queue/main/pr", "true"}: "false",
	} {
		s := runScript(t, "cache.sh", with{
			"GITHUB_EVENT_NAME": run[0], "GITHUB_REF": run[1], "INPUT_CACHE": run[2], "DEFAULT_BRANCH": "main",
			"INPUT_MODE": "verify", "INPUT_KEY": "", "INPUT_CHECK": "", "REPAIR_VERIFY_REF": "",
			"REPAIR_VERIFY_REPOSITORY": "", "GITHUB_SERVER_URL": "https://github.com", "RUNNER_TOOL_CACHE": "/tools",
		})
		equal(t, fmt.Sprint(run), s.want(0, "").outputs["trusted"], want)
		equal(t, fmt.Sprint(run, "restores a build"), fmt.Sprint(s.outputs["build"] != ""), want)
		equal(t, fmt.Sprint(run, "saves"), s.outputs["writable"] == "true", want == "true" && run[0] == "push")
	}
}
