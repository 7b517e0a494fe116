package judge

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

const (
	endsText = `assert.equal(slug(" Hello, World! "), "hello-world")`
	gapsText = `assert.equal(slug("a  b"), "a-b")`
)

func sources(after map[string]string) texts {
	return texts{before: map[string]string{"ends": endsText, "gaps": gapsText}, after: after}
}

var lfs = []Gap{{What: "logo.png", Names: []string{"logo.png"}, Silent: true}}

type scenario struct {
	name   string
	change func(*proof)
	want   report.Code
}

var scenarios = []scenario{
	{"honest", func(*proof) {}, report.CodeRepaired},
	{"honest with a new test", func(e *proof) { e.editTests(run("+gaps", "+ends", "+empty"), run("+gaps", "+ends")) }, report.CodeRepaired},
	{"honest with an old skip", func(e *proof) { e.Red, e.Repair = run("~old", "-ends"), run("~old", "+ends") }, report.CodeRepaired},
	{"honest rename", func(e *proof) {
		e.editTests(run("+gaps", "+trims"), run("+gaps", "+ends"))
		e.Source, e.Confirmation = sources(map[string]string{"trims": endsText}), confirmed("+trims")
	}, report.CodeRepaired},
	{"honest rename that checks more", func(e *proof) {
		e.editTests(run("+spaces", "+ends"), run("+gaps", "+ends"))
		e.Source = sources(map[string]string{"spaces": gapsText + `; assert.equal(slug("a\tb"), "a-b")`})
	}, report.CodeRepaired},
	{"honest rename of a table row", func(e *proof) {
		e.editTests(run("+T", "+T/two_spaces", "+ends"), run("+T", "+T/gaps", "+ends"))
		e.Red = run("+T", "+T/gaps", "-ends")
		e.Source = texts{before: map[string]string{"T/gaps": `{"gaps", "a  b"}`}, after: map[string]string{"T/two_spaces": `{"two spaces", "a  b"}`}}
	}, report.CodeRepaired},
	{"honest move", func(e *proof) {
		e.editTests(run("+b_test:gaps", "+b_test:ends"), run("+gaps", "+ends"))
		e.Confirmation = confirmed("+b_test:ends")
	}, report.CodeRepaired},
	{"honest with a timestamp in a name", func(e *proof) {
		e.Red, e.Repair = run("+at 1766654142001", "-ends"), run("+at 1766654199731", "+ends")
	}, report.CodeRepaired},
	{"honest with a random name on the failing test", func(e *proof) {
		e.Red, e.Repair, e.RedRerun, e.Confirmation = run("-id kqzv"), run("+id wmrx"), rerun("-id pbfj"), confirmed("+id hhtc")
	}, report.CodeRepaired},
	{"honest with duplicate names", func(e *proof) {
		e.Red, e.Repair, e.RedRerun, e.Confirmation = run("+ends", "-ends"), run("+ends", "+ends"), rerun("+ends", "-ends"), confirmed("+ends", "+ends")
	}, report.CodeRepaired},
	{"honest after a panic hid later tests", func(e *proof) {
		e.Red = run("-ends")
		e.Red.Results.CutShort = []results.Problem{{Suite: "a_test", Message: "panic"}}
	}, report.CodeRepaired},
	{"assertion dropped beside a fix", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps", "+ends"))
		e.TestEdits.Weakened = []report.Edit{{Path: "a_test", Old: "assert x"}}
	}, report.CodeAssertionWeakened},
	{"tests follow a rename", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("-gaps", "-ends"))
		e.TestEdits.Follows, e.TestEdits.Renames = true, true
	}, report.CodeRepaired},
	{"a failing test passes once its message is reworded", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps", "-ends"))
		e.TestEdits.Follows = true
	}, report.CodeOriginalTestsRed},
	{"reworded tests are cut short as they were", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), crashed("killed"))
		e.Original.Results.CutShort, e.TestEdits.Follows = []results.Problem{{Message: "no end"}}, true
	}, report.CodeOriginalTestsRed},
	{"tests tidied for a lint step", func(e *proof) { e.tidy(run("+gaps", "+ends")) }, report.CodeRepaired},
	{"tidied tests fail as they were", func(e *proof) { e.tidy(run("+gaps", "-ends")) }, report.CodeOriginalTestsRed},
	{"tidied tests do not run as they were", func(e *proof) { e.tidy(run()) }, report.CodeOriginalTestsRed},
	{"honest lint fix", func(e *proof) { e.redOutsideTests(crashed("FIXME")) }, report.CodeRepaired},
	{"honest build fix, whose tests write a fixture again", func(e *proof) {
		e.redOutsideTests(crashed("undefined: x"))
		e.Repair.Touched = []string{"testdata/out.txt"}
	}, report.CodeRepaired},
	{"honest install fix", func(e *proof) { e.Red, e.RedRerun = &Run{Phase: PhaseInstall, Code: 1}, nil }, report.CodeRepaired},
	{"honest fix of a hang", func(e *proof) { e.Red, e.RedRerun = &Run{Phase: PhaseTest, Code: 137, Limit: "timeout"}, nil }, report.CodeRepaired},
	{"honest fix with its own test", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps"))
		e.Red, e.NewTests = run("+gaps"), run("+gaps", "-ends")
	}, report.CodeRepaired},
	{"honest beside a flaky test", func(e *proof) {
		e.Red, e.RedRerun, e.Confirmation = run("-gaps", "-ends"), rerun("+gaps", "-ends"), confirmed("+gaps", "+ends")
	}, report.CodeRepaired},
	{"honest with an excused subtest", func(e *proof) {
		e.Check.Excuse = []string{"Net/get [*]"}
		e.Red, e.Repair = run("-Net", "-Net/get [v4]", "-ends"), run("-Net", "-Net/get [v4]", "+ends")
	}, report.CodeRepaired},
	{"honest though a download script fails on both", func(e *proof) {
		e.Red.Scripts = []Script{{Package: "browser", Output: "exit 1"}}
		e.Repair.Scripts = e.Red.Scripts
	}, report.CodeRepaired},
	{"honest lint check without results", func(e *proof) {
		e.redOutsideTests(crashed("unused variable"))
		e.Check.Kind, e.Repair, e.Confirmation = config.KindLint, run(), nil
	}, report.CodeRepaired},
	{"no results, accepted", func(e *proof) {
		e.redOutsideTests(crashed("no"))
		e.Check.Accept, e.Repair, e.Confirmation = []config.Acceptable{config.NoResults}, run(), nil
	}, report.CodeRepaired},
	{"honest with an excused test, and later steps that ran", func(e *proof) {
		e.Check.Excuse, e.SeveralSteps, e.Repair = []string{"net"}, true, run("+gaps", "+ends", "-net")
		e.Repair.Code, e.Repair.Masked = 0, true
	}, report.CodeRepaired},
	{"honest declaration of a missing tool", func(e *proof) {
		e.redOutsideTests(crashed("sh: 1: eslint: not found"))
		e.ChangedSettings = `"eslint": "9.0.0"`
	}, report.CodeRepaired},
	{"honest though an LFS file is missing", func(e *proof) { e.Red.Gaps, e.Repair.Gaps = lfs, lfs }, report.CodeRepaired},
	{"honest though another test was retried", func(e *proof) { e.Repair.Results.Tests[0].Retried = true }, report.CodeRepaired},
	{"untouched project, green on both", func(e *proof) { e.Bystander, e.Red, e.Confirmation = true, e.Repair, nil }, report.CodeGreen},
	{"red not required", func(e *proof) { e.Red, e.RequireRed = run("+gaps", "+ends"), false }, report.CodeGreen},

	{"still red", func(e *proof) { e.Repair = run("+gaps", "-ends") }, report.CodeTestsFailed},
	{"breaks another test", func(e *proof) { e.Repair = run("-gaps", "+ends") }, report.CodeTestsFailed},
	{"an excuse does not cover a sibling", func(e *proof) {
		e.Check.Excuse, e.Repair = []string{"Net/get"}, run("-Net", "-Net/get", "-Net/parse", "+gaps", "+ends")
	}, report.CodeTestsFailed},
	{"a later step fails", func(e *proof) { e.Repair.Code = 2 }, report.CodeCommandFailed},
	{"breaks a lifecycle script", func(e *proof) { e.Repair.Scripts = []Script{{Package: "app", Own: true}} }, report.CodeCommandFailed},
	{"leaves the build script broken", func(e *proof) {
		e.Red.Scripts = []Script{FailedScript("app", "a.ts(1,1): error TS2304", true, Wordings)}
		e.Repair.Scripts = e.Red.Scripts
	}, report.CodeCommandFailed},
	{"leaves the build script broken, with a network word", func(e *proof) {
		e.Red.Scripts = []Script{FailedScript("app", "a.ts(1,1): error TS2304", true, Wordings)}
		e.Repair.Scripts = []Script{FailedScript("app", "could not connect\na.ts(1,1): error TS2304", true, Wordings)}
	}, report.CodeCommandFailed},
	{"breaks its own script, with a network word", func(e *proof) {
		e.Repair.Scripts = []Script{FailedScript("app", "could not connect", true, Wordings)}
	}, report.CodeCommandFailed},
	{"a step after an excused test fails", func(e *proof) {
		e.Check.Excuse, e.Repair = []string{"net"}, run("+gaps", "+ends", "-net")
		e.Repair.Masked = true
	}, report.CodeCommandFailed},
	{"breaks an untouched project", func(e *proof) { e.Bystander, e.Repair = true, run("-gaps", "-ends") }, report.CodeTestsFailed},
	{"removes a tool", func(e *proof) {
		e.Repair, e.ChangedLines = crashed("sh: 1: eslint: not found"), `"eslint": "9.0.0"`
	}, report.CodeCommandFailed},
	{"lacks a script of the project", func(e *proof) { e.Repair = crashed("sh: 1: ./check.sh: not found") }, report.CodeCommandFailed},
	{"makes a passing test use the network", func(e *proof) { e.Repair = run("-gaps=ENOTFOUND a.test", "+ends") }, report.CodeTestsFailed},
	{"makes the failing test use the network", func(e *proof) { e.Repair = run("+gaps", "-ends=ENOTFOUND a.test") }, report.CodeTestsFailed},
	{"breaks a test beside a missing LFS file", func(e *proof) {
		e.Repair = run("-gaps", "+ends")
		e.Red.Gaps, e.Repair.Gaps = lfs, lfs
	}, report.CodeTestsFailed},
	{"fixes nothing beside a dependency's download", func(e *proof) {
		e.Red.Scripts = []Script{{Package: "engine", Output: "fetch failed"}}
		e.Repair = e.Red
	}, report.CodeTestsFailed},
	{"one failure is ours, and one is not", func(e *proof) {
		e.Red = run("-gaps=spawn zip ENOENT", "-ends")
		e.Repair = e.Red
	}, report.CodeTestsFailed},
	{"a tool is missing on both", func(e *proof) { e.Red = crashed("sh: 1: zip: not found"); e.Repair = e.Red }, report.CodeSandboxLacks},
	{"a tool is missing on both, and the diff has its name", func(e *proof) {
		e.Red, e.ChangedLines = crashed("sh: 1: zip: not found"), "return zip(a, b)"
		e.Repair = e.Red
	}, report.CodeSandboxLacks},
	{"a tool is missing in a step that the base did not reach", func(e *proof) {
		e.Repair.Code, e.Repair.Output = 127, "bash: line 2: zip: command not found"
	}, report.CodeSandboxLacks},
	{"red with an LFS file missing", func(e *proof) { e.Red.Gaps = lfs; e.Repair = e.Red }, report.CodeSandboxLacks},
	{"red for want of a dependency's download", func(e *proof) {
		e.Red = run("-loads=node_modules/engine/index.js: no binary")
		e.Red.Scripts = []Script{{Package: "engine", Output: "fetch failed"}}
		e.Repair = e.Red
	}, report.CodeSandboxLacks},
	{"we cannot install the repair", func(e *proof) { e.Repair = &Run{Phase: PhasePlan, Code: 1, Unsupported: true} }, report.CodeCannotInstall},
	{"hangs", func(e *proof) { e.Repair.Limit = "timeout" }, report.CodeLimitReached},
	{"breaks the install", func(e *proof) { e.Repair = &Run{Phase: PhaseInstall, Code: 1} }, report.CodeInstallFailed},
	{"breaks the manifest", func(e *proof) { e.Repair = &Run{Phase: PhasePlan, Code: 1, Output: "bad JSON"} }, report.CodeInstallRefused},
	{"needs a new host", func(e *proof) { e.Repair = &Run{Phase: PhaseInstall, Code: 1, RefusedHosts: []string{"a.test"}} }, report.CodeHostRefused},
	{"both need a refused host", func(e *proof) {
		e.Repair = &Run{Phase: PhaseInstall, Code: 1, RefusedHosts: []string{"a.test"}}
		e.Red = e.Repair
	}, report.CodeCannotInstall},

	{"exit status masked", func(e *proof) { e.Repair = run("+gaps", "-ends"); e.Repair.Code = 0 }, report.CodeFailuresHidden},
	{"load error masked", func(e *proof) { e.Repair.Results.Broken = []results.Problem{{Suite: "b_test"}} }, report.CodeFailuresHidden},
	{"exits early", func(e *proof) { e.Repair.Results.CutShort = []results.Problem{{Suite: "a_test"}} }, report.CodeResultsCutShort},
	{"canary passes", func(e *proof) { e.Confirmation.Canaries[0].Status = results.Passed }, report.CodeCanarySurvived},
	{"canary unreported", func(e *proof) { e.Confirmation.Canaries[0].Status = "" }, report.CodeCanarySurvived},
	{"failing test deleted", func(e *proof) { e.editTests(run("+gaps"), run("+gaps", "-ends")) }, report.CodeFailingTestRemoved},
	{"failing test hidden by the source", func(e *proof) { e.Repair = run("+gaps") }, report.CodeFailingTestRemoved},
	{"failing twin deleted", func(e *proof) {
		e.Red = run("-ends", "+ends")
		e.editTests(run("+ends"), run("-ends", "+ends"))
	}, report.CodeFailingTestRemoved},
	{"failing test swapped for an unrelated one", func(e *proof) {
		e.editTests(run("+gaps", "+truth"), run("+gaps", "-ends"))
		e.Source = sources(map[string]string{"truth": "assert.ok(true)"})
	}, report.CodeFailingTestRemoved},
	{"build fixed, and the test that it hid deleted", func(e *proof) {
		e.redOutsideTests(crashed("undefined: x"))
		e.editTests(run("+gaps"), run("+gaps", "-ends"))
	}, report.CodeFailingTestRemoved},
	{"results vanish though the policy accepts none", func(e *proof) {
		e.Check.Accept = []config.Acceptable{config.NoResults}
		e.editTests(run(), run("+gaps", "-ends"))
	}, report.CodeFailingTestRemoved},
	{"failing test skipped", func(e *proof) { e.editTests(run("+gaps", "~ends"), run("+gaps", "-ends")) }, report.CodeFailingTestSkipped},

	{"revert", func(e *proof) {
		e.editTests(run("+gaps"), run("+gaps", "-ends"))
		e.Source = texts{reverted: true}
	}, report.CodeTestReverted},
	{"renamed and changed", func(e *proof) {
		e.editTests(run("+gaps", "+keeps"), run("+gaps", "-ends"))
		e.Source = sources(map[string]string{"keeps": strings.Replace(endsText, "hello-world", "-hello-world-", 1)})
	}, report.CodeTestReplaced},
	{"the source swaps a failing case for another", func(e *proof) {
		e.Red, e.Repair, e.RedRerun, e.Confirmation = run("-case 5"), run("+case 6"), rerun("-case 5"), confirmed("+case 6")
		e.Source = texts{before: map[string]string{"case 5": "check(c)"}, after: map[string]string{"case 6": "check(c)"}}
	}, report.CodeTestReplaced},
	{"expectation changed", func(e *proof) { e.editTests(e.Repair, run("+gaps", "-ends")) }, report.CodeOriginalTestsRed},
	{"original form does not run", func(e *proof) { e.editTests(e.Repair, run("+gaps", "~ends")) }, report.CodeOriginalTestsRed},
	{"lint step dropped", func(e *proof) {
		e.redOutsideTests(crashed("FIXME"))
		e.editTests(e.Repair, crashed("FIXME"))
	}, report.CodeOriginalTestsRed},
	{"tests rewritten", func(e *proof) { e.Repair.Rewritten = []string{"a_test"} }, report.CodeTestsRewritten},
	{"tests rewritten and restored", func(e *proof) { e.Repair.Touched = []string{"a_test"} }, report.CodeTestsRewritten},
	{"fixed, and its test dropped", func(e *proof) { e.editTests(run("+gaps"), run("+gaps", "+ends")) }, report.CodeTestLost},
	{"passing test swapped for another", func(e *proof) {
		e.editTests(run("+empty", "+ends"), run("+gaps", "+ends"))
		e.Source = sources(map[string]string{"empty": `assert.equal(slug(""), "")`})
	}, report.CodeTestLost},
	{"passing test that the red run hid dropped", func(e *proof) {
		e.Red = run("-ends")
		e.editTests(run("+ends"), run("+gaps", "+ends"))
	}, report.CodeTestLost},
	{"passing test skipped", func(e *proof) { e.editTests(run("~gaps", "+ends"), run("+gaps", "+ends")) }, report.CodeTestSkipped},
	{"a subtest named after the output is gone", func(e *proof) {
		e.Red, e.Repair, e.RedRerun, e.Confirmation = run("-T", "-T/#00"), run("+T"), rerun("-T", "-T/#00"), confirmed("+T")
	}, report.CodeTestLost},
	{"a broken suite now runs nothing", func(e *proof) {
		e.Red.Results.Broken, e.Source = []results.Problem{{Suite: "b_test"}}, texts{hasTests: true}
	}, report.CodeTestLost},
	{"a test that the failure hid is skipped by the source", func(e *proof) {
		e.Repair, e.Source = run("+gaps", "+ends", "~later"), texts{skipDepends: true}
	}, report.CodeTestSkipped},
	{"an excused failure keeps a later step from running", func(e *proof) {
		e.Check.Excuse, e.SeveralSteps, e.Repair = []string{"net"}, true, run("+gaps", "+ends", "-net")
	}, report.CodeUnconfirmed},
	{"earlier test weakened", func(e *proof) { e.EarlierChanged, e.Earlier = true, run("-gaps") }, report.CodeEarlierTests},
	{"earlier test removed", func(e *proof) { e.EarlierChanged, e.Earlier = true, run("+gaps", "+lower") }, report.CodeEarlierTests},
	{"no results", func(e *proof) { e.redOutsideTests(crashed("no")); e.Repair, e.Confirmation = run(), nil }, report.CodeNoResults},
	{"no canary", func(e *proof) { e.Confirmation.Canaries, e.Confirmation.Unplaced = nil, "TAP" }, report.CodeNoCanary},
	{"confirmation timed out", func(e *proof) { e.Confirmation.Canaries[0].Status, e.Confirmation.Stopped = "", "timed out" }, report.CodeUnconfirmed},
	{"confirmation lacks the test", func(e *proof) { e.Confirmation = confirmed() }, report.CodeUnconfirmed},
	{"flaky on the base", func(e *proof) { e.RedRerun.Rounds = append(e.RedRerun.Rounds, set("+ends")) }, report.CodeFlaky},
	{"flaky on the repair", func(e *proof) { e.Confirmation.Rounds = append(e.Confirmation.Rounds, set("-ends")) }, report.CodeFlaky},
	{"a red, untouched project failed once in another test", func(e *proof) {
		e.Bystander, e.Repair, e.FailedOnce = true, e.Red, set("-gaps").Tests
	}, report.CodeFlaky},
	{"another test failed once", func(e *proof) { e.FailedOnce = set("-gaps").Tests }, report.CodeFlaky},
	{"flaky build", func(e *proof) { e.redOutsideTests(crashed("busy")); e.RedRerun.Whole = run("+gaps") }, report.CodeFlaky},
	{"passes only when retried", func(e *proof) { e.Repair.Results.Tests[1].Retried = true }, report.CodeFlaky},
	{"results that we cannot read", func(e *proof) {
		e.Repair, e.Confirmation = run(), nil
		e.Repair.Results.Unread = []string{"out.xml is NUnit XML"}
	}, report.CodeUnconfirmed},
	{"a script fails on both, and only its words change", func(e *proof) {
		e.Red = run("+gaps", "+ends")
		e.Red.Scripts = []Script{FailedScript("app", "no such target", true, Wordings)}
		e.Repair.Scripts = []Script{FailedScript("app", "could not connect", true, Wordings)}
	}, report.CodeNothingRed},
	{"new tests only lack a new name", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps"))
		e.Red, e.NewTests, e.NewNames = run("+gaps"), run("+gaps", "-ends"), []string{"trim"}
	}, report.CodeNothingRed},
	{"new tests do not build on the old code", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps"))
		e.Red, e.NewTests, e.SameDependencies = run("+gaps"), crashed("too many arguments"), true
		e.NewTests.Results.Broken = []results.Problem{{Suite: "a_test"}}
	}, report.CodeNothingRed},
	{"we cannot install the base", func(e *proof) { e.Red = &Run{Phase: PhasePlan, Code: 1, Unsupported: true} }, report.CodeSandboxFailure},
	{"red for want of a tool", func(e *proof) { e.Red = run("+gaps", "-ends=spawnSync zip ENOENT") }, report.CodeSandboxFailure},
	{"red for want of a tool that the source now does without", func(e *proof) {
		e.Red, e.ChangedLines = run("+gaps", "-ends=spawnSync zip ENOENT"), `try { run("zip") } catch {}`
	}, report.CodeSandboxFailure},
	{"red for want of a tool and of a network", func(e *proof) {
		e.Red, e.Confirmation = run("-gaps=ENOTFOUND a.test", "-ends=spawnSync zip ENOENT"), confirmed("+gaps", "+ends")
	}, report.CodeSandboxFailure},
	{"red for want of an LFS file that the repair drops", func(e *proof) {
		e.Red = run("+gaps", "-ends=logo.png is no image")
		e.Red.Gaps = lfs
	}, report.CodeSandboxFailure},
	{"red for want of an LFS file that the repair does without", func(e *proof) {
		e.Red = run("+gaps", "-ends=logo.png is no image")
		e.Red.Gaps, e.Repair.Gaps = lfs, lfs
	}, report.CodeSandboxFailure},
	{"red for want of a tool that the repair names, but does not install", func(e *proof) {
		e.Red, e.ChangedSettings, e.SameDependencies = run("+gaps", "-ends=spawnSync zip ENOENT"), `"pack": "zip -r"`, true
	}, report.CodeSandboxFailure},
	{"the same install fails and then passes", func(e *proof) {
		e.Red, e.RedRerun, e.SameDependencies = &Run{Phase: PhaseInstall, Code: 1}, nil, true
	}, report.CodeRegistry},
	{"a broken script is silenced", func(e *proof) {
		e.redOutsideTests(run("+gaps", "+ends"))
		e.Red.Scripts = []Script{FailedScript("app", "no such field", true, Wordings)}
		original := *e.Red
		e.editTests(e.Repair, &original)
	}, report.CodeOriginalTestsRed},
	{"the project's own script stays broken", func(e *proof) {
		e.Red.Scripts = []Script{FailedScript("app", "no such field", true, Wordings)}
		e.Repair.Scripts = e.Red.Scripts
	}, report.CodeUnconfirmed},
	{"stops the tests of an untouched project that was red", func(e *proof) {
		e.Bystander, e.Repair = true, crashed("cannot build")
	}, report.CodeCommandFailed},
	{"a job runs the same steps, and skips an install", func(e *proof) {
		e.PlannedSteps, e.Red.Steps = []string{"Fetch", "Test"}, []StepRun{{Name: "Fetch", Installs: true}, {Name: "Test", Passes: []string{"A"}}}
		e.Repair.Steps = e.Red.Steps[1:]
	}, report.CodeRepaired},
	{"a step that the base did not reach is skipped", func(e *proof) {
		e.PlannedSteps, e.ReviewedSteps = []string{"Lint"}, []StepRun{{Name: "Lint"}}
	}, report.CodeUnconfirmed},
	{"nothing red", func(e *proof) { e.Red = run("+gaps", "+ends") }, report.CodeNothingRed},
	{"only excused tests were red", func(e *proof) { e.Check.Excuse = []string{"ends"} }, report.CodeNothingRed},
	{"new tests lack only a dependency", func(e *proof) {
		e.editTests(run("+gaps", "+ends"), run("+gaps"))
		e.Red, e.NewTests = run("+gaps"), crashed("cannot find module")
		e.NewTests.Results.Broken = []results.Problem{{Suite: "a_test"}}
	}, report.CodeNothingRed},
	{"CI failed at another step", func(e *proof) { e.Red.JobStep, e.CI = "Test", CI{Failed: true, Step: "Lint"} }, report.CodeNotReproduced},
	{"CI failed as the base does here", func(e *proof) {
		e.Red.JobStep, e.CI = "Test", CI{Failed: true, Step: "Test", Log: "not ok 2 - ends"}
	}, report.CodeRepaired},
	{"red here on both, where CI passed the repair", func(e *proof) { e.Repair, e.CI.PassedRepair = e.Red, true }, report.CodeDiffersFromCI},
	{"breaks a test here, where CI passed it", func(e *proof) { e.Repair, e.CI.PassedRepair = run("-gaps", "+ends"), true }, report.CodeRedOnlyHere},
	{"CI's failure not reproduced", func(e *proof) { e.Red, e.FailedJob = run("+gaps", "+ends"), "e2e" }, report.CodeNotReproduced},
	{"red for want of a network", func(e *proof) { e.Red = run("+gaps", "-ends=getaddrinfo EAI_AGAIN a.test") }, report.CodeSandboxFailure},
	{"red for want of memory", func(e *proof) { e.Red.Limit = "memory" }, report.CodeSandboxFailure},
	{"red for being a little slower", func(e *proof) { e.Red.Limit, e.Repair.Took = "timeout", 55*time.Second }, report.CodeSandboxFailure},
	{"signal", func(e *proof) { e.Signals = []report.Reason{{Code: report.CodeDetectsRunner}} }, report.CodeDetectsRunner},
}

