package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Check is a check run.
type Check struct {
	ID         int64  `json:"-"`
	Suite      int64  `json:"-"`
	App        string `json:"-"`
	Name       string `json:"name"`
	Commit     string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	Output     Output `json:"output"`
	// These describe a job of a workflow.
	FailedStep, Log string    `json:"-"`
	Started         time.Time `json:"-"`
}

// Output is what a check run shows.
type Output struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Text        string       `json:"text"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// Annotation marks a line.
type Annotation struct {
	Path    string `json:"path"`
	Line    int    `json:"start_line"`
	Level   string `json:"annotation_level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// Status is a commit status, as CI outside Actions sets them.
type Status struct {
	Commit      string `json:"-"`
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
}

// Run is a workflow run, whose jobs are the check runs of the same Suite. With no Conclusion it is running.
type Run struct {
	Suite                                 int64
	Commit, Name, Path, Event, Conclusion string
	// Fork is the repository that holds Branch, if it is not ours.
	Branch, Fork string
	Created      time.Time
	Attempt      int
}

func (c Check) json(server string) object {
	c.Output.Annotations = nil
	return object{
		"id": c.ID, "name": c.Name, "head_sha": c.Commit, "external_id": c.ExternalID, "output": c.Output,
		"status": cmp.Or(c.Status, "completed"), "conclusion": c.Conclusion, "started_at": c.Started,
		"app": object{"slug": cmp.Or(c.App, "github-actions")}, "check_suite": object{"id": c.Suite},
		"html_url": fmt.Sprintf("%s/%s/actions/runs/%d/job/%d", server, Repository, c.Suite, c.ID),
	}
}

func (c Check) flaw() string {
	conclusions := []string{"success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"}
	switch output := c.Output; {
	case c.Name == "" || output.Title == "" || output.Summary == "":
		return "name, title and summary are required"
	case (c.Status == "completed") != slices.Contains(conclusions, c.Conclusion):
		return "a completed check run, and no other, has a conclusion"
	case len(output.Summary) > 65535 || len(output.Text) > 65535:
		return "summary and text hold at most 65535 bytes"
	case len(output.Annotations) > 50:
		return "a request holds at most 50 annotations"
	}
	for _, a := range c.Output.Annotations {
		if a.Path == "" || a.Line < 1 || a.Message == "" || len(a.Message) > 64<<10 || len(a.Title) > 255 ||
			!slices.Contains([]string{"failure", "warning", "notice"}, a.Level) {
			return "an annotation is invalid"
		}
	}
	return ""
}

func (s *Server) writeCheck(_ http.Header, r *http.Request) (int, any) {
	app, isApp := strings.CutSuffix(s.state.Login, "[bot]")
	if !isApp {
		return http.StatusForbidden, problem("You must authenticate via a GitHub App.")
	}
	check := Check{ID: s.nextID(), App: app}
	index := slices.IndexFunc(s.state.Checks, func(c Check) bool { return hasID(r, "id", c.ID) && c.App == app })
	if index >= 0 {
		check = s.state.Checks[index]
	} else if r.Method == http.MethodPatch {
		return notFound()
	}
	earlier := check.Output.Annotations
	check.Output.Annotations = nil
	if err := json.NewDecoder(r.Body).Decode(&check); err != nil {
		return invalid("%v", err)
	}
	if flaw := check.flaw(); flaw != "" {
		return invalid("%s", flaw)
	}
	check.Output.Annotations = slices.Concat(earlier, check.Output.Annotations)
	if index >= 0 {
		s.state.Checks[index] = check
		return http.StatusOK, check.json(s.URL)
	}
	if s.resolve(check.Commit) != check.Commit {
		return invalid("No commit found for SHA: %s", check.Commit)
	}
	s.state.Checks = append(s.state.Checks, check)
	return http.StatusCreated, check.json(s.URL)
}

func (s *Server) listChecks(header http.Header, r *http.Request) (int, any) {
	var items []object
	query, listed := r.URL.Query(), map[string]bool{}
	for _, check := range slices.Backward(s.state.Checks) {
		key := fmt.Sprint(check.Suite, check.Name)
		if check.Commit == r.PathValue("commit") && cmp.Or(query.Get("check_name"), check.Name) == check.Name &&
			(!listed[key] || query.Get("filter") == "all") {
			listed[key] = true
			items = append(items, check.json(s.URL))
		}
	}
	return http.StatusOK, object{"total_count": len(items), "check_runs": page(header, r, items)}
}

