package action

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/action/github"
	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/report/render"
	"github.com/repair-verify/repair-verify/internal/subject/gate"
	"github.com/repair-verify/repair-verify/internal/support/usage"
)

// approveCommand is a command with arguments, from someone with write access.
type approveCommand struct {
	arguments []string
	comment   github.Comment
	access    github.Access
}

var hashPrefix = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// hash returns the prefix that the command approves, or "".
func (c approveCommand) hash() string {
	if len(c.arguments) < 2 || c.arguments[0] != "approve" {
		return ""
	}
	return hashPrefix.FindString(strings.ToLower(strings.Trim(c.arguments[1], "`")))
}

// approve accepts the stored verdict of the pull request's head. It runs
// no code, but leaves j.awaiting set if the verdict must first be reached again.
func (j *job) approve(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, postTime)
	defer cancel()
	command := *j.subject.approve
	past, err := j.loadPast(ctx, *j.subject.pull)
	if err == nil {
		err = j.checkApproval(ctx, command, past)
	}
	if err != nil {
		return j.refuse(ctx, command, err)
	}

	p := &posting{state: past.states[0], reports: past.states[0].Reports}
	if len(p.reports) == 0 {
		p.reports = []*report.Report{report.New()}
		r := p.reports[0]
		r.Verdict, r.Summary, r.Base, r.Head = p.state.Verdict, p.state.Summary, p.state.Base, p.state.Head
	}
	p.accept(command.comment.Author, command.comment.ID)
	// A comment can be edited, so it must never be enough to turn a check green.
	if past.checkID == 0 && j.inputs.mode != modePublish {
		j.awaiting = &p.state
		return 0
	}
	j.check.ID = past.checkID
	checked := past.checkID != 0 && j.postCheck(ctx, p)
	var comment github.Comment
	if checked || past.checkID == 0 {
		comment = j.postComment(ctx, p)
	}
	if !checked && comment.ID == 0 {
		j.showWarnings()
		return j.refuse(ctx, command, errors.New("GitHub did not take the approval; comment again"))
	}
	j.record(p)
	j.recordComment(comment)
	j.show(p)
	return 0
}

// checkApproval returns a usage error if the command may not approve the newest stored verdict.
func (j *job) checkApproval(ctx context.Context, command approveCommand, past pastVerdicts) error {
	hash, head := command.hash(), j.subject.pull.Head
	isNamesake := func(a render.Attempt) bool { return a.Head != head && strings.HasPrefix(a.Head, hash) }
	switch {
	case hash == "":
		return usage.Errorf("the commands are `/repair-verify`, " +
			"and `/repair-verify approve HASH` with at least 7 digits of the commit's hash")
	case !strings.HasPrefix(head, hash):
		return usage.Errorf("`%s` is not the pull request's head, which is `%s`; an approval holds for one commit only", hash, head)
	case slices.ContainsFunc(past.attempts, isNamesake):
		return usage.Errorf("`%s` also starts the hash of an earlier attempt; give the whole hash", hash)
	case len(past.states) == 0 || past.states[0].Verdict == "":
		return usage.Errorf("commit `%s` has no verdict yet; wait for one, or comment `/repair-verify`", short(head))
	case !past.states[0].approvable():
		return usage.Errorf("only `needs-review` can be approved, or a workflow edit with nothing else rejected or left "+
			"unverified, and that is not the verdict on commit `%s`; to verify it again, comment `/repair-verify`", short(head))
	}
	return j.checkApprover(ctx, command, past)
}

func (j *job) checkApprover(ctx context.Context, command approveCommand, past pastVerdicts) error {
	switch {
	case command.comment.ByBot || command.access < github.Write:
		return usage.Errorf("only a person with write access can approve")
	case past.states[0].Verdict == report.Rejected && command.access < github.Maintain:
		return usage.Errorf("only a person with the maintain or admin role can accept a workflow edit")
	case past.states[0].Verdict == report.Rejected && command.hash() != j.subject.pull.Head:
		// Another commit is easily given the same start, and the list of attempts that would show it can be edited.
		return usage.Errorf("to accept a workflow edit, give the whole hash: `/repair-verify approve %s`",
			j.subject.pull.Head)
	case command.access == github.Admin:
		return nil
	}
	pull := j.subject.pull
	authors, err := j.api.CommitAuthors(ctx, pull.Number, past.states[0].Base)
	if err != nil && !errors.Is(err, github.ErrDenied) {
		return apiFault("list the repair's authors", "", err)
	}
	authors = append(authors, pull.Author)
	for _, s := range past.states {
		authors = append(authors, s.Pusher)
	}
	if slices.ContainsFunc(authors, func(author string) bool { return strings.EqualFold(author, command.comment.Author) }) {
		return usage.Errorf("a repair's author cannot approve it; ask someone else with the same access, or an admin")
	}
	return nil
}

// refuse answers the command, since nobody reads the log of a run that a comment began.
func (j *job) refuse(ctx context.Context, command approveCommand, cause error) int {
	message := "Nothing was accepted: " + cause.Error()
	j.annotate(toolkit.Error, "repair-verify", message)
	if !usage.Is(cause) {
		return report.Error.ExitCode()
	}
	// Bots get no answer, which could start a loop. The text holds only our own words and hashes.
	if j.inputs.comment && !command.comment.ByBot {
		reply := fmt.Sprintf("<!-- reply to %d by %s -->\n%s.", command.comment.ID, j.checkName(), message)
		if _, err := j.api.PutComment(ctx, j.subject.pull.Number, 0, reply); err != nil {
			j.annotate(toolkit.Warning, "repair-verify", apiFault("reply", "pull-requests: write", err).Error())
		}
	}
	return exitUsage
}

// unfinished are the errors that no workflow explains, and that another run can cure.
var unfinished = []report.Code{
	report.CodeInterrupted, report.CodeEngine, report.CodeRegistry, report.CodeGit, report.CodeGitHub,
	report.CodeConflict, report.CodeReportMissing, report.CodeReportUntrusted,
}

// isAcceptable reports whether workflow edits are all that is rejected, and the checks were tried unless none
// was needed. They may be red, since they come from the trusted workflow, which may be what was broken.
func isAcceptable(reports []*report.Report, gateOnly bool) bool {
	edited, tried := false, gateOnly
	for _, r := range reports {
		if report.Decide(r.Reasons) != r.Verdict {
			return false
		}
		tried = tried || len(r.Checks) > 0
		for _, reason := range r.Reasons {
			switch verdict := report.Decide([]report.Reason{reason}); {
			case isWorkflowEdit(reason):
				edited = true
			case verdict == report.Rejected || slices.Contains(unfinished, reason.Code):
				return false
			case verdict == report.Error:
				tried = true
			}
		}
	}
	return edited && tried
}

func isWorkflowEdit(reason report.Reason) bool {
	return reason.Code == report.CodeProtectedPath && gate.IsWorkflow(reason.Path)
}

func (p *posting) accept(by string, comment int64) {
	p.state.ApprovedBy, p.state.ApprovedIn = by, comment
	for _, r := range p.reports {
		if r.Verdict != report.Verified {
			r.Approval = &report.Approval{By: by, Commit: p.state.Head, Codes: p.state.Codes}
		}
	}
}
