package runners

import (
	"context"
	"fmt"
	"slices"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Selection says what to run again.
type Selection struct {
	// Recipe is that of the run that reported the tests.
	Recipe Recipe
	Tests  []results.Test
	// Repeat is the number of rounds; at least one is run.
	Repeat int
	// Canary adds canaries, and means that Tests should pass. Without it they should fail.
	Canary bool
	// Changed lists the changed source files, by which a canary is placed when Tests is empty.
	Changed []string
	// All holds every test of the run.
	All []results.Test
}

// Confirmation is what a rerun gave.
type Confirmation struct {
	// Exit has Code 0 if the tests should pass and did, whatever the canaries made of it.
	Exit sandbox.Exit
	// Rounds hold the selected tests' results, and the problems of their suites.
	// There may be more than were asked for, if the first ones disagreed.
	Rounds   []results.Set
	Canaries []Canary
	// Unplaced says why a suite that needed a canary could take none. That is
	// decided from the kind of suite before anything runs, never from results.
	Unplaced string
	// AsBefore says that the tests should pass, and that each failed in every round with the message that it came with.
	// The rerun was then not widened.
	AsBefore bool
	// Bench is set if the tests did as they should. It works for as long as the box is open.
	Bench *Bench
}

// width is how much of the test command a rerun repeats.
type width int

const (
	// byName replays the runners on the selected tests alone.
	byName width = iota
	// byFile replays them on whole suites.
	byFile
	// wholeCommand runs everything, and each runner places its canaries as it starts.
	wholeCommand
	// fromSource places the canaries first, for a runner that loads a copy made by an earlier step.
	fromSource
)

const (
	// maxReplays is the number of runner processes beyond which the whole command is likely quicker.
	maxReplays = 24
	// maxPatternBytes keeps a name filter well within what one argument can hold.
	maxPatternBytes = 24 << 10
	// flakyTries is how often a surprising result is tried again before it is put down to the narrow selection.
	flakyTries = 2
)

type rerun struct {
	session
	Selection
	// targets are the suites to run, and hosts those of them that get canaries.
	targets, hosts []*target
	reports        fingerprints
}

// Rerun runs the selected tests again in a fresh box, which it may leave dirty.
// It repeats as little of the command as gives the expected results, and ends
// with the whole command if nothing less does.
func Rerun(ctx context.Context, box *sandbox.Box, req Request, selection Selection) (Confirmation, error) {
	r := &rerun{session: newSession(box, req), Selection: selection}
	r.targets = r.targetsOf(r.Tests, len(r.Tests), false)
	var confirmation Confirmation
	if r.Canary {
		confirmation.Unplaced = r.chooseHosts()
	}
	if len(r.targets) == 0 {
		return confirmation, nil
	}
	if exit, err := r.runEarlierSteps(ctx); err != nil || exit.Limit != "" {
		return Confirmation{Exit: exit}, err
	}
	var err error
	if r.reports, err = r.fingerprintReports(ctx); err != nil {
		return Confirmation{}, err
	}
	if err := r.readSources(ctx); err != nil {
		return Confirmation{}, err
	}
	attempts, err := r.search(ctx)
	if err != nil {
		return Confirmation{}, err
	}
	for _, a := range attempts {
		confirmation.Rounds = append(confirmation.Rounds, a.round)
		confirmation.Exit.Duration += a.exit.Duration
		if !a.exit.OK() && (a.exit.Limit != "" || !r.Canary || !a.agrees()) {
			confirmation.Exit.Code, confirmation.Exit.Limit = a.exit.Code, a.exit.Limit
		}
	}
	if last := attempts[len(attempts)-1]; last.agrees() {
		confirmation.Bench = &Bench{*r, last.width, last.exit.Duration}
	}
	confirmation.AsBefore = r.failAsBefore(attempts)
	confirmation.Canaries = slices.MaxFunc(attempts, func(a, b *attempt) int { return a.weight() - b.weight() }).canaries
	return confirmation, nil
}

// chooseHosts settles which suites get canaries, and says why if one cannot.
func (r *rerun) chooseHosts() (unplaced string) {
	if len(r.Tests) == 0 {
		if r.targets = r.nearestTargets(); len(r.targets) == 0 {
			return "no test file can take a canary"
		}
	}
	for _, t := range r.targets {
		if t.runner == nil || t.runner.Canary == nil {
			unplaced = fmt.Sprintf("the results come as %s from a runner whose tests cannot be edited", t.reportsAs)
		} else if _, err := t.runner.Canary(t.Site); err != nil {
			unplaced = fmt.Sprintf("%q cannot take a canary: %v", t.Suite, err)
		} else {
			r.hosts = append(r.hosts, t)
		}
	}
	r.hosts = sample(r.hosts)
	return unplaced
}

// widths lists the ways to run the selection, narrowest first.
func (r *rerun) widths() []width {
	all := []width{byName, byFile, wholeCommand, fromSource}
	patternBytes := 0
	for _, test := range r.Tests {
		patternBytes += 2*len(test.Name) + 2
	}
	switch {
	case len(r.calls()) > maxReplays || slices.ContainsFunc(r.targets, func(t *target) bool { return len(t.calls) == 0 }):
		return all[wholeCommand:]
	case patternBytes > maxPatternBytes:
		return all[byFile:]
	}
	return all
}

// calls lists the invocations that loaded a target, in order.
func (r *rerun) calls() []int {
	var calls []int
	for _, t := range r.targets {
		calls = append(calls, t.calls...)
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// search widens the rerun until the results are as expected, and returns the rounds at that width.
func (r *rerun) search(ctx context.Context) ([]*attempt, error) {
	var last *attempt
	rounds := max(r.Repeat, 1)
	for _, w := range r.widths() {
		if w == fromSource && (last.canariesFailed() || !last.agrees()) {
			break
		}
		first, err := r.tryCanaries(ctx, w)
		if err != nil {
			return nil, err
		}
		last = first
		switch {
		case first.exit.Limit != "" || first.canaryPassed():
			return []*attempt{first}, nil
		case first.agrees() && first.canariesFailed():
			return r.repeat(ctx, first, rounds, func(*attempt) bool { return false })
		case first.contrary > 0 && w < wholeCommand:
			// Widening until the test obliges would hide a flaky one.
			tries, err := r.repeat(ctx, first, 1+flakyTries, (*attempt).agrees)
			if err != nil || tries[len(tries)-1].agrees() || r.failAsBefore(tries) {
				return tries, err
			}
			rounds = max(rounds, 2)
		}
	}
	return []*attempt{last}, nil
}

// tryCanaries runs one round, and runs it again with the plainest canaries where ours were not reported as run.
func (r *rerun) tryCanaries(ctx context.Context, w width) (*attempt, error) {
	for _, t := range r.hosts {
		t.Plain = false
	}
	a, err := r.attempt(ctx, w)
	if err != nil || a.exit.Limit != "" || a.canaryPassed() || len(a.doubtful) == 0 {
		return a, err
	}
	// The whole command is slow, and if the tests ran, our edit did not break their file.
	if w >= wholeCommand && a.agrees() && !a.escaped[results.Skipped] {
		return a, nil
	}
	for t, skipped := range a.doubtful {
		// A skip is a matter of Edit.Exclusive, which a full canary can put right.
		t.Plain, t.Skipped = !skipped, t.Skipped != skipped
	}
	return r.attempt(ctx, w)
}

// repeat runs further rounds like the first, up to count in all or until stop accepts one.
func (r *rerun) repeat(ctx context.Context, first *attempt, count int, stop func(*attempt) bool) ([]*attempt, error) {
	attempts := []*attempt{first}
	for len(attempts) < count {
		a, err := r.attempt(ctx, first.width)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
		if a.exit.Limit != "" || a.canaryPassed() || stop(a) {
			break
		}
	}
	return attempts, nil
}
