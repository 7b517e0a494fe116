package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/subject/gate"
	"github.com/repair-verify/repair-verify/internal/support/fault"
)

// maxReports is the size of the largest Actions matrix.
const maxReports = 256

// collect reads saved reports, which may come from anyone. Each one that is
// missing or cannot be believed becomes an error report.
func (j *job) collect(ctx context.Context, c *commits) ([]*report.Report, error) {
	var valid, failures []*report.Report
	fail := func(code report.Code, format string, args ...any) {
		failures = append(failures, j.failure(ctx, faultf(code, format, args...)))
	}
	paths, missing := expand(j.inputs.reports)
	if len(paths) > maxReports {
		return nil, faultf(report.CodeReportUntrusted,
			"%d files match, and the most is %d reports; narrow the `reports` input", len(paths), maxReports)
	}
	for _, pattern := range missing {
		fail(report.CodeReportMissing, "no report is at %q; see why the verifying job saved none", pattern)
	}
	for _, path := range paths {
		r, err := report.Read(path)
		if err == nil && j.subject.requested && j.checkHead(r) != nil {
			// The pull request moved on between the jobs, and its new head has a verdict of its own.
			j.inputs.post = false
		}
		if err == nil {
			err = j.checkReport(ctx, c, r)
		}
		if err != nil {
			fail(report.CodeReportUntrusted, "report %q is refused: %w", path, err)
			continue
		}
		r.Approval, r.Head = nil, j.subject.head
		valid = append(valid, r)
	}
	required, err := c.requiredChecks(ctx, valid, j.subject.head)
	if err != nil {
		return nil, fault.Git(err)
	}
	if lacking := missingChecks(required, valid); len(lacking) > 0 {
		fail(report.CodeReportMissing, "no report covers %s, which this change needs", report.Names(lacking))
	}
	if len(valid) > 1 {
		// Reconcile derives each verdict anew, which must not lift one that is worse than its reasons.
		differs := func(r *report.Report) bool { return report.Decide(r.Reasons) != r.Verdict }
		report.Reconcile(slices.DeleteFunc(slices.Clone(valid), differs)...)
	}
	return append(failures, valid...), nil
}

// savedOnlyTheGate reports whether every verifying job found that the gate is enough. Their word is taken
// as a verdict would be: this job's token may not read CI's history, which has moved on in any case.
func (j *job) savedOnlyTheGate(ctx context.Context) bool {
	paths, missing := expand(j.inputs.reports)
	if len(missing) > 0 || len(paths) > maxReports || slices.ContainsFunc(paths, func(path string) bool {
		r, err := report.Read(path)
		return err != nil || !r.GateOnly || r.Head != j.subject.head || j.forkCouldWrite(r)
	}) {
		return false
	} else if j.subject.pull == nil {
		return true
	}
	// Under another key, those jobs cannot have seen that someone asked for more.
	comment, _ := j.api.FindComment(ctx, j.subject.pull.Number, j.marker())
	return !decodeState(comment.Body).Asked
}

