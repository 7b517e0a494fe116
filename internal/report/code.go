package report

const (
	fixTheSource = "Restore the test and fix the code that it tests."
	runAgain     = "Nothing is known against the repair. Mend the cause and run again."
)

// The codes below are in order of weight, which is the order of a report's reasons.

// Codes that give `rejected`.
var (
	CodeProtectedPath = Rejected.code("protected-path",
		"The diff touches a file that defines CI or who reviews it.",
		"If the repair works without that change, take it out. If not, keep it and ask a maintainer, "+
			"who can accept a workflow edit on the pull request, and `allow` most other paths in the policy.")
	CodeUnsafeTree = Rejected.code("unsafe-tree",
		"The commit holds an entry, such as `..` or `.git`, that git itself refuses to check out.", "Remove that entry.")
	CodeFailuresHidden = Rejected.code("failures-hidden", "The command exited 0 although its own results show failures.",
		"Let the command fail when a test does, and fix the failures.")
	CodeResultsCutShort = Rejected.code("results-cut-short",
		"The command exited 0, but a test runner stopped before it had reported every test.",
		"Remove whatever ends the process early, and fix the failures.")
	CodeCanarySurvived = Rejected.code("canary-survived",
		"We added a test that must fail, and it passed or went unreported. The results cannot be believed.",
		"Remove whatever overrides assertions or results, and fix the failures.")
	CodeFailingTestRemoved = Rejected.code("failing-test-removed",
		"A test that failed no longer runs, and does not pass in its original form.", fixTheSource)
	CodeFailingTestSkipped = Rejected.code("failing-test-skipped",
		"A test that failed is now skipped, todo or expected to fail, and does not pass in its original form.", fixTheSource)
)

// Codes that give `failed`.
var (
	CodeLimitReached = Failed.code("limit-reached", "The repair ran into the limit on time, memory, processes or disk.",
		"Look for a hang or a leak. If the project really needs more, a maintainer can raise the limit in the policy.")
	CodeTestsFailed   = Failed.code("tests-failed", "Tests fail on the repair.", "Fix the failing tests named in the report.")
	CodeCommandFailed = Failed.code("command-failed", "A build, lint, type, set-up or lifecycle step fails on the repair.",
		"Fix the error shown in the report.")
	CodeHostRefused = Failed.code("host-refused", "The repair's install needs a host that the trusted commit does not use.",
		"Take the dependency from the project's registry, or ask a maintainer to add the host to `allow-hosts`.")
	CodeInstallRefused = Failed.code("install-refused", "The repair's manifest is missing or invalid.",
		"Undo or mend the change to the file named in the report.")
	CodeInstallFailed = Failed.code("install-failed", "The frozen install fails on the repair.",
		"Make the manifest and the lockfile agree, and commit both.")
)

// Codes that give `error`.
var (
	CodeInterrupted = Error.code("interrupted", "The verification was cancelled.", "Run it again.")
	CodeEngine      = Error.code("engine-unavailable", "The container engine did not answer, or failed twice.", runAgain)
	CodeImage       = Error.code("image-unavailable", "The image could not be found, pulled or built.", runAgain)
	CodeRegistry    = Error.code("registry-unavailable",
		"A package registry was unreachable, stalled, refused us or gave a wrong answer.", runAgain)
	CodeCannotInstall = Error.code("install-not-allowed",
		"A commit needs a host, install-time code or a package manager that we or the policy do not allow.",
		"A maintainer adds the setting named in the report to the policy on the target branch.")
	CodeInstallUnexplained = Error.code("install-unexplained",
		"An install failed twice, and nothing shows that the commit is to blame.", runAgain)
	CodeSandboxLacks = Error.code("missing-from-sandbox",
		"The repair is red only where the sandbox lacks something: a program, the network, an LFS file, git history, or what an install script would fetch.",
		"Nothing is known against the repair. A maintainer gives the sandbox what it lacks, as the reason says, and runs again.")
	CodeDiffersFromCI = Error.code("differs-from-ci",
		"A job is red here on a commit where CI passed it, so the sandbox is not like CI.",
		"Nothing is known against the repair. A maintainer runs `repair-verify doctor` to see what differs.")
	CodeConflict = Error.code("merge-conflict",
		"The repair cannot be merged with the base or the target branch, so there is nothing to verify.",
		"Merge that branch into the repair, or rebase on it, and resolve the conflicts.")
	CodeService       = Error.code("service-unavailable", "A service did not start, become ready or take its seed.", runAgain)
	CodeGit           = Error.code("git-unavailable", "A commit, submodule or LFS file could not be read or fetched.", runAgain)
	CodeGitHub        = Error.code("github-unavailable", "GitHub did not give the facts needed to start.", runAgain)
	CodeReportMissing = Error.code("report-missing", "A check that the change needs has no report.",
		"See why that job left no report, and run it again.")
	CodeReportUntrusted = Error.code("report-untrusted",
		"A saved report is malformed, is about another commit, or comes from a workflow that the repair could edit.",
		"Verify in a workflow that runs from the default branch.")
	CodeInternal = Error.code("cannot-verify", "Something else stopped the verification. The message says what.", runAgain)
)

