package subject

import (
	"cmp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/replay"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/ansi"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// Job is a CI job that a check replays.
type Job struct {
	*replay.Job
	WarmUp
	// Displaced are further versions that the job sets up. An image holds one version of a toolchain.
	Displaced []toolchain.Need
	// PassedReviewed says that CI passed the job on the reviewed commit.
	PassedReviewed bool
	// Failure is nil unless the job was red on the base in CI.
	Failure *Failure

	reviewedJobs func() replay.Plan
}

// AsReviewed gives the job as the reviewed commit has it, or else another leg of it. It is nil if there is none.
func (j *Job) AsReviewed() (nearest *replay.Job) {
	for _, job := range j.reviewedJobs().Jobs {
		if job.Workflow == j.Workflow && job.ID == j.ID && (nearest == nil || job.Name == j.Name) {
			nearest = &job
		}
	}
	return nearest
}

// Failure is the step that failed a job in CI, and the end of its log. Each is empty if it is not known.
type Failure struct{ Step, Log string }

// planJob plans a check whose job installs for itself. Its project holds only what is read of one.
func (p *Plan) planJob(job *replay.Job) (err error) {
	s := p.subject
	p.Job = &Job{Job: job, reviewedJobs: s.reviewedJobs}
	p.WarmUp = &p.Job.WarmUp
	dir := p.Check.WorkingDirectory
	// A folder with no project asks for nothing.
	own, _ := s.projectNeeds.Get(dir, func() (toolchain.Need, error) {
		found, err := s.project(s.Trusted.Tree, config.Check{WorkingDirectory: dir})
		if err != nil {
			return toolchain.Need{}, err
		}
		return found.Need, nil
	})
	p.Job.readNeeds(own)
	p.Need = append(slices.Clone(p.Job.Needs), toolchain.Need{Compiler: true})[0]
	p.Base = &project.Project{Dir: dir, Root: dir, Script: p.Check.Test, Need: p.Need}
	if failed := s.ci.failure(job.Label); failed != nil {
		step, log := failed.Read()
		p.Job.Failure = &Failure{step, ansi.Strip(log)}
	}
	p.Job.Reviewed, err = s.reviewed()
	p.Job.PassedReviewed = s.ci.passed(p.Job.Reviewed, job.Label)
	return err
}

func (j *Job) has(name *toolchain.Toolchain) bool {
	return slices.ContainsFunc(j.Needs, func(need toolchain.Need) bool { return need.Toolchain == name })
}

// Projects plans those of a tree that the job has a toolchain for, or else the check's own.
func (p *Plan) Projects(tree *git.Tree) ([]*project.Project, error) {
	if p.Job == nil {
		own, err := p.Project(tree)
		if usage.Is(err) {
			return nil, nil
		}
		return []*project.Project{own}, err
	}
	var all []*project.Project
	for _, packaging := range ecosystem.Packagings() {
		only := []project.Packaging{packaging}
		dirs, err := project.Discover(only, tree)
		if err != nil {
			return nil, fault.Git(err)
		}
		request := project.Request{Files: tree, Trusted: p.subject.Trusted.Tree, Check: p.Check}
		for _, request.Check.WorkingDirectory = range dirs {
			// What cannot be planned is for the job's own install to show.
			if found, err := project.Plan(only, request); err == nil && p.Job.has(found.Need.Toolchain) {
				all = append(all, found)
			}
		}
	}
	return all, nil
}

// Notes name the steps that are not replayed, and the versions that are not used.
func (j *Job) Notes(check string) []report.Reason {
	var messages []string
	for _, gap := range j.Skipped {
		messages = append(messages, "the step "+report.Names([]string{gap.Step})+" of "+j.Name+": "+gap.Why)
	}
	if j.Cut != nil {
		messages = append(messages, j.Name+" from its step "+report.Names([]string{j.Cut.Step})+" on: "+j.Cut.Why)
	}
	notes := report.Notes(report.CodeJobLeftOut, check, messages...)
	for _, need := range j.Displaced {
		notes = append(notes, report.Notes(report.CodeImageNote, check, need.Source+" also sets up "+need.Toolchain.Name+" "+
			cmp.Or(need.Version, "as the runner has it")+", but every step runs with the version that it sets up last.")...)
	}
	return notes
}
