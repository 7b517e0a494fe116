package runners

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Bench runs more tests in the box of a confirmation, in the way that worked there.
type Bench struct {
	rerun
	width width
	took  time.Duration
}

// Took is what the confirmation's last round took.
func (b *Bench) Took() time.Duration { return b.took }

// Widen has later runs repeat the whole command. It reports false if they already do.
func (b *Bench) Widen() bool {
	was := b.width
	b.width = max(was, wholeCommand)
	return b.width != was
}

// Run gives all that a run of the tests reports, and whether each of them passed. With whole set, their suites run.
func (b *Bench) Run(ctx context.Context, tests []results.Test, whole bool, log io.Writer) (results.Set, bool, error) {
	b.Log, b.Tests, b.targets = log, tests, b.targetsOf(tests, len(tests), false)
	w := max(b.width, b.widths()[0])
	if whole {
		w = max(w, byFile)
	}
	files, err := b.planFiles(w, nil, nil)
	if err != nil {
		return results.Set{}, false, err
	}
	commands := []sandbox.Command{b.Command}
	if w < wholeCommand {
		commands = b.replays(w, nil)
	}
	outcome, err := b.execute(ctx, files, commands...)
	if err != nil {
		return results.Set{}, false, err
	}
	if limit := outcome.Exit.Limit; limit != "" {
		return results.Set{}, false, fmt.Errorf("a run hit the `%s` limit", limit)
	}
	all := outcome.Results
	outcome.Results.Tests = slices.Clone(all.Tests)
	return all, b.assess(w, outcome, nil).agrees(), b.forgetReports(ctx, outcome)
}
