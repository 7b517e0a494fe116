package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// Gap is something that CI would have had, and a run lacked.
type Gap struct {
	What, Cure string
	// Policy holds the policy lines of the cure, if it has any.
	Policy string
	// Names are words by which a failure points at the gap.
	Names []string
	// Silent says that the gap can cause a failure that does not name it.
	Silent bool
}

func (g Gap) namedIn(text string) bool {
	return slices.ContainsFunc(g.Names, func(name string) bool { return hasWord(text, name) })
}

// hasGap goes by what is lacking, since the other fields differ between runs.
func hasGap(gaps []Gap, gap Gap) bool {
	return slices.ContainsFunc(gaps, func(g Gap) bool { return g.What == gap.What })
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `($|\W)`).MatchString(text)
}

// notFound captures a program's name, as the system's programs and a script's guard report a missing one.
const notFound = `(?m)(?:sh|line \d+|: \d+): ([\w/.+-]+): (?:command )?not found|` +
	`(?:env|make(?:\[\d+\])?): \W?([\w/.+-]+)\W?: (?:No such file|Command not found)|` +
	`^(?:\w+: )?\W?([\w.+-]+)\W? (?:is not installed|is required but not installed|not found in .?PATH)`

// missingTool names the program that a failure could not find. A script of the project is none.
func (c *comparison) missingTool(text string) string {
	match := c.notFound().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	if name := strings.Join(match[1:], ""); !strings.Contains(name, "/") || strings.HasPrefix(name, "/usr/") ||
		strings.HasPrefix(name, "/bin/") {
		return name
	}
	return ""
}

func toolGap(tool string) Gap {
	return Gap{What: "the program " + report.Names([]string{tool}),
		Cure: "name an image that has it: the policy's `image` or `dockerfile`, or --image"}
}

// failureTexts gives the words of each failure of a run.
func (e *Evidence) failureTexts(r *Run) []string {
	var texts []string
	for _, test := range results.Leaves(e.Failing(r)) {
		texts = append(texts, test.Message)
	}
	for _, problem := range r.Results.Broken {
		texts = append(texts, problem.Message)
	}
	if script := e.brokenScript(r); script != nil {
		return append(texts, script.Output)
	}
	if len(texts) == 0 {
		return []string{r.Output}
	}
	return texts
}