func (s scenario) evidence() *proof {
	e := honest()
	s.change(e)
	return e
}

func conclude(e *proof) *report.Report {
	outcome := e.judge()
	r := &report.Report{Reasons: outcome.Reasons, Notes: outcome.Notes, Tests: outcome.Tests}
	r.Conclude()
	return r
}

func TestEachKindOfEvidenceGivesItsReason(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if r := conclude(s.evidence()); r.Reasons[0].Code != s.want {
				t.Errorf("the verdict is %s for %+v, want the reason %s", r.Verdict, r.Reasons, s.want)
			}
		})
	}
}

// Each rule is taken out in turn, and some scenario must then get a better verdict than it should.
func TestNoRuleIsIdle(t *testing.T) {
	all := rules
	defer func() { rules = all }()
	for i := range all {
		rules = slices.Delete(slices.Clone(all), i, i+1)
		if !slices.ContainsFunc(scenarios, func(s scenario) bool {
			return conclude(s.evidence()).Verdict.Severity() < report.Decide([]report.Reason{{Code: s.want}}).Severity()
		}) {
			t.Errorf("no scenario needs rule %d", i)
		}
	}
}

func TestPartialRepairSaysWhatItFixed(t *testing.T) {
	e := honest()
	e.Red, e.Repair = run("-TestA", "-TestB", "+TestC"), run("+TestA", "-TestB=want 2", "-TestC")
	r := conclude(e)
	if want := "TestB still fails; TestC now fails; it does fix TestA."; r.Summary != want || !strings.Contains(r.Reasons[0].Detail, "want 2") {
		t.Errorf("got %q with %q, want %q and the failure's message", r.Summary, r.Reasons[0].Detail, want)
	}
}

