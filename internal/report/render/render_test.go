package render

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/goldentest"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const blobURL = "https://github.test/owner/repo/blob"

// The reports in testdata were written by real runs, one for each verdict.
func TestEachVerdictRendersAsItsGoldenFile(t *testing.T) {
	for _, verdict := range report.Verdicts() {
		r, err := report.Read(filepath.Join("..", "testdata", "v1", string(verdict)+".json"))
		if err != nil {
			t.Fatal(err)
		}
		var terminal strings.Builder
		Terminal(&terminal, r, false)
		if want := string(verdict) + ": " + r.Summary + "\n"; !strings.HasSuffix(terminal.String(), want) {
			t.Errorf("the terminal text does not end with %q", want)
		}
		for extension, got := range map[string]string{
			".md":  Markdown([]*report.Report{r}, MarkdownOptions{BlobURL: blobURL, Approvable: true}),
			".txt": terminal.String(),
		} {
			goldentest.File(t, filepath.Join("testdata", string(verdict)+extension), got)
		}
	}
}

var fragments = []string{
	"@someone", "#12", "GH-3", "<img src=x>", "<!-- repair-verify -->", "</details>", "[a](https://evil.test)",
	"![a](b)", "https://evil.test", "www.evil.test",
	"a@evil.test", "`", "``", "```", "~~~", "\n", "\r", "\n\n", "|", `\`, "::error::x", "##[error]x", "\x1b[31m",
	"\u202e", "# ", "- ", "1. ", "> ", "    ", "**", "é日本", "\xff", "&#64;a", " ", "x",
}

func hostileText(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 8).Draw(t, "text"), "")
}

func hostileReport(t *rapid.T) *report.Report {
	s := func() string { return hostileText(t) }
	hunks := func() []report.Hunk { return []report.Hunk{{Path: s(), Added: 1, Removed: 1, Old: s(), New: s()}} }
	reason := func() report.Reason {
		return report.Reason{
			Code: report.Code(s()), Message: s(), Path: s(), Line: 1, Detail: s(), Policy: s(),
			Edits: []report.Edit{{Path: s(), Old: s(), New: s()}}, Cause: &report.Cause{Commit: s(), Hunks: hunks()},
		}
	}
	check := report.Check{
		Name: s(), Verdict: report.Verdict(s()), Command: s(), Directory: s(), Image: report.Image{Name: s()},
		Runs: []report.Run{{Name: s()}, {Name: report.RunRed, FailedStep: s()}}, Workflow: s(),
	}
	return &report.Report{
		Verdict: rapid.SampledFrom(report.Verdicts()).Draw(t, "verdict"), Summary: s(), Next: s(), Base: s(), Head: s(),
		Actor: report.Actor(s()), Replay: s(), OutputDir: s(), Fix: &report.Fix{Needed: hunks(), Unneeded: hunks()},
		Reasons: []report.Reason{reason(), reason()}, Notes: []report.Reason{reason()},
		NotChecked: []report.Reason{reason()}, Checks: []report.Check{check, check},
		Tests: report.Tests{Details: []report.Test{{
			Name: s(), Path: s(), Before: s(), After: "failed", Message: s(),
		}}},
		BaseChoice: &report.BaseChoice{Why: s(), RunURL: "https://evil.test/" + s()},
	}
}

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	tag         = regexp.MustCompile(`<(/?[a-z0-9]+|!)[^>]*>`)
	ourTag      = regexp.MustCompile(`^<(/?(h3|p|ul|li|strong|em|table|thead|tbody|tr|th|td|pre|details|summary|sub|br|a)|a href="` + blobURL + `/[^"]*")>$`)
	reference   = regexp.MustCompile(`(?i)@\w|#\d|gh-\d|https?://|www\.`)
)

func TestRepositoryTextStaysTextInMarkdown(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.SampledFrom([]int{0, 65535, 2500, 600, 60}).Draw(t, "limit")
		text := Markdown([]*report.Report{hostileReport(t), hostileReport(t)},
			MarkdownOptions{MaxBytes: limit, BlobURL: blobURL, Approvable: true,
				Attempts: []Attempt{{
					Head: hostileText(t), Verdict: report.Verdict(hostileText(t)), Summary: hostileText(t),
				}}})
		if limit > 0 && len(text) > limit || !utf8.ValidString(text) || strings.Contains(text, "<!--") {
			t.Fatalf("too long for %d, not UTF-8, or holding a comment:\n%s", limit, text)
		}
		var page bytes.Buffer
		if err := parser.Convert([]byte(text), &page); err != nil {
			t.Fatal(err)
		}
		outsideCode := codeElement.ReplaceAllString(page.String(), " ")
		for _, found := range tag.FindAllString(outsideCode, -1) {
			if !ourTag.MatchString(found) {
				t.Fatalf("the text made the element %s:\n%s", found, text)
			}
		}
		if found := reference.FindString(tag.ReplaceAllString(outsideCode, " ")); found != "" {
			t.Fatalf("GitHub would link %q:\n%s", found, text)
		}
		if strings.Count(outsideCode, "<details>") != strings.Count(outsideCode, "</details>") {
			t.Fatalf("a fold is left open, or a fence swallowed its end:\n%s", text)
		}
	})
}

