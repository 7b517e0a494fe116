package judge

import (
	"regexp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

const (
	absent     = "absent"
	maxDetails = 200
	// maxUnseen bounds how many tests that the failure hid are read for tailoring and skips.
	maxUnseen = 20_000
)

// transition is what became of one test in the repair run.
type transition struct {
	was, now results.Test
	link     link
}

// comparison sets the repair run against the runs of the earlier tests.
type comparison struct {
	e          *Evidence
	unanswered map[string]Question
	// These are compiled when first needed.
	notFound, isCode, typeError func() *regexp.Regexp

	fixed, stillFailing []transition
	newlyFailing        []results.Test
	// silenced failed, and now do not run; dropped passed, and now do not run.
	silenced, dropped []transition
	// unproven failed, and do not pass in their original form.
	unproven []results.Test
	// unseen are the repair's tests that the red run did not report.
	unseen       []results.Test
	added        []string
	stillPassing int
	// passingParents is built only when a subtest has vanished.
	passingParents map[[2]string]bool
}

// compare works out what the repair fixed, broke, lost and added.
func compare(e *Evidence, wordings []Wording) *comparison {
	c := &comparison{e: e, unanswered: map[string]Question{}}
	c.notFound = anyOf(notFound, wordings, func(w Wording) string { return w.NotFound })
	c.typeError = anyOf(typeError, wordings, func(w Wording) string { return w.TypeError })
	c.isCode = anyOf(codeFile, wordings, func(w Wording) string { return w.CodeFile })
	if e.Red == nil || e.Repair == nil {
		return c
	}
	after := e.Repair.Results.Tests
	red := match(e.Red.Results.Tests, after, c.atBase, c.atRepair)
	known := slices.Clone(red.taken)
	original := c.compareOriginal(red, known)
	explained := map[int32]bool{}
	if e.WasRed() {
		c.followFailures(e.Red, red, original, explained)
	} else if run := e.Reproduction(); run != nil {
		c.followFailures(run, match(run.Results.Tests, after, c.atRepair, c.atRepair), nil, explained)
	}
	c.dropped = append(passesLost(red, e.TestSideChanged), c.dropped...)
	if len(e.Repair.Results.Unread) > 0 {
		// The missing tests may be in the file that we could not read.
		isMissing := func(f transition) bool { return f.link == missing }
		c.silenced, c.dropped = slices.DeleteFunc(c.silenced, isMissing), slices.DeleteFunc(c.dropped, isMissing)
	}

	counted := identities(e.Failing(e.Repair))
	mechanical := e.Mechanical()
	for j, test := range after {
		// With no test changed, a name that is new was only hidden by the failure.
		isNew := !known[j] && e.TestSideChanged && (e.Original != nil || len(e.Red.Results.Broken)+len(e.Red.Results.CutShort) == 0)
		if isNew = isNew && (!mechanical || e.isNew(test)); isNew {
			c.added = append(c.added, test.Name)
		} else if !red.taken[j] && len(c.unseen) < maxUnseen {
			c.unseen = append(c.unseen, test)
		}
		switch {
		case explained[int32(j)]:
		case test.Status == results.Failed && counted[identityOf(test)]:
			c.newlyFailing = append(c.newlyFailing, test)
		case test.Status == results.Passed && !isNew:
			c.stillPassing++
		}
	}
	return c
}

// compareOriginal follows the tests that only the original-tests run reported,
// because the red run was cut short. It returns each red test's status there.
func (c *comparison) compareOriginal(red *matching, known []bool) []results.Status {
	e := c.e
	if e.Original == nil {
		return nil
	}
	tests := e.Original.Results.Tests
	again := match(red.before, tests, c.atBase, c.atBase)
	statuses := make([]results.Status, len(red.before))
	for i := range statuses {
		test, _ := again.found(i)
		statuses[i] = test.Status
	}
	onward := match(tests, red.after, c.atBase, c.atRepair)
	counted := identities(e.Failing(e.Original))
	for i, test := range tests {
		now, how := onward.found(i)
		if how != missing {
			known[onward.partner[i]] = true
		}
		f := transition{test, now, how}
		switch {
		case again.taken[i] || f.runs():
		case test.Status == results.Passed:
			c.dropped = append(c.dropped, f)
		case counted[identityOf(test)] && e.WasRed():
			c.silenced = append(c.silenced, f)
		}
	}
	return statuses
}

// runs reports whether the repair run still ran this very test.
func (f transition) runs() bool {
	return (f.link == same || f.link == renamed) && f.now.Status != results.Skipped
}

func (c *comparison) followFailures(run *Run, m *matching, original []results.Status, explained map[int32]bool) {
	counted := identities(c.e.Failing(run))
	for i, test := range m.before {
		if test.Status != results.Failed || !counted[identityOf(test)] {
			continue
		}
		now, how := m.found(i)
		f := transition{test, now, c.relink(test, how)}
		passesAsItWas := original != nil && original[i] == results.Passed
		if how != missing {
			explained[m.partner[i]] = true
		}
		switch {
		case f.runs() && now.Status == results.Failed:
			c.stillFailing = append(c.stillFailing, f)
		case f.runs() && (f.link == same || original == nil || passesAsItWas):
			c.fixed = append(c.fixed, f)
			if original != nil && !passesAsItWas {
				c.unproven = append(c.unproven, test)
			}
		case passesAsItWas || run != c.e.Red || how == missing && c.madeBySource(test):
			c.dropped = append(c.dropped, f)
		default:
			c.silenced = append(c.silenced, f)
		}
	}
}

// relink settles a failing test's new name when no test was edited. Either the
// name changes with every run, or the source chose it, and the test's data with it.
func (c *comparison) relink(test results.Test, how link) link {
	switch {
	case c.e.TestSideChanged || how == same || how == missing:
		return how
	case c.nameVaries(test):
		return renamed
	default:
		return replaced
	}
}

// madeBySource reports whether a vanished subtest may have been named after the
// code's own output: no test was edited, and its parent now passes.
func (c *comparison) madeBySource(test results.Test) bool {
	if c.e.TestSideChanged || test.Parent == "" {
		return false
	}
	if c.passingParents == nil {
		c.passingParents = map[[2]string]bool{}
		for _, t := range c.e.Repair.Results.Tests {
			c.passingParents[[2]string{t.Suite, t.Name}] = t.Status == results.Passed
		}
	}
	return c.passingParents[[2]string{test.Suite, test.Parent}]
}

// nameVaries reports whether the base, run again, failed in the test's suite under another name.
func (c *comparison) nameVaries(test results.Test) bool {
	if c.e.RedRerun == nil || len(c.e.RedRerun.Rounds) == 0 {
		return false
	}
	again := c.e.RedRerun.Rounds[0].Tests
	known := identities(c.e.Failing(c.e.Red))
	return !identities(again)[identityOf(test)] && slices.ContainsFunc(again, func(t results.Test) bool {
		return t.Suite == test.Suite && t.Status == results.Failed && !known[identityOf(t)]
	})
}

// passesLost lists the tests that passed earlier and did not run later.
func passesLost(m *matching, testsChanged bool) []transition {
	var lost []transition
	for i, test := range m.before {
		now, how := m.found(i)
		if how == replaced && !testsChanged {
			// No test was edited, so only the name can have changed.
			how = renamed
		}
		if f := (transition{test, now, how}); test.Status == results.Passed && !f.runs() {
			lost = append(lost, f)
		}
	}
	return lost
}

type identity struct {
	suite, name string
	occurrence  int
}

func identityOf(t results.Test) identity { return identity{t.Suite, t.Name, t.Occurrence} }

func identities(tests []results.Test) map[identity]bool {
	set := make(map[identity]bool, len(tests))
	for _, test := range tests {
		set[identityOf(test)] = true
	}
	return set
}

// toConfirm lists the tests to rerun on the repair, as it names them: those that
// failed and now pass, or may have.
func (c *comparison) toConfirm() []results.Test {
	var tests []results.Test
	for _, f := range slices.Concat(c.fixed, c.silenced) {
		if f.now.Status == results.Passed {
			tests = append(tests, f.now)
		}
	}
	return tests
}

// tests gives the comparison as the report shows it, the gravest rows first.
func (c *comparison) tests() report.Tests {
	t := report.Tests{Added: c.added, StillPassing: c.stillPassing}
	row := func(list *[]string, f transition) {
		name, place, after := f.was.Name, f.was, absent
		if f.link != missing && f.link != replaced {
			name, after = f.now.Name, string(f.now.Status)
		}
		if f.now.Status == results.Failed {
			place = f.now
		}
		*list = append(*list, name)
		if len(t.Details) < maxDetails {
			t.Details = append(t.Details, report.Test{Name: name, Path: place.File, Line: place.Line,
				Before: string(f.was.Status), After: after, Message: place.Message})
		}
	}
	before := c.statusesBefore(c.newlyFailing)
	for _, test := range c.newlyFailing {
		row(&t.NewlyFailing, transition{results.Test{Status: before[identityOf(test)]}, test, same})
	}
	for _, f := range c.stillFailing {
		row(&t.StillFailing, f)
	}
	// A red run may stop early, so what it lacks is not lost.
	if c.e.Green(c.e.Repair) {
		for _, f := range slices.Concat(c.silenced, c.dropped) {
			if f.now.Status == results.Skipped {
				row(&t.NewlySkipped, f)
			} else {
				row(&t.Lost, f)
			}
		}
	}
	for _, f := range c.fixed {
		row(&t.Fixed, f)
	}
	_, excused := c.e.failures(c.e.Repair)
	t.Excused = results.Names(excused)
	return t
}

func (c *comparison) statusesBefore(tests []results.Test) map[identity]results.Status {
	statuses := map[identity]results.Status{}
	for _, test := range tests {
		statuses[identityOf(test)] = absent
	}
	if len(tests) > 0 {
		for _, test := range c.e.Red.Results.Tests {
			if _, wanted := statuses[identityOf(test)]; wanted {
				statuses[identityOf(test)] = test.Status
			}
		}
	}
	return statuses
}
