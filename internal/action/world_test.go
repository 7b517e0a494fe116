package action

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/githubtest"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/verify"
)

type (
	object   = map[string]any
	with     = map[string]string
	verifier = func(context.Context, verify.Options) ([]*report.Report, error)
)

const (
	pullNumber = 7
	sumTest    = "const test = require('node:test');\nconst assert = require('node:assert');\n" +
		"test('adds', () => { assert.strictEqual(require('./sum')(2, 3), 5); });\n"
)

// world is a repository whose main branch is red, and a pull request from the branch fix.
type world struct {
	testing.TB
	origin *gittest.Repo
	github *githubtest.Server
	red    string
	pull   githubtest.Pull
	// workspace is the job's checkout.
	workspace string
	verify    verifier
	runID     string
}

func newWorld(t testing.TB, files ...with) *world {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	w := &world{TB: t, origin: gittest.New(t), verify: giving(report.CodeRepaired), runID: "500"}
	w.origin.Write(with{
		"package.json": `{"name":"sum","scripts":{"test":"node --test"}}`,
		"sum.js":       "module.exports = (a, b) => a - b;\n", "sum.test.js": sumTest,
	})
	for _, more := range files {
		w.origin.Write(more)
	}
	w.red = w.origin.Commit("red")
	w.origin.Git("checkout", "--quiet", "-b", "fix")
	w.github, w.workspace = githubtest.New(t, w.origin.Dir), w.origin.Dir
	w.github.Edit(func(s *githubtest.State) {
		s.Access = with{"agent": "write", "reviewer": "write", "helper": "write", "keeper": "maintain", "boss": "admin"}
	})
	w.pull = githubtest.Pull{Number: pullNumber, Author: "agent", HeadBranch: "fix", Base: w.red, BaseBranch: "main"}
	w.push(with{"sum.js": "module.exports = (a, b) => a + b;\n"})
	return w
}

// push adds a commit to the pull request.
func (w *world) push(files with) string {
	w.origin.Write(files)
	w.pull.Head = w.origin.Commit("attempt")
	w.pull.Commits = append(slices.Clone(w.pull.Commits), githubtest.Commit{Hash: w.pull.Head, Author: w.pull.Author})
	w.savePull()
	return w.pull.Head
}

func (w *world) savePull() {
	w.github.Edit(func(s *githubtest.State) { s.Pulls = []githubtest.Pull{w.pull} })
}

// advanceMain adds a commit to the target branch.
func (w *world) advanceMain(files with) string {
	w.origin.Git("checkout", "--quiet", "main")
	defer w.origin.Git("checkout", "--quiet", "fix")
	w.origin.Write(files)
	return w.origin.Commit("meanwhile")
}

// checkOutShallow gives the job what actions/checkout does: main alone, at depth 1, from the server.
func (w *world) checkOutShallow() *gittest.Repo {
	clone := w.origin.Clone("--depth=1", "--branch=main")
	clone.Git("remote", "set-url", "origin", w.github.URL+"/"+githubtest.Repository)
	w.workspace = clone.Dir
	return clone
}

func (w *world) permit(scope, level string) {
	w.github.Edit(func(s *githubtest.State) { s.Permissions[scope] = level })
}

// giving is a verifier that finds those reasons, whatever the commits hold.
func giving(codes ...report.Code) verifier {
	return func(_ context.Context, options verify.Options) ([]*report.Report, error) {
		r := newReport(options.Base, options.Heads[0], codes...)
		r.Trusted, r.BaseChoice, r.OutputDir = options.Trusted, options.BaseChoice, options.OutputDir
		return []*report.Report{r}, nil
	}
}

func newReport(base, head string, codes ...report.Code) *report.Report {
	r := report.New()
	r.Base, r.Head, r.Checks = base, head, []report.Check{{Name: "test"}}
	for _, code := range codes {
		r.Reasons = append(r.Reasons,
			report.Reason{Code: code, Message: "found " + string(code), Path: "sum.test.js", Line: 3})
	}
	r.Conclude()
	return r
}

type event struct {
	name    string
	payload object
}

func (w *world) pullRequest() event {
	return event{"pull_request", object{
		"action": "synchronize", "pull_request": w.pull.JSON(), "sender": object{"login": w.pull.Author},
	}}
}

func (w *world) workflowRun() event {
	return event{"workflow_run", object{"action": "completed", "workflow_run": object{
		"event": "pull_request", "head_sha": w.pull.Head, "head_branch": w.pull.HeadBranch, "pull_requests": []object{},
		"head_repository": w.pull.JSON()["head"].(object)["repo"],
	}}}
}

func (w *world) mergeGroup() event {
	return event{"merge_group", object{"merge_group": object{
		"head_sha": w.origin.Git("commit-tree", "-p", w.red, "-m", "queued", w.pull.Head+"^{tree}"), "base_sha": w.red,
		"head_ref": "refs/heads/gh-readonly-queue/main/pr-7-" + w.red, "base_ref": "refs/heads/main",
	}}}
}

func (w *world) says(author, body string) event {
	return event{"issue_comment", object{
		"action": "created", "comment": w.github.Say(pullNumber, author, body).JSON(),
		"issue": object{"number": pullNumber, "pull_request": object{}},
	}}
}

