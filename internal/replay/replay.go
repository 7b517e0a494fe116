// Package replay turns the GitHub workflows of a commit into jobs as data, and
// steps a job along as GitHub's runner would. It reads files and runs nothing.
// It may import ecosystem and workflow.
//
// [Read] gives a [Job] for each matrix leg that can be replayed, and a reason
// for each that cannot. [Plan.Defaults] narrows them to the legs worth running
// when nobody names one. The caller provides a job's toolchains, packages,
// services and tree, and then runs what [Run] hands out:
//
//	run := job.Start(tree, sha)
//	for command, ok := run.Next(); ok; command, ok = run.Next() {
//		run.Finish(execute(command))
//	}
//	step, failed := run.Failed()
//	gap, stopped := run.Stopped()
//
// A plan comes from a dry run of the same machine in which every step passes,
// so what is shown and what is run cannot drift apart.
//
// All that we know of particular actions, languages and commands is in
// known.yml. A `run` step is never rewritten. Secrets and variables are empty.
package replay

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

// Options are the facts that GitHub would know. Each may be left empty.
type Options struct {
	Repository    string // owner/name
	DefaultBranch string // main or master, if empty
	Branch        string // that a pull request targets or a push updates; the default branch, if empty
	HeadBranch    string // of a pull request
	Number        int    // of a pull request
	SHA, BaseSHA  string
	Workspace     string // absolute, where the caller puts the tree
	Temp          string // absolute and writable, where the steps run
	Arch          string // amd64 or arm64
	// Fetch reads a file of another repository, for its composite actions and
	// reusable workflows. Only Read calls it.
	Fetch func(repository, ref, file string) ([]byte, error)
}

// Plan holds every job of a commit's workflows, in the order they are written.
type Plan struct {
	Jobs    []Job
	LeftOut []LeftOut
}

// Label names one leg of a job.
type Label struct {
	ID            string // its key under `jobs`; "caller/callee" in a reusable workflow
	Name          string // as GitHub's API shows it
	Workflow      string // the path of the file that the event starts
	Optional      bool   // continue-on-error, so never a required check
	titles, needs []string
}

// Matches reports whether a user means this leg by name: its own name, or the
// name or ID of its job or of a job that calls it.
func (l Label) Matches(name string) bool {
	plain := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }
	return name != "" && slices.ContainsFunc(append([]string{l.ID, l.Name}, l.titles...), func(title string) bool {
		return plain(title) == plain(name)
	})
}

// Awaits reports whether the leg starts only after another has ended.
func (l Label) Awaits(other Label) bool {
	return l.Workflow == other.Workflow && slices.ContainsFunc(l.needs, func(id string) bool {
		return other.ID == id || strings.HasPrefix(other.ID, id+"/")
	})
}

// LeftOut is a leg, a job or a whole workflow that is not checked.
type LeftOut struct {
	Label
	Why string // a clause, such as "it runs on windows-latest"
}

// RunsElsewhere reports whether it is left out for its runner's system or processor.
func (l LeftOut) RunsElsewhere() bool { return strings.HasPrefix(l.Why, runsOnOther) }

const runsOnOther = "it runs on "

// Job is one matrix leg.
type Job struct {
	Label
	Event      string           // that it is replayed for
	Purpose    workflow.Purpose // Test, Types, Lint or Build
	Toolchains []Toolchain      // of several with one name, the last is the one on PATH
	Packages   []string         // that steps install with apt
	Container  *Container
	Services   []Service
	Checkout   Checkout
	Paths      Filter // of its workflow, for its event
	Steps      []Step // that run when all goes well
	Skipped    []Gap  // steps that are not replayed, and cost only themselves
	Cut        *Gap   // the step from which on nothing is replayed

	recipe *recipe
}

// Toolchain is a language's compiler or runtime.
type Toolchain struct {
	Name       string
	Version    string // as the workflow or its version file spells it; empty for the runner's own
	Components []string
	Targets    []string
	Implied    bool // no step sets it up, but one uses it
}

// Container is the image that a job's steps run in. Each Command has its Env too.
type Container struct {
	Image string
	Env   map[string]string
}

// Service is a container that runs beside a job.
type Service struct {
	Name, Image string // in a job with a Container, Name is its host name
	Env         map[string]string
	Ports       []Port
	Health      string // a shell command
}

// Port is where steps expect a service's port on localhost.
type Port struct{ Host, Container int }

// Checkout is what a job expects of its tree.
type Checkout struct {
	Path                           string // below the workspace; "." for the workspace itself
	History, Tags, Submodules, LFS bool
}

// Step is a command for display. What only a run can tell reads "…".
type Step struct {
	Name, Script string
	Dir          string // in the tree
}

// Gap is a step that is not replayed.
type Gap struct{ Step, Why string }

// Command is one script to run. It may hold text that earlier commands wrote,
// so none of it is more to be trusted than they are.
type Command struct {
	Name        string   // of the job's step, as GitHub shows it; an action's commands share it
	Script      string   // to be written to File
	File        string   // in Options.Temp
	Args        []string // the shell and its arguments, which name File
	Dir         string   // absolute
	Env         map[string]string
	Path        []string // to go before PATH, in this order
	MayFail     bool     // continue-on-error
	Installs    bool     // and does nothing else
	ReadsSecret bool     // or a variable of the repository, which is empty here
	Decides     bool     // it does what the job is for: its tests, if it has any
}

// Result is how a command ended. Env, Path and Output are the text of the files
// that its GITHUB_ENV, GITHUB_PATH and GITHUB_OUTPUT name. These, and the one
// that GITHUB_STEP_SUMMARY names, are in Options.Temp and start empty.
type Result struct {
	Exit              int
	Env, Path, Output string
}

// recipe is what a run needs of a job.
type recipe struct {
	source   *source
	contexts object
	env      map[string]string
	defaults runDefaults
	steps    []step
	runner   string
	matrix   object
	captions []string

	provided         []step          // install what a hosted runner comes with
	skipped          map[string]bool // by position
	cut              position
	checks, commands []string         // the positions of the steps that could check code, and what they run
	purpose          workflow.Purpose // the weightiest of its steps', if any tells

	takes, gives []string                  // names of artifacts
	suppliers    []Job                     // run first, for those that it takes
	again        func(source) (Job, error) // plans it for another place
}

// source is the trusted commit, and what has been read for it.
type source struct {
	Options
	files    fs.FS
	fetched  map[string]fetched
	actions  map[string]*action
	tree     string // where the caller puts the tree; the workspace of most jobs
	supplies bool   // the job runs only for its artifacts
}
