package runners

import (
	"maps"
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
	// escaped holds the statuses of the canaries that did not fail.
	escaped map[results.Status]bool
	// contrary counts the selected tests that ran and did the opposite of what
	// was expected, and missing those that did not run.
	contrary, missing int
	// doubtful holds the suites where a canary did not run, and whether a skip is the cause.
	doubtful map[*target]bool
}

func (a *attempt) agrees() bool { return a.contrary+a.missing == 0 }

func (a *attempt) canaryPassed() bool { return a.escaped[results.Passed] }

func (a *attempt) canariesFailed() bool { return len(a.escaped) == 0 }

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
	Edit
}

// assess compares what a round reported with what was expected of it.
func (r *rerun) assess(w width, outcome Outcome, placements []placement) *attempt {
	a := &attempt{width: w, exit: outcome.Exit, escaped: map[results.Status]bool{}, doubtful: map[*target]bool{}}
	tests, statuses := takeCanaries(outcome.Results.Tests, placements)
	for _, p := range placements {
		for _, canary := range p.Tests {
			canary.Suite, canary.Status = p.host.Suite, statuses[canary.Name]
			a.canaries = append(a.canaries, canary)
			if canary.Status != results.Failed {
				a.escaped[canary.Status], a.doubtful[p.host] = true, canary.Status == results.Skipped
			}
		}
	}
	a.round = results.Set{Runners: outcome.Results.Runners, Unread: outcome.Results.Unread, Tests: r.findAgain(tests, w)}
	expected := results.Failed
	if r.Canary {
		expected = results.Passed
	}
	a.missing = len(r.Tests) - len(a.round.Tests)
	for _, test := range a.round.Tests {
		if test.Status == results.Skipped {
			a.missing++
			for _, p := range placements {
				if p.host.Suite == test.Suite && p.Exclusive {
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

// position matches a line or a column, which any edit may move.
var position = regexp.MustCompile(`(\.\w+"?)(:\d+|, line \d+)+`)

// failAsBefore reports whether, in each attempt, every test that should now pass repeated the failure that it came with.
func (r *rerun) failAsBefore(attempts []*attempt) bool {
	words := func(tests []results.Test) map[[4]string]int {
		all := map[[4]string]int{}
		for _, t := range tests {
			all[[4]string{t.Suite, t.Name, string(t.Status), position.ReplaceAllString(t.Message, "$1")}]++
		}
		return all
	}
	return r.Canary && len(r.Tests) > 0 && !slices.ContainsFunc(attempts, func(a *attempt) bool {
		return a.contrary < len(r.Tests) || a.exit.Limit != "" || len(a.round.Broken)+len(a.round.CutShort) > 0 ||
			!maps.Equal(words(a.round.Tests), words(r.Tests))
	})
}

// takeCanaries separates the canaries' results from the others.
// A canary that ran more than once must have failed each time.
func takeCanaries(tests []results.Test, placements []placement) ([]results.Test, map[string]results.Status) {
	statuses := map[string]results.Status{}
	for _, p := range placements {
		for _, canary := range p.Tests {
			statuses[canary.Name] = ""
		}
	}
	precedence := []results.Status{"", results.Skipped, results.Failed, results.Passed}
	return slices.DeleteFunc(tests, func(test results.Test) bool {
		name := lastName(test.Name)
		if _, isCanary := statuses[name]; !isCanary {
			// A suite may run each of its tests with several arguments.
			name, _, _ = strings.Cut(test.Name, "[")
			name = lastName(name)
		}
		was, isCanary := statuses[name]
		if isCanary && slices.Index(precedence, test.Status) > slices.Index(precedence, was) {
			statuses[name] = test.Status
		}
		return isCanary
	}), statuses
}

func lastName(name string) string { return name[strings.LastIndexAny(name, " :./")+1:] }

// findAgain returns the results of the selected tests. Where whole suites ran, a test whose
// name is gone is taken to be one of its suite whose name is new, as a random one is.
func (r *rerun) findAgain(reported []results.Test, w width) []results.Test {
	type identity struct {
		suite, name string
		occurrence  int
	}
	pending, missing := map[identity]bool{}, map[string]int{}
	for _, test := range r.Tests {
		pending[identity{test.Suite, test.Name, test.Occurrence}] = true
		missing[test.Suite]++
	}
	var found []results.Test
	reported = slices.DeleteFunc(reported, func(test results.Test) bool {
		id := identity{test.Suite, test.Name, test.Occurrence}
		if !pending[id] {
			return false
		}
		delete(pending, id)
		missing[test.Suite]--
		found = append(found, test)
		return true
	})
	if w == byName || len(r.All) == 0 || len(pending) == 0 {
		return found
	}
	seen := map[[2]string]bool{}
	for _, test := range r.All {
		if missing[test.Suite] > 0 {
			seen[[2]string{test.Suite, test.Name}] = true
		}
	}
	// Any of the new names may be the test, so a failure among them counts first.
	for _, status := range []results.Status{results.Failed, results.Passed} {
		for _, test := range reported {
			if test.Status == status && missing[test.Suite] > 0 && !seen[[2]string{test.Suite, test.Name}] {
				missing[test.Suite]--
				found = append(found, test)
			}
		}
	}
	return found
}

// relevant keeps the problems of the targets and of whole runners.
func (r *rerun) relevant(problems []results.Problem) []results.Problem {
	return slices.DeleteFunc(problems, func(p results.Problem) bool {
		return p.Suite != "" && !slices.ContainsFunc(r.targets, func(t *target) bool { return t.Suite == p.Suite })
	})
}