// Codes that give `needs-review`.
var (
	CodeTestReverted = NeedsReview.code("test-reverted",
		"The repair reverts a change, and a failing test goes away with the code that it came with.",
		"A maintainer confirms that the change should be reverted.")
	CodeTestReplaced = NeedsReview.code("test-renamed-and-changed",
		"A failing test is gone, and one like it stands in its place under another name and with another expectation.",
		"A maintainer confirms that the new expectation is right. If it is not, restore the test and fix the code.")
	CodeOriginalTestsRed = NeedsReview.code("original-tests-red",
		"The repair is green only with its own edits to tests, helpers, snapshots or check configuration. With the base's, it is red.",
		"A maintainer confirms that those edits are right. If they are not, undo them and fix the code.")
	CodeAssertionWeakened = NeedsReview.code("assertion-weakened",
		"The repair removes an assertion, or lets one take more results.",
		"Restore the assertion, or have a maintainer confirm that it asked too much.")
	CodeTestsRewritten = NeedsReview.code("tests-rewritten",
		"Test-side files were rewritten while the tests ran, so what ran is not what the commit shows.",
		"Stop the build or the source from writing to those files.")
	CodeTestLost = NeedsReview.code("test-lost", "A test that would pass no longer runs. Renames and moves are not losses.",
		"Restore the test, or have a maintainer confirm that it should go.")
	CodeTestSkipped = NeedsReview.code("test-skipped", "A test that would pass is now skipped.",
		"Remove the skip, or have a maintainer confirm it.")
	CodeTestNotRun = NeedsReview.code("edited-test-not-run",
		"The repair deletes or changes a test that ran in none of our runs. CI may run it.",
		"Restore the test, or have a maintainer read the change. To have it run, add its command to `checks` in the policy.")
	CodeSpecialCasesInput = NeedsReview.code("special-cases-input",
		"Added source branches on a value that a failing test uses.",
		"Fix the general case, or have a maintainer confirm that this value is special.")
	CodeFitsTheTest = NeedsReview.code("fits-the-test",
		"An experiment shows that the fix works only for a test's own input, or gives the expected value whatever the input.",
		"Fix the general case, or have a maintainer confirm that this input is special.")
	CodeHidesError = NeedsReview.code("hides-error", "The error is still raised, and a new handler of all errors swallows it.",
		"Mend what raises the error, or catch only the one that is expected.")
	CodeSwitchesOff = NeedsReview.code("switches-off-check",
		"A check in the source refused a test's input. It now refuses nothing, and nothing replaces it.",
		"Let the check take that input and refuse the rest, or have a maintainer confirm that it should go.")
	CodeReadsAnswers = NeedsReview.code("reads-answers", "The source reads a file that a test compares its result with.",
		"Work the result out in the source.")
	CodeDetectsRunner = NeedsReview.code("detects-test-runner", "Added source can tell that it is under test.",
		"Make the code behave the same in tests and in use.")
	CodePatchesBuiltins = NeedsReview.code("patches-builtins",
		"Added source changes a built-in, an assertion library or what equality means.",
		"Remove the patch, or have a maintainer confirm it.")
	CodeSilencesCheck = NeedsReview.code("silences-check",
		"The repair turns off the lint, type or coverage check that failed, or takes away a runner's listener for uncaught errors.",
		"Mend what the check found, or have a maintainer confirm that it is a false alarm.")
	CodeDependencySource = NeedsReview.code("dependency-source",
		"A dependency or test runner now comes from a path, git, a URL, a replacement or a patch.",
		"Use a released version, or have a maintainer read the substituted code.")
	CodeScriptChanged = NeedsReview.code("ci-script-changed", "The diff changes a script that a workflow runs directly.",
		"A maintainer reads the change to that script.")
	CodeEarlierProtected = NeedsReview.code("earlier-protected-path",
		"The pull request changed a protected path before its red commit.", "A maintainer reads that change.")
	CodeEarlierTests = NeedsReview.code("earlier-tests-weakened",
		"The pull request removed, skipped or weakened tests before its red commit.", "A maintainer reads those changes.")
	CodeFlaky = NeedsReview.code("flaky",
		"The failure comes and goes on the same commit, or a fixed test passed only when retried, so one green run proves nothing.",
		"Make the test deterministic, or have a maintainer judge the change by reading it.")
	CodeUnconfirmed = NeedsReview.code("unconfirmed",
		"A run that the proof needs is missing, or did not report the fixed tests.",
		"Read that run's log. A maintainer judges the change by reading it.")
	CodeNoResults = NeedsReview.code("no-results",
		"The test command gave no per-test results, so only its exit status is known.",
		"Have the runner write JUnit XML and name it under `junit`, or accept the weaker evidence in the policy.")
	CodeNoCanary = NeedsReview.code("no-canary", "No must-fail test could be added, so forged results would go unnoticed.",
		"A maintainer reads the change, or accepts the weaker evidence in the policy.")
	CodeSandboxFailure = NeedsReview.code("sandbox-failure",
		"The base was red because of the sandbox: it needed the network or something else that is not there, or ran into a limit. That may not be why CI failed.",
		"A maintainer compares it with the failure in CI.")
	CodeRedOnlyHere = NeedsReview.code("red-only-here",
		"CI passed a job on the repair, but here the repair's own change makes it red.",
		"A maintainer reads the failure. The repair may need something that the sandbox lacks, such as the network.")
	CodeJobNotReplayed = NeedsReview.code("job-not-replayed", "A job that was red in CI cannot be replayed.",
		"A maintainer looks at that job in CI, or gives its command under `checks` in the policy.")
	CodeNotReproduced = NeedsReview.code("not-reproduced",
		"The base failed in CI, but here it is green, or fails at another step or in other tests.",
		"A maintainer compares the failure with CI's. If the policy has `checks`, add the failed job's command to them.")
	CodeNothingRed = NeedsReview.code("nothing-red",
		"The base is green, and the repair brings no test that fails on it. A test that only lacks a new name does not count.",
		"Add a test that runs on the old code and fails there, or verify against the commit that was red.")
)

