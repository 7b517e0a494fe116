package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// Job is one finished piece of CI on a commit: a check run, a commit status, or
// a workflow run whose jobs cannot be listed.
type Job struct {
	Name, URL string
	Failed    bool
	// ID is set for a job of a workflow, and Workflow is then the path of its file, if that is known.
	ID       int64
	Workflow string
	Started  time.Time
}

// State is where a piece of CI stands.
type State int

// The states. The zero one is for what says nothing of the commit, as a skipped job does.
const (
	Passed State = iota + 1
	Failed
	Running
	Cancelled
)

// Result is a job, a commit status or a whole workflow run, finished or not.
type Result struct {
	Name  string
	State State
	// Workflow is set for a whole run, to the path of its file.
	Workflow string
}

// Workflow identifies the running workflow, whose jobs are not CI.
type Workflow struct {
	Name, Path, Job string
}

// History reads commits' CI results, once each, leaving out each source that
// the token may not read. It is not safe for concurrent use.
type History struct {
	client *Client
	own    Workflow
	known  map[string]record
	// Each is set once its source has been denied.
	noChecks, noStatuses, noRuns bool
}

// record is one commit's CI.
type record struct {
	jobs    []Job
	results []Result
}

// History starts a reading of CI results.
func (c *Client) History(own Workflow) *History {
	return &History{client: c, own: own, known: map[string]record{}}
}

// Denied reports whether the token may read no source at all.
func (h *History) Denied() bool { return h.noChecks && h.noStatuses && h.noRuns }

// Partial reports whether some source has been left out.
func (h *History) Partial() bool { return h.noChecks || h.noStatuses || h.noRuns }

// workflowRun adds the field that the library's type lacks.
type workflowRun struct {
	gh.WorkflowRun
	Path string `json:"path"`
}

// runListing has the newest first.
type runListing struct {
	Runs []workflowRun `json:"workflow_runs"`
}

// Jobs lists the jobs that passed or failed on commit, ours aside.
func (h *History) Jobs(ctx context.Context, commit string) ([]Job, error) {
	found, err := h.read(ctx, commit)
	return found.jobs, err
}

// Results lists all that CI says of commit. A job that its workflow allows to fail says nothing.
func (h *History) Results(ctx context.Context, commit string) ([]Result, error) {
	found, err := h.read(ctx, commit)
	return found.results, err
}

// Heads lists the commits that a pull request's workflows have run on, those that a forced push removed included.
func (h *History) Heads(ctx context.Context, pull PullRequest) ([]string, error) {
	query := url.Values{"branch": {pull.HeadBranch}, "created": {">=" + pull.Opened.UTC().Format(time.RFC3339)}}
	if pull.Fork {
		query.Set("event", "pull_request") // or a fork's main would bring every run on ours
	}
	runs, err := unlessDenied(&h.noRuns, func() ([]workflowRun, error) { return h.client.workflowRuns(ctx, query) })
	var heads []string
	for _, run := range runs {
		if h.isCIRun(run) && strings.EqualFold(run.GetHeadRepository().GetFullName(), pull.HeadRepository) {
			heads = append(heads, run.GetHeadSHA())
		}
	}
	return heads, err
}

// FailedLast reports whether a workflow failed when a push to branch last ran it to the end, after since.
func (h *History) FailedLast(ctx context.Context, workflow, branch string, since time.Time) (bool, error) {
	query := url.Values{"branch": {branch}, "event": {"push"}, "created": {">=" + since.UTC().Format(time.RFC3339)}}
	found, err := read(ctx, h.client, func() (runListing, *gh.Response, error) {
		return get[runListing](ctx, h.client,
			"actions/workflows/"+url.PathEscape(path.Base(workflow))+"/runs?"+query.Encode())
	})
	if errors.Is(err, ErrDenied) {
		return false, nil // The token has read other runs, so the workflow is new.
	}
	for _, run := range found.Runs {
		if state := stateOf(run.GetConclusion()); state == Passed || state == Failed {
			return state == Failed, nil
		}
	}
	return false, err
}

