package render

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
)

// MarkdownOptions holds what a comment shows besides the reports.
type MarkdownOptions struct {
	// MaxBytes bounds the result. Zero means no bound.
	MaxBytes int
	// Attempts are the earlier verdicts on the same pull request.
	Attempts []Attempt
	RunURL   string
	// BlobURL is the prefix of links to files: https://host/owner/repo/blob.
	BlobURL string
	// Approvable shows the command that accepts a needs-review verdict, and with Acceptable a rejected one.
	Approvable, Acceptable bool
}

// Attempt is one earlier verdict.
type Attempt struct {
	Head    string
	Verdict report.Verdict
	Summary string
}

// budget says how much of each list and message is shown.
type budget struct{ items, lines, bytes int }

// page builds Markdown from whole blocks, so that nothing is cut inside one.
type page struct {
	MarkdownOptions
	budget budget
	blocks []string
	// gaps are the messages that are listed as not checked.
	gaps []string
}

// Markdown renders reports of one repair, worst verdict first. It shows less
// and less detail until the result fits.
func Markdown(reports []*report.Report, options MarkdownOptions) string {
	if len(reports) == 0 {
		return ""
	}
	reports = slices.Clone(reports)
	slices.SortStableFunc(reports, func(a, b *report.Report) int {
		return cmp.Or(cmp.Compare(b.Verdict.Severity(), a.Verdict.Severity()),
			cmp.Compare(len(b.Tests.Fixed), len(a.Tests.Fixed)))
	})
	for _, budget := range []budget{{50, 30, 3000}, {10, 12, 1000}, {3, 5, 300}, {1, 2, 120}} {
		p := page{MarkdownOptions: options, budget: budget}
		p.document(reports)
		if text := strings.Join(p.blocks, "\n\n") + "\n"; options.MaxBytes == 0 || len(text) <= options.MaxBytes {
			return text
		}
	}
	heading := "### " + headline(reports[0].Verdict) + "\n"
	if text := heading + "\n" + prose(Truncate(reports[0].Summary, 300)) + "\n"; len(text) <= options.MaxBytes {
		return text
	}
	return Truncate(heading, options.MaxBytes)
}

func headline(verdict report.Verdict) string {
	return styleOf(verdict).icon + " " + styleOf(verdict).heading
}

// Accepted is the heading of a verdict that a person has approved.
func Accepted(verdict report.Verdict) string {
	if verdict == report.Rejected {
		return "Workflow edit accepted"
	}
	return "Repair accepted after review"
}

func (p *page) add(blocks ...string) { p.blocks = append(p.blocks, blocks...) }

func (p *page) prose(text string) string { return prose(Truncate(text, p.budget.bytes)) }

func (p *page) code(text string) string { return code(Truncate(text, min(p.budget.bytes, 200))) }

func (p *page) verdict(v report.Verdict) string { return styleOf(v).icon + " " + p.prose(string(v)) }

func (p *page) fenced(language, text string) string {
	return fenced(language, firstLines(text, p.budget.lines, p.budget.bytes))
}

// fold hides what fill adds behind a title, and adds nothing if fill does not.
func (p *page) fold(title string, fill func()) {
	start := len(p.blocks)
	fill()
	if len(p.blocks) > start {
		p.blocks = slices.Insert(p.blocks, start, "<details><summary>"+title+"</summary>")
		p.add("</details>")
	}
}

