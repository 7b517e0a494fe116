// Package trial runs a tree in an environment, and gives the result. Executor is
// the pipeline's one seam to the container engine. The package may import any
// package of ours but verify and those that present or publish a report.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/install"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// Executor installs dependencies and makes runs. Its errors are never the repair's fault.
type Executor interface {
	Install(context.Context, Setup) (*Environment, error)
	Run(context.Context, Trial) (*Result, error)
	// Close removes what the executor made, once its work has been cancelled or has ended.
	Close(context.Context) (warnings []string, err error)
	// OutputDir is the folder of the logs and artifacts.
	OutputDir() string
}

// Place says where a stage is reported and logged.
type Place struct {
	Stages     *progress.Stages
	Stage, Log string
}

// Setup asks for one commit's environment.
type Setup struct {
	Place
	Plan    *subject.Plan
	Commit  subject.Commit
	Project *project.Project
	// Base is the base's environment, which a repair's starts from. It is nil for the base itself.
	Base *Environment
}

// Excusing adds the environment's excuses to a check's own.
func (env *Environment) Excusing(check config.Check) config.Check {
	check.Excuse = slices.Concat(check.Excuse, env.Excused)
	return check
}

// Environment is what one commit's runs need: an image and installed dependencies.
type Environment struct {
	Project *project.Project
	Image   report.Image
	// Dependencies is equal for equal installs, and Inputs for equal requests, even ones that failed.
	Dependencies, Inputs string
	// Failure stands for every run, when the commit cannot be installed.
	Failure *judge.Run
	// Excused are a job's tests that cannot pass here, as its run on reviewed code showed.
	Excused []string
	// Reviewed are the steps of that run.
	Reviewed []judge.StepRun
	// Notes say what was unusual about the image and the install.
	Notes []report.Reason

	check       *check
	commit, log string
	installed   *install.Installed
	// unmet are the toolchains that the image has in another version.
	unmet []toolchain.Need
	// failed are a job's steps that failed in the warm-up, and unchecked those of them that CI passed there.
	failed, unchecked []judge.StepRun
	// isControl says that the warm-up ran on another commit than the base, and suspectTests failed there.
	isControl    bool
	suspectTests []string
}

// Trial is one run to be made.
type Trial struct {
	Place
	Name        string
	Environment *Environment
	Tree        *git.Tree
	// Project is the plan of Tree, when that differs from the environment's.
	Project *project.Project
	// Rerun, if set, chooses tests to run again in place of the whole command.
	Rerun     *runners.Selection
	Artifacts bool
	// Remember, if set, lets the result come from the cache under that name. No run of a repair has one.
	Remember string
}

// Result is a finished trial. It has Run or Rerun.
type Result struct {
	Run     *judge.Run
	Rerun   *judge.Rerun
	Recipe  runners.Recipe
	Summary report.Run
	// Tail is the end of the log.
	Tail  string
	Notes []report.Reason
	// History tells the git history that the tree came with from any other. It is empty for none.
	History string
	// AsBefore is set for a confirmation whose tests all failed as they did on the base, and which went no further.
	AsBefore bool `json:"-"`
	// Bench is set for a confirmation that went well. The caller closes it.
	Bench Bench `json:"-"`

	lacksHistory bool
}

// Outcome words the result for the list of stages.
func (r *Result) Outcome() string {
	s := r.Summary
	outcome := "red"
	if s.Green {
		outcome = "green"
	}
	if s.Passed+s.Failed > 0 {
		outcome += fmt.Sprintf(", %d passed, %d failed", s.Passed, s.Failed)
	}
	if r.Rerun != nil && len(r.Rerun.Canaries) > 0 {
		caught := !slices.ContainsFunc(r.Rerun.Canaries, func(c judge.Canary) bool { return c.Status != results.Failed })
		outcome += map[bool]string{true: ", the canary failed as it must", false: ", the canary did not fail"}[caught]
	}
	return outcome
}

// OutcomeOr words how a stage ended.
func OutcomeOr(err error, outcome string) string {
	switch {
	case errors.Is(err, context.Canceled):
		return "stopped"
	case err != nil:
		return "could not run"
	}
	return outcome
}