// expand turns paths, globs and folders into files, and returns the patterns that gave none.
func expand(patterns []string) (paths, missing []string) {
	for _, pattern := range patterns {
		var matches []string
		switch info, err := os.Stat(pattern); {
		case err != nil:
			matches, _ = doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		case info.IsDir():
			// Deeper down, a folder of outputs holds files that the tests wrote.
			found, _ := doublestar.Glob(os.DirFS(pattern), "{report.json,*/report.json}", doublestar.WithNoFollow())
			for _, name := range found {
				matches = append(matches, pattern+"/"+name)
			}
		default:
			matches = []string{pattern}
		}
		if len(matches) == 0 {
			missing = append(missing, pattern)
		}
		paths = append(paths, matches...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), missing
}

// requiredChecks asks the policy too, since a report could leave a check out of its own list.
func (c *commits) requiredChecks(ctx context.Context, reports []*report.Report, head string) ([]string, error) {
	passing := slices.IndexFunc(reports, func(r *report.Report) bool { return couldPass(r) && len(r.Checks) > 0 })
	if passing < 0 {
		return nil, nil
	}
	fork, err := c.repo.MergeBase(ctx, reports[passing].Base, head)
	if err != nil {
		return nil, err
	}
	changed, err := c.changed(ctx, fork, head)
	var names []string
	for _, check := range c.policy.Checks {
		if check.Concerns(changed) {
			names = append(names, check.Name)
		}
	}
	return names, err
}

// couldPass reports whether a report passes, or would once it is approved. Another one may hold its checks.
func couldPass(r *report.Report) bool {
	return r.Verdict.Severity() <= report.NeedsReview.Severity() || isAcceptable([]*report.Report{r}, true)
}

func missingChecks(required []string, reports []*report.Report) []string {
	present := map[string]bool{}
	for _, r := range reports {
		if r.Verdict == report.Rejected && len(r.Checks) == 0 {
			return nil // The gate stops a repair before any check runs.
		}
		required = append(required, r.Required...)
		for _, check := range r.Checks {
			present[check.Name] = true
		}
	}
	slices.Sort(required)
	return slices.DeleteFunc(slices.Compact(required), func(name string) bool { return present[name] })
}

// checkReport says why a report cannot be believed, if it cannot.
func (j *job) checkReport(ctx context.Context, c *commits, r *report.Report) error {
	if j.forkCouldWrite(r) {
		return errors.New("it comes from a fork's own workflow run, which could forge it; verify under workflow_run instead")
	}
	if err := j.checkHead(r); err != nil {
		return err
	}
	if r.GateOnly {
		return errors.New("only the gate was run for it, and this change must be verified; comment `/repair-verify`")
	}
	if !couldPass(r) {
		return nil // It can never pass, so forging it gains nothing.
	}
	if reasons := report.Decide(r.Reasons); reasons.Severity() > r.Verdict.Severity() {
		return fmt.Errorf("it says %s, but its reasons give %s", r.Verdict, reasons)
	}
	if len(r.Checks) == 0 && r.Verdict != report.Rejected {
		return fmt.Errorf("it says %s, but names no check that was run", r.Verdict)
	}
	if !fullHash.MatchString(r.Base) {
		return fmt.Errorf("its base %q is not a commit's hash", short(r.Base))
	}
	if _, err := c.repo.Resolve(ctx, r.Base); err != nil {
		return fmt.Errorf("its base %s is not in this repository", short(r.Base))
	}
	return j.checkGate(ctx, c, r, j.repairCouldWrite(r))
}

func (j *job) checkHead(r *report.Report) error {
	if r.Head == j.subject.head || (r.Head == "" && r.Verdict == report.Error) {
		return nil
	}
	return fmt.Errorf("it is about commit %q, and the head is %s", short(r.Head), short(j.subject.head))
}

func (j *job) forkCouldWrite(r *report.Report) bool {
	return j.subject.pull != nil && j.subject.pull.Fork && j.repairCouldWrite(r)
}

// repairCouldWrite reports whether the workflow that made r came from the repair's own commit.
func (j *job) repairCouldWrite(r *report.Report) bool {
	switch j.eventName {
	case "pull_request_target", "issue_comment":
		return false
	case "workflow_run":
		return !j.madeInThisRun(r)
	case "workflow_dispatch":
		return j.Runner.Env("GITHUB_SHA") == j.subject.head
	default:
		return true
	}
}

// checkGate runs the gate again, and refuses a report that is kinder than it.
func (j *job) checkGate(ctx context.Context, c *commits, r *report.Report, editable bool) error {
	since := c.mergeBase
	if j.subject.base != "" && (!editable || j.subject.pull == nil) {
		since = j.subject.base
	}
	for _, from := range slices.Compact([]string{since, r.Base}) {
		findings, err := c.gate(ctx, from, j.subject.head)
		if err != nil {
			return fmt.Errorf("cannot run the gate again: %w", err)
		}
		var paths []string
		for _, finding := range findings {
			if slices.ContainsFunc(r.Reasons, func(s report.Reason) bool { return isWorkflowEdit(s) && s.Path == finding.Path }) {
				continue
			}
			// A protected path that changed before the red commit is held for review, unless it could have forged the report.
			if r.Verdict == report.Verified || (!finding.Review && (editable || from == r.Base)) {
				paths = append(paths, finding.Path)
			}
		}
		if len(paths) > 0 {
			return fmt.Errorf("it says %s, but the change touches protected paths: %s", r.Verdict,
				strings.Join(first(paths, 5), ", "))
		}
	}
	return nil
}

func (c *commits) gate(ctx context.Context, base, head string) ([]gate.Finding, error) {
	// What the base did since the head left it is not the repair's.
	base, err := c.repo.MergeBase(ctx, base, head)
	if err != nil {
		return nil, err
	}
	before, beforeErr := c.repo.Tree(ctx, base)
	after, afterErr := c.repo.Tree(ctx, head)
	changes, err := c.repo.Diff(ctx, base, head)
	if err := cmp.Or(beforeErr, afterErr, err); err != nil {
		return nil, err
	}
	return gate.Check(before, after, changes, c.policy.Protect, c.policy.Allow, ecosystem.Tools())
}
