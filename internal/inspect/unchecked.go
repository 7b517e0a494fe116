package inspect

import (
	"iter"
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
)

// maxUnread bounds how many files that were not analysed are named one by one.
const maxUnread = 10

// FindUnchecked adds, to the report of a repair that could pass, the changes that no check covers.
func FindUnchecked(r *subject.Repair, checks []*Check) error {
	if len(checks) == 0 || report.Decide(r.Report.Reasons).Severity() > report.NeedsReview.Severity() {
		return nil
	}
	rules := subject.Rules(config.Check{})
	var runs [][]results.Test
	trustsExitStatus := false
	for _, c := range checks {
		rules.Extra, rules.Loaded = append(rules.Extra, c.Rules.Extra...), append(rules.Loaded, c.Rules.Loaded...)
		for _, run := range []*judge.Run{c.evidence.Red, c.evidence.Original} {
			if run != nil {
				runs = append(runs, run.Results.Tests)
			}
		}
		if c.evidence.Mechanical() {
			runs = append(runs, c.evidence.Repair.Results.Tests)
		}
		trustsExitStatus = trustsExitStatus ||
			slices.Contains(c.evidence.Check.Accept, config.NoResults) && c.evidence.Check.Kind == config.KindTest
	}
	slices.Sort(rules.Loaded)
	edited, err := rules.NotRun(r.Base.Tree, r.Head.Tree, r.Changed, notSkipped(runs))
	if err != nil {
		return err
	}
	if trustsExitStatus {
		// That command may have run the test as it was.
		edited = slices.DeleteFunc(edited, func(t testside.EditedTest) bool { return !t.Deleted })
	}
	r.Report.Reasons = append(r.Report.Reasons, notRunReasons(edited)...)

	unread, err := signals.NotRead(signalInput(r, rules))
	for i, file := range unread {
		note := report.Reason{Code: report.CodeFileNotRead, Path: file.Path, Message: file.Path + ": " + file.Why}
		if i == maxUnread {
			note.Path, note.Message = "", report.Count(len(unread)-i, "more changed file")+" that could not be analysed"
		}
		if i <= maxUnread {
			r.Report.Notes = append(r.Report.Notes, note)
		}
	}
	return err
}

// notSkipped copies nothing, since there may be hundreds of thousands of tests.
func notSkipped(runs [][]results.Test) iter.Seq[results.Test] {
	return func(yield func(results.Test) bool) {
		for _, tests := range runs {
			for _, test := range tests {
				if test.Status != results.Skipped && !yield(test) {
					return
				}
			}
		}
	}
}

// notRunReasons gives one reason for each file.
func notRunReasons(edited []testside.EditedTest) []report.Reason {
	var reasons []report.Reason
	for len(edited) > 0 && len(reasons) < maxEdits {
		first, did := edited[0], "deletes"
		var names []string
		for ; len(edited) > 0 && edited[0].Path == first.Path; edited = edited[1:] {
			if names = append(names, edited[0].Name); !edited[0].Deleted {
				did = "changes"
			}
		}
		reasons = append(reasons, report.Reason{Code: report.CodeTestNotRun, Path: first.Path, Line: first.Line,
			Message: "the repair " + did + " " + report.Names(names) + ", which ran in none of our runs"})
	}
	return reasons
}