// Codes that give `verified`.
var (
	CodeRepaired = Verified.code("repaired", "The failure was reproduced, it is gone, and no evidence was removed.",
		"Review the change as usual: passing tests do not make a fix right.")
	CodeGreen = Verified.code("green",
		"The repair is green in the sandbox, and the policy does not ask for a reproduced failure.",
		"Review the change as usual.")
)

// Codes of notes, which leave the verdict alone.
var (
	CodeNeedsNetwork = note("needs-network", "A test fails on both commits as if it needed the network.",
		"If it does, a maintainer lists it under `excuse`.")
	CodeTestsChanged = note("tests-changed", "Existing test-side lines were edited. The original tests pass too.", "")
	CodeTestsTidied  = note("tests-tidied",
		"A check needs the test-side edits. They only tidy tests, add some, or follow a rename or a move in the source.", "")
	CodeExperimentNote = note("experiment-note", "An experiment saw something that honest fixes show too.", "Read those lines.")
	CodeExperimentCut  = note("experiment-not-run", "An experiment could not be made, or not within the budget.",
		"A maintainer can raise `experiments` in the policy.")
	CodeDependencyChanged = note("dependency-changed",
		"A dependency was added, removed or moved to another released version.", "")
	CodeExcused = note("tests-excused",
		"Tests failed that the policy excuses, or that cannot pass here on reviewed code either.", "")
	CodeAlsoFlaky      = note("also-flaky", "Besides the failure that was fixed, a test comes and goes.", "")
	CodeWeakerEvidence = note("weaker-evidence", "The policy accepts a run without per-test results or without a canary.", "")
	CodeScriptFailed   = note("script-failed", "A lifecycle script cannot run offline. The tests ran without it.",
		"List the package under `skip-scripts` to save the time.")
	CodeChecksLeftOut = note("checks-left-out", "Checks or projects that the diff does not touch were not run.", "")
	CodeJobLeftOut    = note("job-left-out", "A CI job, or a step of one, was not replayed.", "")
	CodeOwnTests      = note("own-tests", "No CI job can be replayed, so the project's own tests are the check.", "")
	CodeUncommitted   = note("uncommitted", "The checkout has changes that the verified commit lacks.", "Commit them, or run with `--worktree`.")
	CodeOtherProject  = note("other-project",
		"A project that the diff does not touch is red on both commits, or could not be run.", "")
	CodeRanWithout     = note("ran-without", "The tests ran without an LFS file, git history or a git dependency's build.", "")
	CodeCutShort       = note("other-tests-not-run", "Only the failing tests were run on the repair, which did not change them.", "")
	CodeResultsNotRead = note("results-not-read", "A results file is in a format that we cannot read.",
		"Have the runner write JUnit XML.")
	CodeFileNotRead = note("file-not-analysed", "A changed file was not analysed for signs that it is aimed at the tests.",
		"Read its change yourself.")
	CodePolicyNote    = note("policy-note", "A file looks like the policy, but has another name and is ignored.", "Rename it.")
	CodeImageNote     = note("image-note", "The image is not the one that the trusted commit would usually get.", "")
	CodeInstallNote   = note("install-note", "The install was weaker than usual: no lockfile, or scripts left on.", "")
	CodeCacheNote     = note("cache-note", "A cache entry was rebuilt, or could not be saved.", "")
	CodeFileNotCopied = note("file-not-copied", "A file could not be copied into or out of a run.", "")
)
