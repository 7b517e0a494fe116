package action

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/repair-verify/repair-verify/internal/action/github"
	"github.com/repair-verify/repair-verify/internal/report"
	known "github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
)

const nothingToRepair skip = "CI was not red before this commit, and no protected path is touched, " +
	"so there is nothing to repair. No test was run here. To verify it anyway, comment `/repair-verify`."

const (
	// maxTargetHistory is how far the target branch is searched for a job that its latest commits did not run.
	maxTargetHistory = 10
	// maxRedAge keeps a workflow that no longer runs on the target branch from counting as red for ever.
	maxRedAge = 90 * 24 * time.Hour
)

// needsOnlyTheGate reports whether the change is known to be no repair. Whatever is in doubt is verified.
func (j *job) needsOnlyTheGate(ctx context.Context, c *commits) bool {
	s, scope := j.subject, c.policy.AppliesTo
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	if j.inputs.mode == modePublish {
		return j.savedOnlyTheGate(ctx)
	} else if s.asked {
		return false
	}
	if s.queued != nil {
		// An accepted workflow edit may well be red under the old workflow, and a queue's entry cannot be approved.
		past, err := j.loadPast(ctx, *s.queued)
		return err == nil && past.checkID != 0 &&
			(past.states[0].GateOnly || past.states[0].Verdict == report.Rejected && past.states[0].passes())
	}
	// Both settings ask for changes to be verified, red or not.
	if len(scope.Authors)+len(scope.Labels)+len(scope.Branches) > 0 || !c.policy.RequireRed {
		return false
	}
	if s.pull == nil || s.pull.Author == "" || !j.targetIsGreen(ctx, c) || !j.pullWasNeverARepair(ctx, c) {
		return false
	}
	if j.history().Partial() {
		j.warnf("to pass a pull request that has nothing to repair, the token must read `actions`, `checks` and `statuses`")
		return false
	}
	return true
}

// targetIsGreen wants proof, since a commit with no CI may be red. Nothing may have failed on the branch's
// tip or the merge base, and each job of the head must have passed when the branch last ran it, if it did.
func (j *job) targetIsGreen(ctx context.Context, c *commits) bool {
	onHead, err1 := j.history().Results(ctx, j.subject.head)
	onTip, err2 := j.history().Results(ctx, c.target)
	onBase, err3 := j.history().Results(ctx, c.mergeBase)
	failed := func(r github.Result) bool { return r.State == github.Failed }
	if cmp.Or(err1, err2, err3) != nil || slices.ContainsFunc(slices.Concat(onTip, onBase), failed) {
		return false
	}
	// passed has an entry for each job that was seen.
	passed := map[string]bool{}
	settled := func(r github.Result) bool {
		isSame := func(other github.Result) bool { return other.Name == r.Name }
		return passed[r.Name] || len(onHead) > 0 && !slices.ContainsFunc(onHead, isSame)
	}
	allPassed := func() bool { return len(passed) > 0 && !slices.Contains(slices.Collect(maps.Values(passed)), false) }
	commit, inHead := c.target, false
	for range maxTargetHistory {
		results, err1 := j.history().Results(ctx, commit)
		parents, err2 := c.repo.Parents(ctx, commit)
		if cmp.Or(err1, err2) != nil {
			return false
		}
		inHead = inHead || commit == c.mergeBase
		for _, r := range slices.DeleteFunc(slices.Clone(results), settled) {
			// An unfinished job on a commit that the head does not build on leaves the word to the ones before.
			if failed(r) || inHead && r.State != github.Passed {
				return false
			}
			passed[r.Name] = passed[r.Name] || r.State == github.Passed
		}
		if len(parents) == 0 || allPassed() && len(slices.DeleteFunc(slices.Clone(onHead), settled)) == 0 {
			break
		}
		commit = parents[0]
	}
	return allPassed() && !j.mayBeRedFromEarlier(ctx, slices.DeleteFunc(slices.Clone(onHead), settled))
}

// mayBeRedFromEarlier asks after workflows that the target branch's latest commits did not run.
// One that waits for certain paths can stay red there for any number of commits.
func (j *job) mayBeRedFromEarlier(ctx context.Context, unseen []github.Result) bool {
	return slices.ContainsFunc(unseen, func(r github.Result) bool {
		if r.Workflow == "" {
			return false
		}
		red, err := j.history().FailedLast(ctx, r.Workflow, j.subject.target, j.subject.pull.Opened.Add(-maxRedAge))
		return red || err != nil
	})
}

// pullWasNeverARepair reports whether no commit that the pull request has had failed CI, may still fail
// it, or was verified on request. The head may be running: it cannot be the repair of its own failure.
func (j *job) pullWasNeverARepair(ctx context.Context, c *commits) bool {
	pull, head := *j.subject.pull, j.subject.head
	own, err1 := c.repo.Commits(ctx, c.mergeBase, head)
	former, err2 := j.history().Heads(ctx, pull)
	comment, err3 := j.api.FindComment(ctx, pull.Number, j.marker())
	inComment := decodeState(comment.Body)
	for _, attempt := range inComment.attemptsBefore(head) {
		former = append(former, attempt.Head)
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, former))))
	if cmp.Or(err1, err2, err3) != nil || inComment.Asked || len(all) > maxHistory {
		return false
	}
	return !slices.ContainsFunc(all, func(commit string) bool {
		results, err := j.history().Results(ctx, commit)
		return err != nil || slices.ContainsFunc(results, func(r github.Result) bool {
			return r.State == github.Failed || r.State == github.Running && commit != head
		}) || (commit == head || len(results) > 0) && j.mayHaveBeenAsked(ctx, commit)
	})
}

// mayHaveBeenAsked reads our check runs, since the comment that says the same can be deleted.
func (j *job) mayHaveBeenAsked(ctx context.Context, commit string) bool {
	checks, err := j.api.OurChecks(ctx, commit, j.checkName())
	return err != nil || slices.ContainsFunc(checks, func(c github.Check) bool { return decodeState(c.Text).Asked })
}

// passByGate gives the gate's findings on the whole change or, with none, nothingToRepair.
func (j *job) passByGate(ctx context.Context, c *commits) ([]*report.Report, error) {
	r, err := j.runGate(ctx, c, cmp.Or(j.subject.base, c.mergeBase))
	if err != nil {
		return nil, err
	}
	r.GateOnly, r.OutputDir = true, j.outputDir
	r.BaseChoice = &report.BaseChoice{Why: "there is no failure to reproduce, so only the gate was run"}
	if len(r.Reasons) > 0 {
		return []*report.Report{r}, nil
	}
	// To a job that publishes, no report at all is an error.
	r.Reasons = []report.Reason{{Code: report.CodeNothingRed, Message: "CI was not red, so only the gate was run"}}
	r.Conclude()
	j.saveReport(r)
	return nil, nothingToRepair
}

// runGate does what a verification begins with. It needs no engine.
func (j *job) runGate(ctx context.Context, c *commits, base string) (*report.Report, error) {
	s, err := known.Open(ctx, known.Options{
		Repo: j.inputs.repo, Base: base, Heads: []string{j.subject.head}, Target: c.target, Trusted: c.trusted,
		Token: j.inputs.token, ServerURL: j.serverURL,
	})
	defer func() { _ = s.Close() }() // even after an error
	if err != nil {
		return nil, err
	}
	repair := s.Repair(s.Heads[0])
	if _, _, err := repair.Gate(); err != nil {
		return nil, fault.Git(err)
	}
	repair.Report.Conclude()
	return repair.Report, nil
}