// table adds as many rows as there is room for.
func (p *page) table(header []string, total, most int, row func(i int) []string) {
	if total == 0 {
		return
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{line(header), "|" + strings.Repeat(" --- |", len(header))}
	shown := min(total, most, p.budget.items)
	for i := range shown {
		lines = append(lines, line(row(i)))
	}
	if shown < total {
		lines = append(lines, fmt.Sprintf("| and %d more |", total-shown)+strings.Repeat("  |", len(header)-1))
	}
	p.add(strings.Join(lines, "\n"))
}

func (p *page) document(reports []*report.Report) {
	worst, whole := reports[0], report.Merge(reports)
	heading := headline(worst.Verdict)
	if worst.Approval != nil {
		heading = styleOf(report.Verified).icon + " " + Accepted(worst.Verdict)
	}
	p.add("### "+heading, "**"+cmp.Or(p.prose(whole.Summary), "No summary.")+"**")
	p.fix(whole)
	p.checks(whole.Checks)
	p.findings(worst)
	p.notChecked(whole)
	p.decision(worst)
	p.folded(worst)
	for _, other := range reports[1:min(len(reports), p.budget.items+1)] {
		p.fold(headline(other.Verdict), func() {
			p.add(p.prose(checkNames(other) + ": " + other.Summary))
			p.findings(other)
			p.folded(other)
			p.method(other)
		})
	}
	p.fold("How this was checked", func() { p.method(worst) })
	p.fold(fmt.Sprintf("Attempts (%d)", len(p.Attempts)), func() {
		p.table([]string{"Commit", "Verdict", "Summary"}, len(p.Attempts), len(p.Attempts), func(i int) []string {
			attempt := p.Attempts[i]
			return []string{code(short(attempt.Head)), p.verdict(attempt.Verdict), prose(Truncate(attempt.Summary, 200))}
		})
	})
	p.footer(worst)
}

func checkNames(r *report.Report) string {
	var names []string
	for _, check := range r.Checks {
		names = append(names, check.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "report")
}

func (p *page) decision(r *report.Report) {
	switch {
	case r.Approval != nil:
		var codes []string
		for _, accepted := range first(r.Approval.Codes, p.budget.items) {
			codes = append(codes, p.code(string(accepted)))
		}
		p.add(fmt.Sprintf("**Approved** by %s for commit %s, accepting %s.", p.code(r.Approval.By),
			code(short(r.Approval.Commit)), strings.Join(codes, ", ")))
	case p.Approvable && p.Acceptable:
		p.add("**Next:** If the change needs this workflow edit, a person with the maintain or admin role reads the " +
			"whole diff, and accepts this commit with every finding in this comment by commenting " +
			p.code("/repair-verify approve "+r.Head) + ". If it does not, take the edit out.")
	case r.Verdict != report.Verified && r.Next != "":
		next := "**Next:** " + p.prose(r.Next)
		if r.Verdict == report.NeedsReview && p.Approvable {
			next += " To accept this commit as it is, comment " + p.code("/repair-verify approve "+r.Head) + "."
		}
		p.add(next)
	}
}

func (p *page) footer(r *report.Report) {
	var parts []string
	if r.Head != "" {
		parts = append(parts, "base "+code(short(r.Base))+" → repair "+code(short(r.Head)))
	}
	if r.Seconds > 0 {
		parts = append(parts, seconds(r.Seconds))
	}
	if p.RunURL != "" {
		parts = append(parts, link("logs", p.RunURL))
	}
	if len(parts) > 0 {
		p.add("<sub>" + strings.Join(parts, " · ") + "</sub>")
	}
}

// place renders path:line, linked to the file at a commit.
func (p *page) place(commit, path string, line int) string {
	label := p.code(location(path, line))
	segments := strings.Split(commit+"/"+path, "/")
	if p.BlobURL == "" || len(path) > 300 || slices.Contains(segments, "..") {
		return label
	}
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	address := p.BlobURL + "/" + strings.Join(segments, "/")
	if line > 0 {
		address += fmt.Sprintf("#L%d", line)
	}
	return link(label, address)
}

func location(path string, line int) string {
	if line > 0 {
		return fmt.Sprintf("%s:%d", path, line)
	}
	return path
}

func seconds(s float64) string {
	if s >= 90 {
		return fmt.Sprintf("%d min %02d s", int(s)/60, int(s)%60)
	}
	return fmt.Sprintf("%.1f s", s)
}
