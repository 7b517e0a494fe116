package action

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/repair-verify/repair-verify/internal/action/github"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/report/render"
)

// maxAnnotations keeps a check run to ten requests.
const maxAnnotations = 500

// posting is a verdict on its way to GitHub.
type posting struct {
	// reports has the worst first. It is empty when there is nothing to repair.
	reports     []*report.Report
	annotations []render.Annotation
	state       state
}

// newState has no verdict yet.
func (j *job) newState() state {
	s := state{Head: j.subject.head, Pusher: j.subject.pusher, GateOnly: j.gateOnly}
	s.Asked = j.subject.asked && !j.gateOnly // a job that publishes may need an input just to find the pull request
	if j.subject.pull != nil {
		s.PullRequest = j.subject.pull.Number
	}
	return s
}

func (j *job) newPosting(reports []*report.Report) *posting {
	slices.SortStableFunc(reports, func(a, b *report.Report) int {
		return cmp.Compare(b.Verdict.Severity(), a.Verdict.Severity())
	})
	worst := report.Merge(reports)
	p := &posting{reports: reports, state: j.newState()}
	p.state.Verdict, p.state.Summary = worst.Verdict, render.Truncate(worst.Summary, 200)
	if fullHash.MatchString(worst.Base) {
		p.state.Base = worst.Base
	}
	if p.state.Acceptable = isAcceptable(reports, j.gateOnly); p.state.approvable() {
		p.state.Digest, p.state.Codes = digest(reports)
		p.state.Reports = reports
	}
	for _, r := range reports {
		for _, annotation := range render.Annotations(r) {
			if len(p.annotations) < maxAnnotations && !slices.Contains(p.annotations, annotation) {
				p.annotations = append(p.annotations, annotation)
			}
		}
	}
	return p
}

func (p *posting) conclusion() github.Conclusion {
	switch {
	case p.state.passes():
		return github.Success
	case p.state.Verdict == report.NeedsReview:
		return github.ActionRequired
	default:
		return github.Failure
	}
}

func (s state) passes() bool {
	return s.Verdict == report.Verified || (s.approvable() && s.ApprovedBy != "")
}

func (s state) approvable() bool {
	return s.Verdict == report.NeedsReview || (s.Verdict == report.Rejected && s.Acceptable)
}

func (j *job) markdown(p *posting, maxBytes int, attempts []render.Attempt) string {
	if len(p.reports) == 0 {
		return "### ✅ Nothing to repair\n\n" + string(nothingToRepair) + "\n"
	}
	return render.Markdown(p.reports, render.MarkdownOptions{
		MaxBytes: maxBytes, Attempts: attempts, RunURL: j.runURL(), BlobURL: j.serverURL + "/" + j.repository + "/blob",
		Approvable: j.subject.pull != nil, Acceptable: p.state.Acceptable,
	})
}

func (j *job) checkName() string {
	if j.inputs.key == "" {
		return "repair-verify"
	}
	return "repair-verify (" + j.inputs.key + ")"
}

func (j *job) marker() string { return "<!-- " + j.checkName() + " -->" }

func (j *job) canPost() bool {
	return j.api != nil && j.inputs.post && fullHash.MatchString(j.subject.head)
}

// startCheck shows that work has begun. If it fails, postCheck tries again and says why.
func (j *job) startCheck(ctx context.Context) {
	if j.canPost() {
		ctx, cancel := context.WithTimeout(ctx, lookupTime)
		defer cancel()
		check := github.Check{
			Title: "Verifying the repair", Summary: "The verdict appears here when the tests have run.",
			Text: j.newState().encode(),
		}
		_ = j.putCheck(ctx, check)
		_ = j.putStatus(ctx, check)
	}
}

// postCheck concludes the check run, once, and reports whether it did.
func (j *job) postCheck(ctx context.Context, p *posting) bool {
	check := github.Check{
		Conclusion: p.conclusion(), Title: render.Title(report.Merge(p.reports)),
		Summary: j.markdown(p, github.MaxSummaryBytes, nil), Text: p.state.encode(), Annotations: p.annotations,
	}
	if p.state.ApprovedBy != "" {
		check.Title = render.Accepted(p.state.Verdict) + " by " + p.state.ApprovedBy
	}
	return j.concludeCheck(ctx, check)
}

