package runners

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// attempt is one round of a rerun.
type attempt struct {
	width    width
	exit     sandbox.Exit
	round    results.Set
	canaries []Canary
	// contrary counts the selected tests that ran and did the opposite of what
	// was expected, and missing those that did not run.
	contrary, missing int
	// doubtful holds the suites where a canary did not run, and whether a skip is the cause.
	doubtful map[*target]bool
}

func (a *attempt) agrees() bool { return a.contrary+a.missing == 0 }

func (a *attempt) canaryPassed() bool {
	return slices.ContainsFunc(a.canaries, func(c Canary) bool { return c.Status == results.Passed })
}

func (a *attempt) canariesFailed() bool {
	return !slices.ContainsFunc(a.canaries, func(c Canary) bool { return c.Status != results.Failed })
}

// weight ranks rounds by how much their canaries tell. Where a test failed, it may have kept them from running.
func (a *attempt) weight() int {
	switch {
	case a.canaryPassed():
		return 3
	case a.agrees() && !a.canariesFailed():
		return 2
	case a.canariesFailed():
		return 1
	}
	return 0
}

// placement is the canaries of one suite.
type placement struct {
	host *target
	canaryEdit
}

// assess compares what a round reported with what was expected of it.
func (r *rerun) assess(w width, outcome Outcome, placements []placement) *attempt {
	a := &attempt{width: w, exit: outcome.Exit, doubtful: map[*target]bool{}}
	tests, statuses := takeCanaries(outcome.Results.Tests, placements)
	for _, p := range placements {
		for _, canary := range p.tests {
			status := statuses[canary.name]
			a.canaries = append(a.canaries, Canary{Suite: p.host.suite, Assertion: canary.assertion, Status: status})
			if status != results.Failed {
				a.doubtful[p.host] = status == results.Skipped
			}
		}
	}
	a.round = results.Set{Runners: outcome.Results.Runners, Tests: findAgain(r.Tests, tests, w > byName)}
	expected := results.Failed
	if r.Canary {
		expected = results.Passed
	}
	a.missing = len(r.Tests) - len(a.round.Tests)
	for _, test := range a.round.Tests {
		if test.Status == results.Skipped {
			a.missing++
			for _, p := range placements {
				if p.host.suite == test.Suite && strings.Contains(p.text, ".only(") {
					a.doubtful[p.host] = true
				}
			}
		} else if test.Status != expected {
			a.contrary++
		}
	}
	// Where the tests did as they should, other trouble comes of the canaries or of the selection.
	if !a.agrees() || !a.canariesFailed() {
		a.round.Broken, a.round.CutShort = r.relevant(outcome.Results.Broken), r.relevant(outcome.Results.CutShort)
	}
	return a
}

// takeCanaries separates the canaries' results from the others. A canary that ran more than once must have failed each time.
func takeCanaries(tests []results.Test, placements []placement) ([]results.Test, map[string]results.Status) {
	statuses := map[string]results.Status{}
	for _, p := range placements {
		for _, canary := range p.tests {
			statuses[canary.name] = ""
		}
	}
	precedence := []results.Status{"", results.Skipped, results.Failed, results.Passed}
	return slices.DeleteFunc(tests, func(test results.Test) bool {
		name := test.Name[strings.LastIndexAny(test.Name, " :./")+1:]
		was, isCanary := statuses[name]
		if isCanary && slices.Index(precedence, test.Status) > slices.Index(precedence, was) {
			statuses[name] = test.Status
		}
		return isCanary
	}), statuses
}

// varying matches the parts of a name that may change from run to run: numbers, ids, ports and times.
var varying = regexp.MustCompile(`[0-9A-Za-z]*[0-9][0-9A-Za-z]*`)

// findAgain returns the results of the wanted tests, under the names by which they were wanted.
// If loosely is set, a test whose name is gone is matched with one that differs only in varying parts.
func findAgain(wanted, reported []results.Test, loosely bool) []results.Test {
	type identity struct {
		suite, name string
		occurrence  int
	}
	pending := map[identity]int{}
	for i, test := range wanted {
		pending[identity{test.Suite, test.Name, test.Occurrence}] = i
	}
	var found []results.Test
	reported = slices.DeleteFunc(reported, func(test results.Test) bool {
		id := identity{test.Suite, test.Name, test.Occurrence}
		_, isWanted := pending[id]
		if isWanted {
			delete(pending, id)
			found = append(found, test)
		}
		return isWanted
	})
	if !loosely || len(pending) == 0 {
		return found
	}
	// Any of the lookalikes may be the test, so a failure among them counts.
	alike := map[identity]*results.Test{}
	shape := func(test results.Test) identity {
		return identity{suite: test.Suite, name: varying.ReplaceAllString(test.Name, "0")}
	}
	for _, i := range pending {
		alike[shape(wanted[i])] = nil
	}
	for i, test := range reported {
		if first, needed := alike[shape(test)]; needed && (first == nil || test.Status == results.Failed) {
			alike[shape(test)] = &reported[i]
		}
	}
	for _, test := range wanted {
		if _, lost := pending[identity{test.Suite, test.Name, test.Occurrence}]; lost && alike[shape(test)] != nil && shape(test).name != test.Name {
			twin := *alike[shape(test)]
			twin.Name, twin.Parent, twin.Occurrence = test.Name, test.Parent, test.Occurrence
			found = append(found, twin)
		}
	}
	return found
}

// relevant keeps the problems of the targets and of whole runners.
func (r *rerun) relevant(problems []results.Problem) []results.Problem {
	return slices.DeleteFunc(problems, func(p results.Problem) bool {
		return p.Suite != "" && !slices.ContainsFunc(r.targets, func(t *target) bool { return t.suite == p.Suite })
	})
}
