package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Pull is an open pull request.
type Pull struct {
	Number           int
	Author           string
	Labels           []string
	Head, HeadBranch string
	Base, BaseBranch string
	// Fork is the head's repository, as owner/name, if it is not ours.
	Fork    string
	Commits []Commit
	Opened  time.Time
}

// Commit is one of a pull request's commits.
type Commit struct{ Hash, Author string }

// Comment is a comment on pull request On.
type Comment struct {
	ID           int64
	On           int
	Author, Body string
	Edited       bool
	// App is the one that wrote it under Author's name, if any.
	App string
}

// JSON is the pull request as the API and events give it.
func (p Pull) JSON() map[string]any {
	labels := []object{}
	for _, label := range p.Labels {
		labels = append(labels, object{"name": label})
	}
	return object{
		"number": p.Number, "state": "open", "user": user(p.Author), "labels": labels, "created_at": p.Opened,
		"head": object{"sha": p.Head, "ref": p.HeadBranch, "repo": object{"full_name": cmp.Or(p.Fork, Repository)}},
		"base": object{"sha": p.Base, "ref": p.BaseBranch, "repo": object{"full_name": Repository}},
	}
}

// JSON is the comment as the API and events give it.
func (c Comment) JSON() map[string]any {
	created := time.Unix(1_800_000_000, 0).UTC()
	updated := created
	if c.Edited {
		updated = created.Add(time.Minute)
	}
	var app any
	if c.App != "" {
		app = object{"slug": c.App}
	}
	return object{
		"performed_via_github_app": app,
		"id":                       c.ID, "user": user(c.Author), "body": c.Body, "created_at": created, "updated_at": updated,
		"html_url": fmt.Sprintf("https://github.invalid/%s/pull/%d#issuecomment-%d", Repository, c.On, c.ID),
	}
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

// Say adds someone's comment to a pull request.
func (s *Server) Say(on int, author, body string) Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Comments = append(s.state.Comments, Comment{ID: s.nextID(), On: on, Author: author, Body: body})
	return s.state.Comments[len(s.state.Comments)-1]
}

func (s *Server) addRoutes(mux *http.ServeMux) {
	mux.Handle("GET /user", s.guard("", s.getUser))
	mux.Handle("GET /repos/{owner}/{name}/contents/{path...}", s.guard("", s.getFile))
	for _, route := range []struct {
		method, path, scope string
		handle              handler
	}{
		{"GET", "collaborators/{login}/permission", "", s.getAccess},
		{"GET", "git/ref/heads/{branch...}", "contents", s.getBranch},
		{"GET", "pulls", "pull-requests", s.listPulls},
		{"GET", "pulls/{id}", "pull-requests", s.getPull},
		{"GET", "pulls/{id}/commits", "pull-requests", s.listCommits},
		{"GET", "issues/{id}/{part}", "pull-requests", s.getComments},
		{"POST", "issues/{id}/comments", "pull-requests", s.writeComment},
		{"PATCH", "issues/comments/{id}", "pull-requests", s.writeComment},
		{"POST", "check-runs", "checks", s.writeCheck},
		{"PATCH", "check-runs/{id}", "checks", s.writeCheck},
		{"GET", "commits/{commit}/check-runs", "checks", s.listChecks},
		{"GET", "commits/{commit}/status", "statuses", s.listStatuses},
		{"POST", "statuses/{commit}", "statuses", s.writeStatus},
		{"GET", "actions/runs", "actions", s.listRuns},
		{"GET", "actions/workflows/{file}/runs", "actions", s.listRuns},
		{"GET", "actions/jobs/{id}", "actions", s.getJob},
		{"GET", "actions/jobs/{id}/logs", "actions", s.getLog},
	} {
		mux.Handle(route.method+" /repos/"+Repository+"/"+route.path, s.guard(route.scope, route.handle))
	}
}

func hasID[T int | int64](r *http.Request, name string, id T) bool {
	return r.PathValue(name) == strconv.FormatInt(int64(id), 10)
}

func (s *Server) getUser(http.Header, *http.Request) (int, any) {
	if strings.HasSuffix(s.state.Login, "[bot]") {
		return http.StatusForbidden, problem("Resource not accessible by integration")
	}
	return http.StatusOK, user(s.state.Login)
}

func (s *Server) getAccess(_ http.Header, r *http.Request) (int, any) {
	role := cmp.Or(s.state.Access[r.PathValue("login")], "read")
	legacy := cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role)
	return http.StatusOK, object{"permission": legacy, "role_name": role}
}

func (s *Server) getBranch(_ http.Header, r *http.Request) (int, any) {
	if tip := s.resolve("refs/heads/" + r.PathValue("branch")); tip != "" {
		return http.StatusOK, object{"object": object{"type": "commit", "sha": tip}}
	}
	return notFound()
}

func (s *Server) listPulls(header http.Header, r *http.Request) (int, any) {
	var items []object
	for _, pull := range s.state.Pulls {
		owner, _, _ := strings.Cut(cmp.Or(pull.Fork, Repository), "/")
		if head := r.URL.Query().Get("head"); head == "" || head == owner+":"+pull.HeadBranch {
			items = append(items, pull.JSON())
		}
	}
	return http.StatusOK, page(header, r, items)
}

func (s *Server) findPull(r *http.Request) (Pull, bool) {
	for _, pull := range s.state.Pulls {
		if hasID(r, "id", pull.Number) {
			return pull, true
		}
	}
	return Pull{}, false
}

func (s *Server) getPull(_ http.Header, r *http.Request) (int, any) {
	if pull, found := s.findPull(r); found {
		return http.StatusOK, pull.JSON()
	}
	return notFound()
}

func (s *Server) listCommits(header http.Header, r *http.Request) (int, any) {
	pull, found := s.findPull(r)
	if !found {
		return notFound()
	}
	var items []object
	for _, commit := range pull.Commits {
		items = append(items, object{"sha": commit.Hash, "author": user(commit.Author), "committer": user(commit.Author)})
	}
	return http.StatusOK, page(header, r, items)
}

// getComments serves issues/N/comments and issues/comments/ID, which ServeMux cannot tell apart.
func (s *Server) getComments(header http.Header, r *http.Request) (int, any) {
	var items []object
	for _, comment := range s.state.Comments {
		if r.PathValue("id") == "comments" && hasID(r, "part", comment.ID) {
			return http.StatusOK, comment.JSON()
		}
		if hasID(r, "id", comment.On) {
			items = append(items, comment.JSON())
		}
	}
	if _, found := s.findPull(r); !found || r.PathValue("part") != "comments" {
		return notFound()
	}
	return http.StatusOK, page(header, r, items)
}

func (s *Server) writeComment(_ http.Header, r *http.Request) (int, any) {
	var request struct{ Body string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Body == "" || len(request.Body) > 65536 {
		return invalid("a body of %d bytes is not allowed", len(request.Body))
	}
	if pull, found := s.findPull(r); found && r.Method == http.MethodPost {
		comment := Comment{ID: s.nextID(), On: pull.Number, Author: s.state.Login, Body: request.Body}
		s.state.Comments = append(s.state.Comments, comment)
		return http.StatusCreated, comment.JSON()
	}
	for i := range s.state.Comments {
		if comment := &s.state.Comments[i]; r.Method == http.MethodPatch && hasID(r, "id", comment.ID) {
			comment.Body, comment.Edited = request.Body, true
			return http.StatusOK, comment.JSON()
		}
	}
	return notFound()
}