func TestRepositoryTextIssuesNoWorkflowCommand(t *testing.T) {
	command := regexp.MustCompile(`(?m)^\s*::|##\[|[\r\x1b]`)
	rapid.Check(t, func(t *rapid.T) {
		r := hostileReport(t)
		budget := rapid.IntRange(0, 2000).Draw(t, "budget")
		feedback := Feedback(r, budget)
		if len(feedback) > budget || !utf8.ValidString(feedback) {
			t.Fatalf("the feedback breaks its budget of %d, or a character: %q", budget, feedback)
		}
		var out strings.Builder
		NewProgress(&out).Done(report.Stage{Name: hostileText(t), Outcome: hostileText(t)})
		Ranking(&out, []*report.Report{r})
		Terminal(&out, r, false)
		if text := out.String() + feedback + "\n" + SafeLog(hostileText(t)); command.MatchString(text) {
			t.Fatalf("the runner would act on %q", text)
		}
	})
}

func TestTheWorstVerdictLeads(t *testing.T) {
	good, bad := &report.Report{Verdict: report.Verified, Summary: "Fixes A."},
		&report.Report{Verdict: report.Failed, Summary: "B fails."}
	text := Markdown([]*report.Report{good, bad}, MarkdownOptions{})
	if !strings.HasPrefix(text, "### ❌ Repair failed\n\n**B fails.**") || !strings.Contains(text, "Fixes A.") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAnnotationsMarkFindingsAndFailingTests(t *testing.T) {
	got := Annotations(&report.Report{
		Reasons: []report.Reason{
			{Code: report.CodeDetectsRunner, Path: "a.js", Line: 3},
			{Code: report.CodeProtectedPath, Path: "CODEOWNERS"}, {Code: report.CodeNothingRed},
		},
		Tests: report.Tests{Details: []report.Test{
			{Name: "T", Path: "a_test.go", Line: 9, After: "failed"}, {Name: "U", Path: "a_test.go", After: "passed"},
		}},
	})
	var places []string
	for _, a := range got {
		places = append(places, a.Level+" "+location(a.Path, a.Line))
	}
	if want := "warning a.js:3, failure CODEOWNERS:1, failure a_test.go:9"; strings.Join(places, ", ") != want {
		t.Errorf("got %q, want %q", places, want)
	}
}

func TestTheFixLeadsAndIsAnnotated(t *testing.T) {
	r := &report.Report{Verdict: report.Verified, Summary: "Fixes it.", Tests: report.Tests{Details: []report.Test{{Name: "ends"}}},
		Fix: &report.Fix{
			Needed:   []report.Hunk{{Path: "a.js", Line: 3, Added: 2, New: "x\ny"}, {Path: "a.js", Line: 9, Removed: 1, Old: "z"}},
			Unneeded: []report.Hunk{{Path: "b.js", Line: 1, Added: 1}},
		}}
	lead, _, _ := strings.Cut(Markdown([]*report.Report{r}, MarkdownOptions{}), "| Test |")
	for _, want := range []string{"The fix is these 3 lines:", "```diff\n+ x\n+ y\n```", "not needed for it: `b.js:1`"} {
		if !strings.Contains(lead, want) {
			t.Errorf("%q is not in:\n%s", want, lead)
		}
	}
	if all := Annotations(r); len(all) != 3 || all[1].Line != 9 || all[1].Title != "the fix" || all[2].Path != "b.js" {
		t.Errorf("got %+v", all)
	}
}

func TestWhatWasNotCheckedIsShownUnfolded(t *testing.T) {
	r := &report.Report{Reasons: []report.Reason{{Code: report.CodeRepaired, Message: "fixes A"}}, Notes: []report.Reason{
		{Code: report.CodeCacheNote, Message: "rebuilt"}, {Code: report.CodeFileNotRead, Message: "the script"},
	}}
	r.Conclude()
	open, folded, _ := strings.Cut(Markdown([]*report.Report{r}, MarkdownOptions{}), "<details>")
	if !strings.Contains(open, "**Not checked**\n\n- the script\n") || strings.Contains(open, "rebuilt") {
		t.Errorf("got:\n%s", open)
	}
	if strings.Contains(folded, "the script") || !strings.Contains(folded, "rebuilt") {
		t.Errorf("got, folded:\n%s", folded)
	}
}
