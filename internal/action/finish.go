package action

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/action/github"
	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/report/render"
)

// verdictSkipped is the `verdict` output of a run that had nothing to judge.
const verdictSkipped = "skipped"

// finish delivers a verdict. Nothing that fails here changes it.
func (j *job) finish(ctx, postCtx context.Context, reports []*report.Report) int {
	if len(reports) == 0 {
		reports = append(reports, j.failure(ctx, fmt.Errorf("there is no report for commit %s", short(j.subject.head))))
	}
	j.passAfterMerge(ctx, reports)
	p := j.newPosting(reports)
	j.applyPastApproval(ctx, p)
	j.record(p)
	j.postCheck(postCtx, p)
	// A cancelled run has usually been overtaken by one whose comment matters more.
	if ctx.Err() == nil {
		j.recordComment(j.postComment(postCtx, p))
	}
	j.show(p)
	if p.state.passes() || !slices.Contains(j.inputs.failOn, p.state.Verdict) && j.api != nil {
		return 0
	}
	return p.state.Verdict.ExitCode()
}

// record writes the report and the outputs, before anything that can stall.
func (j *job) record(p *posting) {
	worst := report.Merge(p.reports)
	j.saveReport(worst)
	j.setOutput("verdict", string(worst.Verdict))
	j.setOutput("summary", render.SafeLog(render.Truncate(worst.Summary, 1000)))
	j.setOutput("feedback", render.Feedback(worst, j.inputs.feedbackBytes))
	j.setOutput("base", p.state.Base)
	j.setOutput("head", p.state.Head)
	j.setOutput("approved-by", p.state.ApprovedBy)
}

func (j *job) saveReport(r *report.Report) {
	if j.outputDir == "" {
		return
	}
	j.setOutput("output-dir", j.outputDir)
	path := filepath.Join(j.outputDir, "report.json")
	if err := r.Write(path); err != nil {
		j.warnf("%v", err)
	} else {
		j.setOutput("report", path)
	}
}

func (j *job) recordComment(comment github.Comment) {
	if comment.ID != 0 {
		j.setOutput("comment-id", strconv.FormatInt(comment.ID, 10))
		j.setOutput("comment-url", comment.URL)
	}
}

func (j *job) setOutput(name, value string) {
	if err := j.Runner.SetOutput(name, value); err != nil {
		j.warnf("%v", err)
	}
}

// show writes the annotations, the step summary and the end of the log.
func (j *job) show(p *posting) {
	worst := p.reports[0]
	j.setOutput("check-url", j.check.URL)
	j.showWarnings()
	if !p.state.passes() {
		j.annotate(toolkit.Error, "repair-verify: "+string(worst.Verdict), worst.Summary)
	}
	for _, a := range p.annotations {
		j.Runner.Annotate(toolkit.Annotation{
			Level: toolkit.Level(strings.Replace(a.Level, "failure", "error", 1)), // as the runner spells it
			Path:  a.Path, Line: a.Line, Title: render.SafeLog(a.Title), Message: render.SafeLog(a.Message),
		})
	}
	j.summarise(j.markdown(p, toolkit.MaxSummaryBytes/2, nil))
	defer j.Runner.StopCommands()()
	for _, r := range slices.Backward(p.reports) {
		render.Terminal(j.Runner.Log, r, false)
	}
}

func (j *job) annotate(level toolkit.Level, title, message string) {
	j.Runner.Annotate(toolkit.Annotation{Level: level, Title: title, Message: render.SafeLog(message)})
}

func (j *job) showWarnings() {
	for _, warning := range slices.Compact(slices.Clone(j.warnings)) {
		j.annotate(toolkit.Warning, "repair-verify", warning)
	}
}

// summarise writes the step summary, with the warnings as an indented code block.
func (j *job) summarise(markdown string) {
	if len(j.warnings) > 0 {
		markdown += "\n**Warnings**\n"
		for _, warning := range slices.Compact(j.warnings) {
			markdown += "\n    " + strings.Join(strings.Fields(render.SafeLog(render.Truncate(warning, 1000))), " ")
		}
	}
	if err := j.Runner.AddSummary(markdown); err != nil {
		j.annotate(toolkit.Warning, "repair-verify", err.Error())
	}
}

func (j *job) finishSkipped(ctx context.Context, reason skip) int {
	j.setOutput("verdict", verdictSkipped)
	j.setOutput("summary", string(reason))
	check := github.Check{Conclusion: github.Success, Summary: string(reason)}
	switch reason {
	case outOfScope:
		check.Title = "Did not apply: not a repair"
	case nothingToRepair:
		p := &posting{state: j.newState()}
		check.Title, check.Text = "Nothing to repair", p.state.encode()
		j.postComment(ctx, p)
	}
	if check.Title != "" {
		j.concludeCheck(ctx, check)
		j.setOutput("check-url", j.check.URL)
		j.summarise(string(reason))
	}
	j.showWarnings()
	j.annotate(toolkit.Notice, "repair-verify", string(reason))
	return 0
}
