package judge

import (
	"regexp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/report"
)

var (
	downloadFailure = regexp.MustCompile(`(?i)ECONNREFUSED|ETIMEDOUT|(failed|unable|could not|couldn't|cannot) (to )?(download|connect)|download(ing)? (has )?failed`)
	compileFailure  = regexp.MustCompile(`error TS\d+|SyntaxError|:\d+:\d+: (fatal )?error|(?i)build failed|compilation failed`)
)

// brokenScript finds a lifecycle script whose failure makes a run red. One that
// wants the network does not, nor does one that fails on both commits, unless it
// is a build that is broken on both.
func (e *Evidence) brokenScript(r *Run) *Script {
	other := e.Red
	if r == e.Red || e.RedRerun != nil && r == e.RedRerun.Whole {
		other = e.Repair
	}
	for i, script := range r.Scripts {
		onBoth := other != nil && slices.ContainsFunc(other.Scripts, func(s Script) bool { return s.Package == script.Package })
		offline := networkFailure.MatchString(script.Output) || downloadFailure.MatchString(script.Output)
		if !offline && (!onBoth || script.Own && compileFailure.MatchString(script.Output)) {
			return &r.Scripts[i]
		}
	}
	return nil
}

func scriptNotes(e *Evidence) []report.Reason {
	if e.Repair == nil || e.brokenScript(e.Repair) != nil {
		return nil
	}
	var notes []report.Reason
	for _, script := range e.Repair.Scripts {
		notes = append(notes, report.Reason{Code: report.CodeScriptFailed, Detail: script.Output,
			Message: "the lifecycle script of " + script.Package + " fails offline, so the tests ran without it",
			Policy:  policyList("skip-scripts", slices.Concat(e.Check.SkipScripts, []string{script.Package}))})
	}
	return notes
}