func (s *Server) listStatuses(header http.Header, r *http.Request) (int, any) {
	var items []object
	listed := map[string]bool{}
	for _, status := range slices.Backward(s.state.Statuses) {
		if status.Commit == r.PathValue("commit") && !listed[status.Context] {
			listed[status.Context] = true
			items = append(items, object{
				"context": status.Context, "state": status.State, "target_url": "https://ci.invalid/" + status.Commit,
			})
		}
	}
	return http.StatusOK, object{"total_count": len(items), "statuses": page(header, r, items)}
}

func (s *Server) writeStatus(_ http.Header, r *http.Request) (int, any) {
	status := Status{Commit: r.PathValue("commit")}
	switch err := json.NewDecoder(r.Body).Decode(&status); {
	case err != nil || !slices.Contains([]string{"pending", "success", "failure", "error"}, status.State):
		return invalid("the state is not valid")
	case utf8.RuneCountInString(status.Description) > 140:
		return invalid("Description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.Description, func(r rune) bool { return utf8.RuneLen(r) > 3 }):
		return invalid("Description doesn't accept 4-byte Unicode")
	case s.resolve(status.Commit) != status.Commit:
		return invalid("No commit found for SHA: %s", status.Commit)
	}
	s.state.Statuses = append(s.state.Statuses, status)
	return http.StatusCreated, status
}

func (s *Server) listRuns(header http.Header, r *http.Request) (int, any) {
	var items []object
	fits := func(filter, value string) bool { return cmp.Or(r.FormValue(filter), value) == value }
	since, _ := time.Parse(">="+time.RFC3339, r.FormValue("created"))
	for _, run := range slices.Backward(s.state.Runs) {
		if fits("head_sha", run.Commit) && fits("branch", run.Branch) && fits("event", run.Event) &&
			!run.Created.Before(since) && slices.Contains([]string{"", path.Base(run.Path)}, r.PathValue("file")) {
			items = append(items, object{
				"id": run.Suite, "check_suite_id": run.Suite, "head_sha": run.Commit, "name": run.Name, "path": run.Path,
				"event": run.Event, "conclusion": run.Conclusion, "run_attempt": run.Attempt,
				"head_repository": object{"full_name": cmp.Or(run.Fork, Repository)},
				"html_url":        fmt.Sprintf("%s/%s/actions/runs/%d", s.URL, Repository, run.Suite),
			})
		}
	}
	return http.StatusOK, object{"total_count": len(items), "workflow_runs": page(header, r, items)}
}

func (s *Server) job(r *http.Request) (Check, bool) {
	i := slices.IndexFunc(s.state.Checks, func(c Check) bool { return hasID(r, "id", c.ID) })
	if i < 0 {
		return Check{}, false
	}
	return s.state.Checks[i], true
}

func (s *Server) getJob(_ http.Header, r *http.Request) (int, any) {
	job, found := s.job(r)
	if !found {
		return notFound()
	}
	steps := []object{{"name": "Set up job", "conclusion": "success"}}
	if job.FailedStep != "" {
		steps = append(steps, object{"name": job.FailedStep, "conclusion": "failure"})
	}
	return http.StatusOK, object{"id": job.ID, "name": job.Name, "steps": steps}
}

// getLog redirects to the text, as GitHub does.
func (s *Server) getLog(header http.Header, r *http.Request) (int, any) {
	header.Set("Location", s.URL+"/logs/"+r.PathValue("id"))
	return http.StatusFound, nil
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job, _ := s.job(r)
	w.Header().Set("Content-Type", "text/plain")
	for line := range strings.Lines(job.Log) {
		fmt.Fprint(w, "2026-01-02T03:04:05.6789012Z ", line)
	}
}

func (s *Server) getFile(_ http.Header, r *http.Request) (int, any) {
	text, found := s.state.Files[path.Join(r.PathValue("owner"), r.PathValue("name"), r.PathValue("path"))+"@"+r.FormValue("ref")]
	if !found {
		return notFound()
	}
	return http.StatusOK, object{"type": "file", "encoding": "base64", "content": []byte(text)}
}
