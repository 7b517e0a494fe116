package report

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/testkit/goldentest"
)

func savedPath(verdict Verdict) string {
	return filepath.Join("testdata", "v1", string(verdict)+".json")
}

func savedReports(t testing.TB) []*Report {
	var reports []*Report
	for _, verdict := range Verdicts() {
		r, err := Read(savedPath(verdict))
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, r)
	}
	return reports
}

// The files in testdata/v1 are as users have them stored. They are never regenerated.
func TestStoredReportsKeepOpeningWhole(t *testing.T) {
	for _, r := range savedReports(t) {
		var again bytes.Buffer
		if err := r.Encode(&again); err != nil {
			t.Fatal(err)
		}
		if stored, _ := os.ReadFile(savedPath(r.Verdict)); !bytes.Equal(stored, again.Bytes()) {
			t.Errorf("%s lost something on the way through:\n%s", savedPath(r.Verdict), &again)
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		``: "not a report", `[]`: "not a report", `{}`: "no `schema` field",
		`{"schema": 2, "verdict": "verified"}`: "upgrade", `{"schema": 1, "verdict": "fine"}`: `unknown verdict "fine"`,
	} {
		if _, err := decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if _, err := Read(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, verdict := range Verdicts() {
		data, _ := os.ReadFile(savedPath(verdict))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := decode(data)
		if err != nil {
			return
		}
		if Reconcile(r); r.Verdict == Verified && len(r.Reasons) == 0 {
			t.Error("verified for no reason")
		}
	})
}

func TestNothingPassesByDefault(t *testing.T) {
	for _, reasons := range [][]Reason{nil, {{Code: "unheard-of"}}, {{Code: CodeRepaired}, {Code: CodeCacheNote}}} {
		if got := Decide(reasons); got != Error {
			t.Errorf("%v gives %s, want error", reasons, got)
		}
	}
}

func TestACheckThatWasNeverRedIsCoveredByOneThatWas(t *testing.T) {
	green := func(code Code) *Report {
		return &Report{Checks: []Check{{Name: "lint"}}, Reasons: []Reason{{Code: code, Check: "lint", Message: "x"}}}
	}
	fixed := func(redRunGreen bool) *Report {
		return &Report{Checks: []Check{{Name: "test", WasRed: true, Runs: []Run{{Name: RunRed, Green: redRunGreen}}}}, Reasons: []Reason{{Code: CodeRepaired, Check: "test", Message: "fixes A"}}}
	}
	for name, c := range map[string]struct {
		reports []*Report
		want    Verdict
	}{
		"alone":                           {[]*Report{green(CodeNothingRed)}, NeedsReview},
		"beside a fix":                    {[]*Report{green(CodeNothingRed), fixed(false)}, Verified},
		"CI's failure reproduced":         {[]*Report{green(CodeNotReproduced), fixed(false)}, Verified},
		"only a new test was red, not CI": {[]*Report{green(CodeNotReproduced), fixed(true)}, NeedsReview},
		"another finding stays":           {[]*Report{green(CodeFlaky), fixed(false)}, NeedsReview},
	} {
		if Reconcile(c.reports...); c.reports[0].Verdict != c.want || c.reports[0].Checks[0].Verdict != c.want {
			t.Errorf("%s: got %s, want %s", name, c.reports[0].Verdict, c.want)
		}
	}
}

func TestManualListsEveryCode(t *testing.T) {
	var page, heading string
	for _, e := range Explanations() {
		if group := cmp.Or(string(e.Verdict), "Notes, which leave the verdict alone"); group != heading {
			heading = group
			page += "\n## " + heading + "\n\n"
		}
		page += fmt.Sprintf("- `%s`: %s\n", e.Code, e.Meaning)
	}
	goldentest.Section(t, "../../docs/reasons.md", "codes", page)
}

func TestNoNoteSaysThatHeldEditsAreHarmless(t *testing.T) {
	lint := &Report{Reasons: []Reason{{Code: CodeOriginalTestsRed, Check: "lint"}}}
	tests := &Report{Reasons: []Reason{{Code: CodeGreen, Message: "green"}}, Notes: []Reason{{Code: CodeTestsChanged}, {Code: CodeTestsTidied}}}
	if Reconcile(tests); len(tests.Notes) != 1 || !tests.Change.Mechanical {
		t.Errorf("alone, the notes are %+v", tests.Notes)
	}
	if Reconcile(lint, tests); len(tests.Notes) > 0 || tests.Change.Mechanical {
		t.Errorf("beside a hold, the notes are %+v", tests.Notes)
	}
}
