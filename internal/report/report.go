// Package report defines the one value that every output is rendered from,
// and the reasons that it can give. It imports no other package of ours.
package report

// Schema is the version of the JSON format.
const Schema = 1

// Report is the outcome of verifying one repair.
type Report struct {
	Schema  int     `json:"schema"`
	Version string  `json:"version"`
	Verdict Verdict `json:"verdict"`
	// Summary is the one sentence that a maintainer can act on.
	Summary string `json:"summary"`
	// Next says what to do.
	Next string `json:"next"`
	// Actor is who must act: the repair's "author", a "maintainer", or the machine's "operator". A verified repair has none.
	Actor Actor `json:"actor,omitempty"`
	// Reasons decide the verdict, the weightiest first. Notes do not.
	Reasons []Reason `json:"reasons"`
	Notes   []Reason `json:"notes"`
	// NotChecked repeats the notes that name what the verdict does not cover.
	NotChecked []Reason `json:"not_checked,omitzero"`

	Base       string      `json:"base"`
	Head       string      `json:"head"`
	Trusted    string      `json:"trusted"`
	BaseChoice *BaseChoice `json:"base_choice,omitempty"`
	// UncommittedOn is set when the repair is uncommitted work on top of this commit. Head is then in no repository.
	UncommittedOn string `json:"uncommitted_on,omitempty"`
	// MergedWith is the commit that the repair was merged with, when it did not already hold it.
	MergedWith string `json:"merged_with,omitempty"`
	Change     Change `json:"change"`
	// Fix tells the hunks that made the checks green from the rest.
	Fix *Fix `json:"fix,omitempty"`

	// Image is the first check's, and Tests adds up all checks.
	Image  Image   `json:"image"`
	Tests  Tests   `json:"tests"`
	Checks []Check `json:"checks"`
	// Required names each check that this change needs, whether or not it ran here.
	Required []string `json:"required_checks"`
	// GateOnly says that the Action found no failure to reproduce, and so ran nothing but the gate.
	GateOnly bool `json:"gate_only,omitempty"`

	Stages  []Stage `json:"stages"`
	Seconds float64 `json:"seconds"`
	// Replay is the command that repeats this verification.
	Replay string `json:"replay"`
	// OutputDir holds the logs and artifacts.
	OutputDir string    `json:"output_dir,omitempty"`
	Approval  *Approval `json:"approval,omitempty"`
}

// Reason is one finding.
type Reason struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Check   string `json:"check,omitempty"`
	// Detail is the failure's own words, on any number of lines.
	Detail string `json:"detail,omitempty"`
	// Policy holds the policy lines that would lift this reason.
	Policy string `json:"policy,omitempty"`
	Edits  []Edit `json:"edits,omitempty"`
	// Cause is the change since which the original tests fail.
	Cause *Cause `json:"cause,omitempty"`
}

// Fix divides the changed source.
type Fix struct {
	// Needed are the hunks without which a fixed check fails again.
	Needed []Hunk `json:"needed,omitempty"`
	// Unneeded can all be taken back at once, and what was fixed still passes.
	Unneeded []Hunk `json:"unneeded,omitempty"`
}

// Hunk is one run of changed lines.
type Hunk struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Added and Removed count its lines. Old and New hold the first of them.
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

// Cause is a commit that changed a behaviour.
type Cause struct {
	Commit string `json:"commit"`
	Hunks  []Hunk `json:"hunks,omitempty"`
}

// Edit shows test-side lines before and after the repair.
type Edit struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// BaseChoice says how the red commit was found.
type BaseChoice struct {
	Why       string `json:"why"`
	RunURL    string `json:"run_url,omitempty"`
	FailedJob string `json:"failed_job,omitempty"`
	MergeBase string `json:"merge_base,omitempty"`
}

// Change is the size of the diff.
type Change struct {
	Files     int      `json:"files"`
	Lines     int      `json:"lines"`
	TestFiles []string `json:"test_files"`
	// Mechanical says that a check needs the test-side edits, and that they change no expectation.
	Mechanical bool `json:"mechanical,omitempty"`
}

// Image identifies what the tests ran in.
type Image struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Tests compares the red run with the repair run. The lists hold names.
type Tests struct {
	Fixed        []string `json:"fixed"`
	StillFailing []string `json:"still_failing"`
	NewlyFailing []string `json:"newly_failing"`
	Lost         []string `json:"lost"`
	NewlySkipped []string `json:"newly_skipped"`
	Added        []string `json:"added"`
	Excused      []string `json:"excused"`
	StillPassing int      `json:"still_passing"`
	// Details describes the listed tests that failed, vanished or were skipped.
	Details []Test `json:"details"`
}

// Test is one row of the before-and-after table.
type Test struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Before and After are "passed", "failed", "skipped" or "absent".
	Before  string `json:"before"`
	After   string `json:"after"`
	Message string `json:"message,omitempty"`
}

// Check is the outcome of one named check.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	WasRed  bool    `json:"was_red"`
	// RedInCI says that the check replays a job that failed on the base in CI.
	RedInCI        bool   `json:"red_in_ci,omitempty"`
	Directory      string `json:"directory"`
	PackageManager string `json:"package_manager,omitempty"`
	Command        string `json:"command,omitempty"`
	Image          Image  `json:"image"`
	Runs           []Run  `json:"runs"`
	// Workflow is the file of the CI job that the check replays, if it does.
	Workflow string `json:"workflow,omitempty"`
}

// The names of runs.
const (
	RunRed          = "red"
	RunRepair       = "repair"
	RunOriginal     = "original-tests"
	RunNewTests     = "new-tests"
	RunConfirmation = "confirmation"
	RunRedRerun     = "red-rerun"
	RunMergeBase    = "merge-base"
)

// Run is one run of a check's command.
type Run struct {
	Name     string  `json:"name"`
	Green    bool    `json:"green"`
	ExitCode int     `json:"exit_code"`
	Passed   int     `json:"passed"`
	Failed   int     `json:"failed"`
	Skipped  int     `json:"skipped"`
	Seconds  float64 `json:"seconds"`
	Cached   bool    `json:"cached,omitempty"`
	// Log and Artifacts are relative to the report's OutputDir.
	Log       string   `json:"log,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"`
	// Changed lists the tracked files that the run changed.
	Changed []string `json:"changed_files,omitempty"`
	// FailedStep is the step of a CI job that made the run red.
	FailedStep string `json:"failed_step,omitempty"`
}

// Stage is one timed step of the pipeline.
type Stage struct {
	Name    string  `json:"name"`
	Outcome string  `json:"outcome,omitempty"`
	Seconds float64 `json:"seconds"`
	// Saved is what the stage took when its cached result was made.
	Saved float64 `json:"saved_seconds,omitempty"`
}

// Approval records who accepted a needs-review verdict.
type Approval struct {
	By     string `json:"by"`
	Commit string `json:"commit"`
	Codes  []Code `json:"codes"`
}
