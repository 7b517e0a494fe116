package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
)

const openGaps = 10

// checks says what was run: a sentence for one CI job, and a table for several checks.
func (p *page) checks(checks []report.Check) {
	if len(checks) == 1 && checks[0].Workflow != "" && len(checks[0].Runs) > 0 {
		p.add(fmt.Sprintf("Replayed the job %s: %s before, %s after.", p.checkName(checks[0]),
			p.outcome(checks[0], report.RunRed), p.outcome(checks[0], report.RunRepair)))
	}
	if len(checks) < 2 {
		return
	}
	p.table([]string{"Check", "Before", "After", "Verdict"}, len(checks), len(checks), func(i int) []string {
		c := checks[i]
		return []string{p.checkName(c), p.outcome(c, report.RunRed), p.outcome(c, report.RunRepair), p.verdict(c.Verdict)}
	})
}

func (p *page) checkName(check report.Check) string {
	if check.Workflow == "" {
		return p.code(check.Name)
	}
	return p.code(check.Name) + " of " + p.code(path.Base(check.Workflow))
}

func (p *page) outcome(check report.Check, name string) string {
	i := slices.IndexFunc(check.Runs, func(run report.Run) bool { return run.Name == name })
	switch {
	case i < 0:
		return "not run"
	case check.Runs[i].Green && name == report.RunRed && check.WasRed:
		return "red with the new tests"
	case check.Runs[i].Green:
		return "green"
	case check.Runs[i].FailedStep != "":
		return "red at the step " + p.code(check.Runs[i].FailedStep)
	}
	return "red"
}

// notChecked lists what the verdict does not cover.
func (p *page) notChecked(r *report.Report) {
	var lines []string
	if len(r.Checks) == 0 && r.Verdict != report.Verified {
		lines = append(lines, "- No job or test was run.")
	}
	more := 0
	for _, note := range r.NotChecked {
		switch {
		case slices.Contains(p.gaps, note.Message):
		case len(lines) < min(p.budget.items, openGaps):
			lines, p.gaps = append(lines, "- "+p.prose(note.Message)), append(p.gaps, note.Message)
		default:
			more++
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more, in the notes", more))
	}
	if len(lines) > 0 {
		p.add("**Not checked**", strings.Join(lines, "\n"))
	}
}