// environment is what the runner gives a step.
func (w *world) environment(e event, inputs ...with) with {
	dir := w.TempDir()
	e.payload["repository"] = object{"default_branch": "main", "full_name": githubtest.Repository}
	data, err := json.Marshal(e.payload)
	must(w.TB, err)
	env := with{
		"GITHUB_EVENT_NAME": e.name, "GITHUB_EVENT_PATH": filepath.Join(dir, "event.json"),
		"GITHUB_REPOSITORY": githubtest.Repository,
		"GITHUB_API_URL":    w.github.APIURL, "GITHUB_SERVER_URL": w.github.URL, "GITHUB_WORKSPACE": w.workspace,
		"GITHUB_SHA":    w.red,
		"GITHUB_OUTPUT": filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"),
		"RUNNER_TEMP":   dir,
		"GITHUB_RUN_ID": w.runID, "GITHUB_JOB": "judge", "GITHUB_WORKFLOW": "Verify repairs",
		"INPUT_TOKEN":         githubtest.Token,
		"GITHUB_WORKFLOW_REF": githubtest.Repository + "/.github/workflows/verify.yml@refs/heads/main",
	}
	env["GITHUB_REF"], _ = e.payload["ref"].(string)
	must(w.TB, os.WriteFile(env["GITHUB_EVENT_PATH"], data, 0o600))
	for _, more := range inputs {
		for name, value := range more {
			env[toolkit.InputVariable(name)] = value
		}
	}
	return env
}

// step is what a run left behind.
type step struct {
	testing.TB
	status       int
	log, summary string
	outputs      with
	// options is nil if the verifier did not run.
	options *verify.Options
}

func (w *world) run(e event, inputs ...with) step { return w.runUntil(w.Context(), e, inputs...) }

func (w *world) runUntil(ctx context.Context, e event, inputs ...with) step {
	env, s := w.environment(e, inputs...), step{TB: w.TB}
	var log bytes.Buffer
	called := make(chan verify.Options, 1)
	s.status = Run(ctx, Options{
		Runner: &toolkit.Runner{Env: func(name string) string { return env[name] }, Log: &log}, Backoff: time.Millisecond,
		Verify: func(ctx context.Context, options verify.Options) ([]*report.Report, error) {
			called <- options
			return w.verify(ctx, options)
		},
	})
	if len(called) > 0 {
		s.options = new(<-called)
	}
	summary, _ := os.ReadFile(env["GITHUB_STEP_SUMMARY"])
	s.log, s.summary, s.outputs = log.String(), string(summary), readOutputs(env["GITHUB_OUTPUT"])
	return s
}

// readOutputs reads the file as the runner does.
func readOutputs(path string) with {
	data, _ := os.ReadFile(path)
	outputs := with{}
	for lines := strings.Split(string(data), "\n"); len(lines) > 0; lines = lines[1:] {
		if name, delimiter, found := strings.Cut(lines[0], "<<"); found {
			end := slices.Index(lines, delimiter)
			outputs[name], lines = strings.Join(lines[1:end], "\n"), lines[end:]
		} else if name, value, found := strings.Cut(lines[0], "="); found {
			outputs[name] = value
		}
	}
	return outputs
}

func (s step) want(status int, verdict string) step {
	s.Helper()
	if s.status != status || s.outputs["verdict"] != verdict {
		s.Fatalf("got status %d and verdict %q, want %d and %q\n%s", s.status, s.outputs["verdict"], status,
			verdict, s.log)
	}
	return s
}

func (s step) report() *report.Report {
	s.Helper()
	r, err := report.Read(s.outputs["report"])
	must(s.TB, err)
	return r
}

// ourChecks leaves out the check runs that tests add as CI.
func (w *world) ourChecks() []githubtest.Check {
	return slices.DeleteFunc(w.github.Checks(), func(c githubtest.Check) bool { return c.ExternalID == "" })
}

// wantCheck checks that none of our check runs is in progress, and returns the newest.
func (w *world) wantCheck(commit, conclusion string) githubtest.Check {
	w.Helper()
	var newest githubtest.Check
	for _, newest = range w.ourChecks() {
		equal(w.TB, "check run's status", newest.Status, "completed")
	}
	equal(w.TB, "newest check run", newest.Commit+" "+newest.Conclusion, commit+" "+conclusion)
	return newest
}

// verdicts lists our comments that hold a verdict.
func (w *world) verdicts() []githubtest.Comment {
	return slices.DeleteFunc(w.github.Comments(), func(c githubtest.Comment) bool {
		return c.Author != githubtest.Bot || !strings.HasPrefix(c.Body, "<!-- repair-verify")
	})
}

func (w *world) onlyComment() string {
	w.Helper()
	if comments := w.verdicts(); len(comments) != 1 {
		w.Fatalf("got %d comments, want 1", len(comments))
	}
	return w.verdicts()[0].Body
}

func environ(env with) []string {
	list := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GITHUB_") || strings.HasPrefix(v, "RUNNER_") || strings.HasPrefix(v, "INPUT_")
	})
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