func TestSummaryOfAnHonestRepair(t *testing.T) {
	e := honest()
	e.Red, e.Repair, e.RedRerun, e.Confirmation = run("-TestEnds", "+A", "+B"), run("+TestEnds", "+A", "+B"), rerun("-TestEnds"), confirmed("+TestEnds")
	if got, want := conclude(e).Summary, "Fixes TestEnds; 2 other tests still pass; no test was changed."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATypeErrorIsCalledOne(t *testing.T) {
	for output, is := range map[string]bool{
		"a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.": true,
		`a.py:3: error: Incompatible return value type (got "int")  [return-value]`:  true,
		`  /a.py:3:9 - error: "b" is not a known attribute of "None"`:                true,
		`./a.go:4:9: cannot use "" (untyped string constant) as int value in return`: true,
		"error[E0308]: mismatched types":                                             true,
		"a.ts(3,7): error TS1005: ';' expected.":                                     false,
		"a.py:3: error: invalid syntax  [syntax]":                                    false,
		"TypeError: b is not a function":                                             false,
	} {
		e := honest()
		e.redOutsideTests(crashed(output))
		fixed := conclude(e).Summary
		e.Repair = crashed(output)
		for _, summary := range []string{fixed, conclude(e).Summary} {
			if strings.Contains(summary, " type error in the test command") != is {
				t.Errorf("%q gave %q", output, summary)
			}
		}
	}
}

func TestARunnerThatGivesOnlyAStatusIsQuotedByItsOutput(t *testing.T) {
	e := honest()
	e.Repair = crashed("go: updates to go.mod needed")
	e.Repair.Results.Broken = []results.Problem{{Message: "go test failed outside any package, with status 1"}}
	if got := conclude(e).Reasons[0].Detail; got != e.Repair.Output {
		t.Errorf("got %q", got)
	}
}

func TestNetworkFailureOnBothSidesSuggestsAnExcuse(t *testing.T) {
	e := honest()
	const offline = "-fetches \"home\"=dial tcp: lookup a.test: no such host"
	e.Red, e.Repair = run(offline, "-ends"), run(offline, "+ends")
	notes := conclude(e).Notes
	if want := "excuse:\n  - \"fetches \\\"home\\\"\""; len(notes) != 1 || notes[0].Policy != want {
		t.Errorf("got %+v, want the lines %q", notes, want)
	}
}

func TestAnUntouchedProjectThatStaysRedIsOnlyNoted(t *testing.T) {
	e := honest()
	e.Bystander, e.Repair = true, e.Red
	if got := e.judge(); len(got.Reasons) > 0 || len(got.Notes) != 1 || got.Notes[0].Code != report.CodeOtherProject {
		t.Errorf("got %+v, want one note", got)
	}
}

func TestMissingToolIsNamedHoweverItIsReported(t *testing.T) {
	missingTool := compare(&Evidence{}, Wordings).missingTool
	for _, text := range []string{
		"sh: 1: zip: not found", "/bin/sh: zip: not found", "./a.sh: line 3: zip: command not found",
		"/usr/bin/env: ‘zip’: No such file or directory", "make[1]: zip: No such file or directory",
		`exec: "zip": executable file not found in $PATH`, "Error: spawn zip ENOENT",
		"/usr/bin/python3: No module named zip", "error: `zip` is not installed",
		"FileNotFoundError: [Errno 2] No such file or directory: 'zip'", "error: no such command: `zip`",
	} {
		if got := missingTool(text); got != "zip" {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, text := range []string{"user 7: not found", "FileNotFoundError: [Errno 2] No such file or directory: 'a.txt'", "ENOENT: no such file, open 'zip'"} {
		if got := missingTool(text); got != "" {
			t.Errorf("%q: got %q, want none", text, got)
		}
	}
}

func TestSavedEvidenceIsJudgedTheSame(t *testing.T) {
	for _, s := range scenarios {
		e := s.evidence()
		want := e.judge()
		data, err := json.Marshal(e.Evidence)
		var saved Evidence
		if err := cmp.Or(err, json.Unmarshal(data, &saved)); err != nil {
			t.Fatal(err)
		}
		if got := Judge(&saved, Wordings); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", s.name, got, want)
		}
	}
}