func (j *job) concludeCheck(ctx context.Context, check github.Check) bool {
	if !j.canPost() || j.check.Conclusion != "" {
		return false
	}
	defer j.concludeStatus(ctx, check)
	ctx, cancel := context.WithTimeout(ctx, postTime)
	defer cancel()
	err := j.putCheck(ctx, check)
	if err != nil && len(check.Annotations) > 0 && !errors.Is(err, github.ErrDenied) {
		// A path that GitHub dislikes must not leave the check in progress.
		check.Annotations = nil
		err = j.putCheck(ctx, check)
	}
	if err != nil {
		j.warnf("%v", apiFault("post the check run", "checks: write", err))
	}
	return err == nil
}

func (j *job) putCheck(ctx context.Context, check github.Check) error {
	check.ID, check.Name, check.Commit, check.DetailsURL = j.check.ID, j.checkName(), j.subject.head, j.runURL()
	check.Title = render.Truncate(check.Title, github.MaxTitleBytes)
	posted, err := j.api.PutCheck(ctx, check)
	j.check.ID, j.check.URL = posted.ID, cmp.Or(posted.URL, j.check.URL)
	if err == nil {
		j.check.Conclusion = check.Conclusion
	}
	return err
}

// concludeStatus is silent without `statuses: write`, which no workflow has to give.
func (j *job) concludeStatus(ctx context.Context, check github.Check) {
	ctx, cancel := context.WithTimeout(ctx, postTime)
	defer cancel()
	if err := j.putStatus(ctx, check); err != nil && !errors.Is(err, github.ErrDenied) {
		j.warnf("%v", apiFault("post the commit status", "", err))
	}
}

// putStatus repeats the check run, which GitHub files under some workflow's run and can hide when that is rerun.
// It has another name, since a check run and a status that share a required name must both pass.
func (j *job) putStatus(ctx context.Context, check github.Check) error {
	check.Commit, check.URL = j.subject.head, cmp.Or(j.check.URL, j.runURL())
	return j.api.PutStatus(ctx, j.checkName()+"/verdict", check)
}

// postComment writes or edits our one comment, and returns one with no ID if it did not.
func (j *job) postComment(ctx context.Context, p *posting) github.Comment {
	pull := j.subject.pull
	if !j.canPost() || !j.inputs.comment || pull == nil {
		return github.Comment{}
	}
	ctx, cancel := context.WithTimeout(ctx, postTime)
	defer cancel()
	existing, err := j.api.FindComment(ctx, pull.Number, j.marker())
	if err != nil && !errors.Is(err, github.ErrDenied) {
		// Posting blind could make a second comment.
		j.warnf("%v", apiFault("post the comment", "", err))
		return github.Comment{}
	}
	if len(p.reports) == 0 && existing.ID == 0 {
		return github.Comment{} // With nothing to repair, only a verdict that is out of date gets a word.
	}
	previous := decodeState(existing.Body)
	if j.isStale(ctx, previous) {
		j.warnf("the pull request has moved on from %s, so its comment is left for the newer commit", short(j.subject.head))
		return github.Comment{}
	}
	next := p.state
	next.Attempts, next.Asked = previous.attemptsBefore(next.Head), next.Asked || previous.Asked
	hidden := j.marker() + "\n" + next.encode() + "\n\n"
	comment, err := j.api.PutComment(ctx, pull.Number, existing.ID,
		hidden+j.markdown(p, github.MaxCommentBytes-len(hidden), next.Attempts))
	if err != nil {
		j.warnf("%v", apiFault("post the comment", "pull-requests: write", err))
	}
	return comment
}

// isStale reports whether the pull request has a newer head than the one judged.
func (j *job) isStale(ctx context.Context, previous state) bool {
	s := j.subject
	if now, err := j.api.PullRequest(ctx, s.pull.Number); err == nil && now.Head != "" {
		return now.Head != s.head && now.Head != s.pull.Head
	}
	return slices.ContainsFunc(previous.Attempts, func(attempt render.Attempt) bool { return attempt.Head == s.head })
}
