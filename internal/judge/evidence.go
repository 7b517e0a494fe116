package judge

import (
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// Phase is the part of a run that decided it.
type Phase string

// The phases of a run, in order.
const (
	PhasePlan    Phase = "plan"
	PhaseInstall Phase = "install"
	PhaseSetup   Phase = "setup command"
	PhaseTest    Phase = "command"
)

// Run is what one run of a check showed.
type Run struct {
	Phase Phase
	// JobStep names the step that failed a CI job.
	JobStep string
	// Steps are those of a CI job that ran, up to that one.
	Steps []StepRun
	Code  int
	// Masked says that the command was made to go on past failed tests, so Code is that of its other steps.
	Masked bool
	// Unsupported says that the plan failed by a limit of ours.
	Unsupported bool
	// Limit is the policy key of the limit that was hit, if any.
	Limit   string
	Took    time.Duration
	Results results.Set
	// Output is the part of the output that says what went wrong.
	Output       string
	RefusedHosts []string
	// Scripts lists the lifecycle scripts that failed. The run went on without them.
	Scripts []Script
	Gaps    []Gap
	// Rewritten lists test-side files that differ after the run, and Touched
	// those that were written to and ended as they began.
	Rewritten, Touched []string
}

// Script is a lifecycle script that failed.
type Script struct {
	Package, Output string
	// Own is set for a script of the project, as opposed to a dependency.
	Own bool
	// FailsToCompile is set for an own script whose output has a compiler's error.
	FailsToCompile bool
}

// Rerun is what rerunning chosen tests showed, one set of results a round.
type Rerun struct {
	// Whole is the command run again, for a failure that no test carries.
	Whole *Run
	// Stopped says why the tests could not be rerun to their end.
	Stopped  string
	Rounds   []results.Set
	Canaries []Canary
	// Unplaced says why no canary could be placed.
	Unplaced string
}

// Canary is how a test that must fail ended. Status is empty if it went unreported.
type Canary struct {
	Suite, Assertion string
	Status           results.Status
}

// TestEdits says of what kind the test-side edits are.
type TestEdits struct {
	// Follows means that they only keep up with a rename or a move, and Tidies that they keep every assertion and value.
	Follows, Tidies bool
	// Renames means that they follow one, without which the tests may fail.
	Renames bool
	// Added holds the titles of the new tests.
	Added []string
	// Weakened lists the assertions that are gone or take more, and Values the literals that stand in place of others.
	Weakened, Values []report.Edit
}

// Evidence is all that is known about one check, as plain data. A run that is nil did not happen.
type Evidence struct {
	Check      config.Check
	RequireRed bool
	// FailedJob names the CI job that failed on the base, if one is known.
	FailedJob string
	// IsJob says that the check replays a CI job, which nobody chose for this repair.
	IsJob bool
	CI    CI
	// PlannedSteps names the job's steps, and ReviewedSteps are those that ran on reviewed code.
	PlannedSteps  []string
	ReviewedSteps []StepRun
	// SeveralSteps says that the command is a script of several, so a failure may hide the rest.
	SeveralSteps bool
	// Bystander says that the diff does not touch the check's project, so only its effect there counts.
	Bystander bool
	// InstallCommand is the project's ordinary install, with scripts on.
	InstallCommand string
	// SameDependencies says that both commits asked for the same install.
	SameDependencies bool
	// ChangedLines holds the lines that the repair adds and removes, prose aside.
	// ChangedSettings holds those of them in manifests, lockfiles and settings.
	ChangedLines, ChangedSettings string
	// Answers holds what the commits say to each Question, by its key.
	Answers map[string]Answer

	Red, Repair *Run
	// FailedOnce holds the tests that failed in runs of the repair's source which a later one replaced.
	FailedOnce []results.Test
	// TestSideChanged says that the original tests are owed a run.
	TestSideChanged bool
	Original        *Run
	Edits           []report.Edit
	TestEdits       TestEdits
	// OriginalSuites ran the edited suites as they were, where another step kept Original from showing that they pass.
	OriginalSuites *results.Set
	// NewTests ran the repair's tests on the base's source.
	NewTests *Run
	// NewNames is set if NewTests is red only for want of these names, which the repair adds.
	NewNames []string
	// EarlierChanged says that the merge base's tests are owed a run.
	EarlierChanged bool
	Earlier        *Run

	Confirmation, RedRerun *Rerun
	Signals                []report.Reason
}