// explainAll finds a gap for each of a run's failures, or gives nil.
func (e *Evidence) explainAll(r *Run, explain func(text string) (Gap, bool)) []Gap {
	var gaps []Gap
	for _, text := range e.failureTexts(r) {
		gap, found := explain(text)
		if !found {
			return nil
		}
		if !hasGap(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// gapsOfRepair lists what the sandbox lacks, if that may explain every failure of the repair.
func (c *comparison) gapsOfRepair() []Gap {
	e := c.e
	known := c.knownGaps(e.Repair)
	if c.breaksTests() {
		// A test that passed with the same gaps does not fail by them.
		known = slices.DeleteFunc(known, func(gap Gap) bool { return hasGap(c.knownGaps(e.Red), gap) })
	}
	return e.explainAll(e.Repair, func(text string) (Gap, bool) {
		if i := slices.IndexFunc(known, func(gap Gap) bool { return gap.namedIn(text) }); i >= 0 {
			return known[i], true
		}
		if tool := c.missingTool(text); tool != "" {
			lacksToo := func(before string) bool { return c.missingTool(before) == tool }
			return toolGap(tool), !c.breaksTests() &&
				(!hasWord(e.ChangedLines, tool) || slices.ContainsFunc(e.failureTexts(e.Red), lacksToo))
		}
		if networkFailure.MatchString(text) && !c.breaksTests() && c.neededNetworkBefore() {
			return c.networkGap(), true
		}
		if i := slices.IndexFunc(known, func(gap Gap) bool { return gap.Silent }); i >= 0 {
			return known[i], true
		}
		return Gap{}, false
	})
}

// gapsOfBase lists what the sandbox lacks, if each failure of the base names such a thing.
func (c *comparison) gapsOfBase(run *Run) []Gap {
	known := c.knownGaps(run)
	return c.e.explainAll(run, func(text string) (Gap, bool) {
		if tool := c.missingTool(text); tool != "" {
			// A repair that declares the tool mends a real failure. Code that does without it may mend only ours.
			return toolGap(tool), c.e.SameDependencies || !hasWord(c.e.ChangedSettings, tool)
		}
		if networkFailure.MatchString(text) && len(c.e.Failing(run)) > 0 {
			return Gap{What: "a network", Cure: "list the tests that need it under `excuse`"}, true
		}
		i := slices.IndexFunc(known, func(gap Gap) bool { return gap.namedIn(text) })
		if i < 0 {
			return Gap{}, false
		}
		return known[i], true
	})
}

// knownGaps adds, to a run's own gaps, the install scripts that could not do their work offline.
func (c *comparison) knownGaps(r *Run) []Gap {
	gaps, broken := slices.Clone(r.Gaps), c.e.brokenScript(r)
	for _, script := range r.Scripts {
		if broken != nil && (!script.wantsNetwork() ||
			!slices.ContainsFunc(c.e.Red.Scripts, func(s Script) bool { return s.Package == script.Package })) {
			continue
		}
		gap := OnlineInstall("what the install script of "+script.Package+" makes or downloads", c.e.InstallCommand)
		gap.Silent = len(c.fixed) > 0 || script.Own && script.wantsNetwork()
		if !script.Own {
			gap.Names = []string{script.Package}
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// OnlineInstall is a gap that is cured by letting the install run its scripts.
func OnlineInstall(what, command string) Gap {
	gap := Gap{What: what, Cure: "give the policy an `install` command, which runs scripts with the hosts that `allow-hosts` lists"}
	if command != "" {
		gap.Policy = "install: " + command
	}
	return gap
}

// breaksTests reports whether a test that passed on the base fails, or cannot be loaded, on the repair.
func (c *comparison) breaksTests() bool {
	for _, status := range c.statusesBefore(c.newlyFailing) {
		if status == results.Passed {
			return true
		}
	}
	return len(c.dropped) > 0 && (len(c.e.Repair.Results.Broken) > 0 || len(c.e.Repair.Results.Tests) == 0)
}

// neededNetworkBefore reports whether the repair's want of a network is older
// than the repair: the base shows it too, or stopped before that step.
func (c *comparison) neededNetworkBefore() bool {
	if slices.ContainsFunc(c.stillFailing, func(f transition) bool { return NeedsNetwork(f.now) && !NeedsNetwork(f.was) }) {
		return false
	}
	return slices.ContainsFunc(c.e.failureTexts(c.e.Red), networkFailure.MatchString) ||
		len(c.fixed) > 0 && len(c.e.Failing(c.e.Repair)) == 0 && !c.e.Repair.partial() && !c.e.TestSideChanged
}

func (c *comparison) networkGap() Gap {
	offline := slices.DeleteFunc(results.Leaves(c.e.Failing(c.e.Repair)), func(t results.Test) bool { return !NeedsNetwork(t) })
	if len(offline) == 0 {
		return Gap{What: "a network", Cure: "give the policy a `test` command without that step"}
	}
	return Gap{What: "a network", Cure: "list the tests that need it under `excuse`",
		Policy: policyList("excuse", slices.Concat(c.e.Check.Excuse, results.Names(offline)))}
}

// lacking words gaps as one reason.
func lacking(code report.Code, lead string, gaps []Gap, detail string) report.Reason {
	var whats, cures, lines []string
	for _, gap := range gaps {
		whats, cures = append(whats, gap.What), append(cures, gap.Cure)
		if gap.Policy != "" {
			lines = append(lines, gap.Policy)
		}
	}
	return report.Reason{Code: code, Detail: detail, Policy: strings.Join(slices.Compact(lines), "\n"),
		Message: lead + " the sandbox lacks " + strings.Join(whats, " and ") + "; " + strings.Join(slices.Compact(cures), "; ")}
}

func gapNotes(e *Evidence) []report.Reason {
	if e.Repair == nil {
		return nil
	}
	var notes []report.Reason
	for _, gap := range e.Repair.Gaps {
		notes = append(notes, report.Reason{Code: report.CodeRanWithout,
			Message: "the tests ran without " + gap.What + "; " + gap.Cure, Policy: gap.Policy})
	}
	for _, why := range e.Repair.Results.Unread {
		notes = append(notes, report.Reason{Code: report.CodeResultsNotRead, Message: why})
	}
	return notes
}
