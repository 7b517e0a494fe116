package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
)

// What is shown unfolded, so that a reader can decide in ten seconds.
const (
	openTests   = 5
	openReasons = 3
	openEdits   = 4
)

var statusIcons = map[string]string{"passed": "✅", "failed": "❌", "skipped": "⏭️", "absent": "➖"}

// findings adds the before-and-after table, then the weightiest reasons.
func (p *page) findings(r *report.Report) {
	details := r.Tests.Details
	p.table([]string{"Test", "Before", "After"}, len(details), openTests, func(i int) []string {
		status := func(s string) string { return strings.TrimSpace(statusIcons[s] + " " + p.prose(s)) }
		return []string{p.code(details[i].Name), status(details[i].Before), status(details[i].After)}
	})
	if r.Verdict != report.Verified {
		for _, reason := range first(r.Reasons, min(p.budget.items, openReasons)) {
			p.openReason(r, reason)
		}
	}
}

// folded adds the reasons that findings left out, and the notes.
func (p *page) folded(r *report.Report) {
	shown := first(r.Reasons, p.budget.items)
	if r.Verdict == report.Verified {
		p.fold("The failure that was fixed", func() {
			for _, reason := range shown {
				p.evidence(r, reason)
			}
		})
	} else {
		open := min(len(shown), openReasons)
		p.foldReasons(report.Count(len(r.Reasons)-open, "more finding"), r, shown[open:])
	}
	notes := slices.DeleteFunc(slices.Clone(r.Notes), func(note report.Reason) bool {
		return slices.Contains(p.gaps, note.Message) && note.Path+note.Detail+note.Policy == ""
	})
	p.foldReasons(report.Count(len(notes), "note"), r, first(notes, p.budget.items))
}

func (p *page) foldReasons(title string, r *report.Report, reasons []report.Reason) {
	p.fold(title, func() {
		for _, reason := range reasons {
			p.reason(r, reason)
		}
	})
}

// openReason leaves out a lone reason's message if the summary has already said it.
func (p *page) openReason(r *report.Report, reason report.Reason) {
	if len(r.Reasons) > 1 || !strings.Contains(strings.ToLower(r.Summary), strings.ToLower(reason.Message)) {
		p.reason(r, reason)
		return
	}
	if reason.Path != "" && len(reason.Edits) == 0 {
		p.add("At " + p.place(commitOf(r, reason), reason.Path, reason.Line) + " (" + p.code(string(reason.Code)) + ")")
	}
	p.evidence(r, reason)
}

func (p *page) reason(r *report.Report, reason report.Reason) {
	line := p.code(string(reason.Code)) + " " + p.prose(reason.Message)
	if reason.Path != "" {
		line += " (" + p.place(commitOf(r, reason), reason.Path, reason.Line) + ")"
	}
	p.add(line)
	p.evidence(r, reason)
}

// commitOf says which commit a reason's line belongs to: what is gone is in the base.
func commitOf(r *report.Report, reason report.Reason) string {
	switch reason.Code {
	case report.CodeFailingTestRemoved, report.CodeTestLost, report.CodeTestReverted, report.CodeTestNotRun,
		report.CodeRepaired:
		return r.Base
	default:
		return r.Head
	}
}

// evidence adds old and new lines side by side, the failure's words and the policy lines.
func (p *page) evidence(r *report.Report, reason report.Reason) {
	p.table([]string{"Where", "Old", "New"}, len(reason.Edits), openEdits, func(i int) []string {
		edit := reason.Edits[i]
		return []string{p.place(r.Head, edit.Path, edit.Line), p.cell(edit.Old), p.cell(edit.New)}
	})
	if cause := reason.Cause; cause != nil {
		p.add("The original tests have failed since " + code(short(cause.Commit)) + ".")
		p.hunks(cause.Commit, cause.Hunks)
	}
	if reason.Detail != "" {
		p.add(fenced("text", bothEnds(reason.Detail, min(p.budget.lines, 14), p.budget.bytes)))
	}
	if reason.Policy != "" {
		p.add("In `.github/repair-verify.yml` on the target branch:", p.fenced("yaml", reason.Policy))
	}
}

// bothEnds shortens a failure's words in the middle, since some tools lead with the error and others end with it.
func bothEnds(text string, lines, maxBytes int) string {
	all, last := strings.Split(strings.Trim(plain(text), "\n"), "\n"), lines/2
	if len(all) > lines+1 {
		all = slices.Concat(all[:lines-last], []string{ellipsis}, all[len(all)-last:])
	}
	return Truncate(strings.Join(all, "\n"), maxBytes)
}

func (p *page) cell(text string) string {
	var spans []string
	for line := range strings.SplitSeq(firstLines(text, min(p.budget.lines, 5), p.budget.bytes), "\n") {
		if span := p.code(line); span != "" {
			spans = append(spans, span)
		}
	}
	if len(spans) == 0 {
		return "*nothing*"
	}
	return strings.Join(spans, "<br>")
}

// method adds what was run, against which base, and how to repeat it.
func (p *page) method(r *report.Report) {
	if choice := r.BaseChoice; choice != nil {
		line := "Base " + code(short(r.Base)) + ": " + p.prose(choice.Why)
		// A saved report is a stranger's text, so it may link only within this repository.
		runs := strings.TrimSuffix(p.BlobURL, "blob") + "actions/runs/"
		if p.BlobURL != "" && strings.HasPrefix(choice.RunURL, runs) &&
			!strings.ContainsAny(choice.RunURL[len(runs):], ".%") {
			line += " (" + link("failed run", choice.RunURL) + ")"
		}
		p.add(line)
	}
	for _, check := range first(r.Checks, p.budget.items) {
		if len(check.Runs) == 0 {
			continue
		}
		p.add(fmt.Sprintf("Ran %s in %s with no network, in image %s.", p.code(check.Command), p.code(check.Directory),
			p.code(check.Image.Name)))
		header := []string{"Run", "Result", "Passed", "Failed", "Skipped", "Time"}
		p.table(header, len(check.Runs), len(check.Runs), func(i int) []string {
			run := check.Runs[i]
			_, name := wordStage(run.Name)
			result, took := "fails", seconds(run.Seconds)
			if run.Green {
				result = "passes"
			}
			if run.Cached {
				took = "remembered"
			}
			return []string{
				p.prose(name), result, fmt.Sprint(run.Passed), fmt.Sprint(run.Failed), fmt.Sprint(run.Skipped), took,
			}
		})
	}
	if r.Replay != "" {
		p.add("To replay it:", fenced("sh", Truncate(r.Replay, max(p.budget.bytes, 400))))
	}
}