func (h *History) read(ctx context.Context, commit string) (record, error) {
	found, known := h.known[commit]
	if known {
		return found, nil
	}
	c := h.client
	checks, err := unlessDenied(&h.noChecks, func() ([]*gh.CheckRun, error) {
		return c.checkRuns(ctx, commit, gh.ListCheckRunsOptions{})
	})
	if err != nil {
		return found, err
	}
	statuses, err := unlessDenied(&h.noStatuses, func() ([]*gh.RepoStatus, error) { return c.statuses(ctx, commit) })
	if err != nil {
		return found, err
	}
	runs, err := unlessDenied(&h.noRuns, func() ([]workflowRun, error) {
		return c.workflowRuns(ctx, url.Values{"head_sha": {commit}})
	})
	if err != nil {
		return found, err
	}

	for _, check := range checks {
		h.addCheck(&found, check, runs)
	}
	for _, status := range statuses {
		found.addJob(Job{Name: status.GetContext(), URL: status.GetTargetURL()}, stateOf(status.GetState()))
		found.addResult(Result{Name: status.GetContext(), State: stateOf(status.GetState())})
	}
	for _, run := range runs {
		if !h.isCIRun(run) {
			continue
		}
		job := Job{Name: run.GetName(), URL: run.GetHTMLURL(), Started: run.GetRunStartedAt().Time}
		state := stateOf(run.GetConclusion())
		if state == Cancelled && run.GetRunAttempt() > 1 {
			state = Running // A rerun hides how the first attempt ended, and this one never answered for it.
		}
		if found.addResult(Result{job.Name, state, run.file()}); len(checks) == 0 {
			found.addJob(job, state)
		}
	}
	h.known[commit] = found
	return found, nil
}

func (h *History) addCheck(found *record, check *gh.CheckRun, runs []workflowRun) {
	job := Job{Name: check.GetName(), URL: check.GetHTMLURL(), Started: check.GetStartedAt().Time}
	if jobPage.MatchString(job.URL) {
		job.ID = check.GetID()
	}
	i := slices.IndexFunc(runs, func(run workflowRun) bool {
		return run.GetCheckSuiteID() != 0 && run.GetCheckSuiteID() == check.GetCheckSuite().GetID()
	})
	// Without the workflow run, only the job's name tells. A matrix adds " (values)".
	name, _, _ := strings.Cut(job.Name, " (")
	isCI, state := name != h.own.Job, stateOf(check.GetConclusion())
	if i >= 0 {
		job.Workflow, isCI = runs[i].file(), h.isCIRun(runs[i])
	}
	if isCI {
		found.addJob(job, state)
	}
	// The tests may share our workflow. Such a job proves nothing green, since it may as well be one of ours.
	isSibling := i >= 0 && runs[i].testsItsCommit() && name != h.own.Job && (state == Failed || state == Running)
	mayFail := i >= 0 && runs[i].GetConclusion() == "success"
	if (isCI || isSibling) && (state != Failed || !mayFail) {
		found.addResult(Result{Name: job.Name, State: state})
	}
}

func (r *record) addJob(job Job, state State) {
	if job.Failed = state == Failed; (job.Failed || state == Passed) && !hasOurName(job.Name) {
		r.jobs = append(r.jobs, job)
	}
}

func (r *record) addResult(result Result) {
	if result.State != 0 && !hasOurName(result.Name) {
		r.results = append(r.results, result)
	}
}

func hasOurName(name string) bool { return strings.HasPrefix(strings.ToLower(name), "repair-verify") }

// stateOf reads a conclusion, which is empty until the end, or a commit status's state.
func stateOf(conclusion string) State {
	switch conclusion {
	case "success":
		return Passed
	case "failure", "timed_out", "error", "startup_failure":
		return Failed
	case "", "pending":
		return Running
	case "cancelled":
		return Cancelled
	}
	return 0
}

func (r workflowRun) file() string {
	file, _, _ := strings.Cut(r.Path, "@")
	return file
}

func (h *History) isCIRun(run workflowRun) bool {
	own := run.GetName() == h.own.Name
	if file := run.file(); file != "" && h.own.Path != "" {
		own = file == h.own.Path
	}
	return !own && run.testsItsCommit()
}

func (r workflowRun) testsItsCommit() bool {
	// These run the default branch's workflow and test no commit, but are listed under one.
	indirect := []string{"workflow_run", "pull_request_target", "issue_comment", "issues", "dynamic"}
	return !slices.Contains(indirect, r.GetEvent())
}

func unlessDenied[T any](denied *bool, list func() ([]T, error)) ([]T, error) {
	if *denied {
		return nil, nil
	}
	items, err := list()
	if *denied = errors.Is(err, ErrDenied); *denied {
		return nil, nil
	}
	return items, err
}

func (c *Client) statuses(ctx context.Context, commit string) ([]*gh.RepoStatus, error) {
	return readAll(ctx, c, func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		return cmp.Or(combined, &gh.CombinedStatus{}).Statuses, response, err
	})
}

func (c *Client) workflowRuns(ctx context.Context, query url.Values) ([]workflowRun, error) {
	return readAll(ctx, c, func(page gh.ListOptions) ([]workflowRun, *gh.Response, error) {
		found, response, err := get[runListing](ctx, c,
			fmt.Sprintf("actions/runs?%s&per_page=%d&page=%d", query.Encode(), page.PerPage, max(page.Page, 1)))
		return found.Runs, response, err
	})
}
