package replay

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nektos/act/pkg/workflowpattern"
	"go.yaml.in/yaml/v3"
)

const pullRequest, push = "pull_request", "push"

// Filter is a pair of pattern lists, such as `paths` and `paths-ignore`.
type Filter struct{ Only, Ignore []string }

// Admits reports whether a change to these paths starts the workflow.
func (f Filter) Admits(paths ...string) bool {
	return len(f.Only)+len(f.Ignore) == 0 || slices.ContainsFunc(paths, func(name string) bool {
		return (len(f.Only) == 0 || listed(f.Only, name)) && !listed(f.Ignore, name)
	})
}

// listed lets the last pattern that matches decide.
func listed(patterns []string, name string) (in bool) {
	for _, written := range patterns {
		if pattern, err := workflowpattern.CompilePattern(written); err == nil && pattern.Regex.MatchString(name) {
			in = !pattern.Negative
		}
	}
	return in
}

func filterOf(trigger node, key string) Filter {
	return Filter{trigger.Get(key).Texts(), trigger.Get(key + "-ignore").Texts()}
}

// event is one way in which a workflow starts.
type event struct {
	name, branch string
	paths        Filter
}

func triggers(on node) (names []string) {
	if !on.Is(yaml.MappingNode) {
		return on.Texts()
	}
	for name := range on.Pairs() {
		names = append(names, name)
	}
	return names
}

// events lists the ways in which a change starts a workflow, best first.
func (o Options) events(on node) (all []event) {
	names, branches := []string{pullRequest, push}, []string{"main", "master"}
	if branch := cmp.Or(o.Branch, o.DefaultBranch); branch != "" {
		branches = []string{branch}
	}
	for _, name := range names {
		trigger := on.Get(name)
		byBranch, byTag := filterOf(trigger, "branches"), filterOf(trigger, "tags")
		types := trigger.Get("types").Texts()
		onChange := types == nil || slices.Contains(types, "synchronize") || slices.Contains(types, "opened")
		switch {
		case !slices.Contains(triggers(on), name):
		case byBranch.Admits() && !byTag.Admits(): // only tags are named
		case name == pullRequest && !onChange:
		default:
			for _, branch := range branches {
				if byBranch.Admits(branch) {
					all = append(all, event{name, branch, filterOf(trigger, "paths")})
				}
			}
		}
	}
	return all
}

// contexts are those that every job of a workflow sees.
func (o Options) contexts(e event, title string) object {
	repository := cmp.Or(o.Repository, "owner/repository")
	owner, name := path.Dir(repository), path.Base(repository)
	repo := object{
		"full_name": repository, "name": name, "owner": object{"login": owner}, "fork": false,
		"default_branch": cmp.Or(o.DefaultBranch, e.branch),
	}
	payload := object{"repository": repo}
	github := object{
		"event_name": e.name, "event": payload, "workflow": title, "workspace": o.Workspace, "sha": o.SHA,
		"repository": repository, "repository_owner": owner, "actor": owner, "triggering_actor": owner,
		"ref": "refs/heads/" + e.branch, "ref_name": e.branch, "ref_type": "branch", "head_ref": "", "base_ref": "",
		"run_id": "1", "run_number": "1", "run_attempt": "1", "token": "",
		"server_url": "https://github.com", "api_url": "https://api.github.com",
	}
	if e.name == pullRequest {
		merge := fmt.Sprintf("%d/merge", o.Number)
		github["ref"], github["ref_name"] = "refs/pull/"+merge, merge
		github["head_ref"], github["base_ref"] = o.HeadBranch, e.branch
		payload["action"], payload["number"] = "synchronize", float64(o.Number)
		payload[pullRequest] = object{
			"number": float64(o.Number), "draft": false, "merged": false, "state": "open", "labels": []any{},
			"user": object{"login": owner},
			"head": object{"ref": o.HeadBranch, "sha": o.SHA, "repo": repo},
			"base": object{"ref": e.branch, "sha": o.BaseSHA, "repo": repo},
		}
	} else {
		payload["ref"], payload["before"], payload["after"] = github["ref"], o.BaseSHA, o.SHA
		payload["head_commit"] = object{"id": o.SHA, "message": ""}
	}
	runner := object{
		"os": "Linux", "arch": strings.ToUpper(strings.Replace(o.Arch, "amd", "x", 1)), "name": "replay",
		"environment": "github-hosted", "temp": o.Temp, "tool_cache": path.Join(o.Temp, "tool-cache"),
	}
	return object{
		"github": github, "runner": runner, "secrets": object{}, "vars": object{}, "inputs": object{},
		"env": object{}, "matrix": nil, "strategy": object{},
	}
}
