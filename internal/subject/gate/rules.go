package gate

import (
	"io/fs"
	"slices"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

// rules is in order of precedence: a path is reported under the first that covers it.
var rules = []Rule{{
	Name:   "workflow",
	Why:    "A workflow decides which checks run and which secrets they get, so a repair that edits one can turn CI green without fixing anything.",
	Locked: true,
	globs:  always(workflowFiles...),
}, {
	Name:   "policy",
	Why:    "This file says how repairs are verified, so a repair that edits it would choose its own test.",
	Locked: true,
	globs:  always(".github/repair-verify.yml", ".github/repair-verify.yaml"),
}, {
	Name:  "local-action",
	Why:   "An action runs inside CI with its token and secrets, so editing one is as good as editing the workflow.",
	globs: localActions,
}, {
	Name:  "workflow-folder",
	Why:   "Files kept beside the workflows are there for CI to run or read, so changing one changes the checks and not the code.",
	globs: always(inWorkflowFolders("**")...),
}, {
	Name:  "codeowners",
	Why:   "CODEOWNERS says who must review a change, so editing it can remove the people who would notice a bad one.",
	globs: codeOwners,
}, {
	Name:  "submodules",
	Why:   ".gitmodules says where submodules come from, so editing it can swap in code that the diff never shows.",
	globs: always(".gitmodules"),
}, {
	Name:  "other-ci",
	Why:   "This defines the checks of another CI system, so a repair that edits it can turn them green without fixing anything.",
	globs: otherCI,
}, {
	Name: "protected",
	Why:  "The policy lists this path under protect, so a repair must leave it alone.",
	globs: func(r *repository) (globs []string, _ error) {
		for _, glob := range r.protect {
			globs = append(globs, glob, glob+"/**") // a folder covers what is in it
		}
		return globs, nil
	},
}, {
	Name:   "ci-script",
	Why:    "A workflow runs this script, so a change to it can skip or weaken a check. Make sure that it still fails when it should.",
	Review: true,
	globs:  func(r *repository) ([]string, error) { return r.usage.scripts, nil },
}}

// always makes a rule's globs from a list that holds in every repository.
func always(globs ...string) func(*repository) ([]string, error) {
	return func(*repository) ([]string, error) { return globs, nil }
}

var workflowFiles = inWorkflowFolders("**/*.{yml,yaml}")

// IsWorkflow reports whether a path is a workflow's own file, and not a link or a folder on the way to one.
func IsWorkflow(path string) bool { return matchesAny(workflowFiles, path) }

func inWorkflowFolders(glob string) []string {
	var globs []string
	for _, folder := range workflowFolders {
		globs = append(globs, folder+"/"+glob)
	}
	return globs
}

func localActions(r *repository) ([]string, error) {
	globs := slices.Concat([]string{".github/actions/**", ".gitea/actions/**", ".forgejo/actions/**"}, r.usage.actions)
	// A workflow can also reach an action of this repository as owner/name/folder@ref.
	for _, name := range r.changedAnywhere("action.{yml,yaml}") {
		for _, side := range []fs.FS{r.base, r.head} {
			data, err := workflow.ReadOptional(side, name)
			if err != nil {
				return nil, err
			}
			if workflow.ParseAction(data).Using != "" {
				globs = append(globs, escape(name))
			}
		}
	}
	return globs, nil
}

func codeOwners(r *repository) ([]string, error) {
	const inDocs = "docs/CODEOWNERS"
	globs := []string{"CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"}
	for _, side := range []fs.FS{r.base, r.head} {
		if _, err := fs.Lstat(side, inDocs); err == nil {
			return append(globs, inDocs), nil
		}
	}
	// Many keep docs as a link or a submodule. With no CODEOWNERS in it, that stands in for nothing.
	for _, change := range r.changes {
		if fold(change.Path) == fold(inDocs) {
			return append(globs, inDocs), nil
		}
	}
	return globs, nil
}
