package subject

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/replay"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// CI is what GitHub knows of the commits. Any of it may be missing.
type CI struct {
	Repository, DefaultBranch, Branch, HeadBranch string
	Number                                        int
	// Failed are the jobs that failed on the base.
	Failed []FailedJob
	// Passed names, for a commit's hash, the jobs that passed there.
	Passed map[string][]replay.Label
	// PastWorkflows has the checks run although a workflow is edited. That edit is rejected all the same.
	PastWorkflows bool
	// Fetch reads a file of another repository.
	Fetch func(repository, ref, file string) ([]byte, error)
}

type ciKey struct{}

// WithCI hands what the Action knows to a verification. It is no option, since every option is public.
func WithCI(ctx context.Context, ci *CI) context.Context { return context.WithValue(ctx, ciKey{}, ci) }

// CIOf gives what WithCI handed on, if anything.
func CIOf(ctx context.Context) *CI {
	ci, _ := ctx.Value(ciKey{}).(*CI)
	return cmp.Or(ci, &CI{})
}

// FailedJob is a job that was red in CI.
type FailedJob struct {
	// Name is as the API gives it. Workflow is the path of its file, if that is known.
	Name, Workflow string
	// Elsewhere is set for a check that is no job of a workflow.
	Elsewhere bool
	// Read gives the step that failed, and the end of the log. Each is empty if it cannot be had.
	Read func() (step, log string)
}

func (f FailedJob) is(leg replay.Label) bool {
	return !f.Elsewhere && f.Name == leg.Name && (f.Workflow == "" || f.Workflow == leg.Workflow)
}

// mayBe also fits a job that was left out before its matrix was expanded, and a file that cannot be read.
func (f FailedJob) mayBe(out replay.LeftOut) bool {
	title, _, _ := strings.Cut(f.Name, " (")
	if out.ID == "" {
		return f.Workflow == out.Workflow
	}
	return (f.Workflow == "" || f.Workflow == out.Workflow) && (f.Name == out.Name || title == out.Name)
}

func (ci *CI) failure(leg replay.Label) *FailedJob {
	if i := slices.IndexFunc(ci.Failed, func(f FailedJob) bool { return f.is(leg) }); i >= 0 {
		return &ci.Failed[i]
	}
	return nil
}

func (ci *CI) passed(commit Commit, leg replay.Label) bool {
	return slices.ContainsFunc(ci.Passed[commit.Unmerged().Hash], func(job replay.Label) bool {
		return FailedJob{Name: job.Name, Workflow: job.Workflow}.is(leg)
	})
}

// PassedInCI reports whether CI passed a job on the repair.
func (r *Repair) PassedInCI(job *Job) bool { return r.Subject.ci.passed(r.Head, job.Label) }

// redJobs chooses the legs that failed in CI, and those of the usual test jobs that the repair still owes a run.
// It reports false if CI names no leg that can be replayed.
func (r *Repair) redJobs(all, usual replay.Plan) (replay.Plan, bool) {
	ci := r.Subject.ci
	wasRed := func(job replay.Job) bool { return !job.Optional && ci.failure(job.Label) != nil }
	rules := Rules(r.Subject.Policy.Check)
	// Part of a file counts too, such as a manifest's test script.
	edits, err := rules.Swap(r.Head.Tree, r.Base.Tree, r.Changed)
	touchesTests := err != nil || len(edits) > 0 || slices.ContainsFunc(r.AllChanged(), rules.Is)
	return all.Where("it was not red in CI", func(job replay.Job) bool {
		return wasRed(job) || job.Purpose == workflow.Test && usual.Has(job) && (touchesTests || !ci.passed(r.Head, job.Label))
	}), slices.ContainsFunc(all.Jobs, wasRed)
}

// unreplayed accounts for each job that was red in CI and is not among those that can be replayed.
func (ci *CI) unreplayed(all replay.Plan) (reasons, notes []report.Reason) {
	var red []replay.Label
	for _, leg := range all.Labels() {
		if ci.failure(leg) != nil {
			red = append(red, leg)
		}
	}
	for _, f := range ci.Failed {
		lead := "CI failed in " + report.Names([]string{f.Name})
		i := slices.IndexFunc(all.LeftOut, f.mayBe)
		switch {
		case slices.ContainsFunc(all.Jobs, func(job replay.Job) bool { return f.is(job.Label) }):
		case f.Elsewhere:
			notes = append(notes, report.Notes(report.CodeJobLeftOut, "", f.Name+": it failed, but is no job of a workflow")...)
		case i >= 0 && (all.LeftOut[i].Optional ||
			slices.ContainsFunc(red, all.LeftOut[i].Awaits) && !all.LeftOut[i].RunsElsewhere()):
			// It may fail, or only passed another job's failure on.
		case i >= 0:
			reasons = append(reasons, report.Reason{Code: report.CodeJobNotReplayed,
				Message: lead + ", which cannot be replayed, since " + all.LeftOut[i].Why})
		case slices.ContainsFunc(all.Labels(), func(l replay.Label) bool { return l.ID != "" }):
			reasons = append(reasons, report.Reason{Code: report.CodeJobNotReplayed,
				Message: lead + ", which is no job of the trusted commit's workflows"})
		}
	}
	return reasons, notes
}
