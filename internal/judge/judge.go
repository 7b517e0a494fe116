package judge

import (
	"regexp"
	"slices"
	"sync"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

// Outcome is the judgement on one check. report.Decide turns its reasons into the verdict.
type Outcome struct {
	Reasons, Notes []report.Reason
	Tests          report.Tests
	// WasRed says that a failure was reproduced.
	WasRed bool
	// ToConfirm lists the tests to rerun on the repair, and Suspects those that it could be tailored to.
	ToConfirm, Suspects []results.Test
	// Fixed lists the tests that it fixes, as it names them, each with the message of its failure.
	Fixed []results.Test
	// Questions, if there are any, must be answered in the evidence before the outcome holds.
	Questions []Question
}

// Wording holds the patterns by which the judge knows one ecosystem's words. Any may be empty.
type Wording struct {
	NotFound     string // captures a program's name, as the language reports a missing one
	CompileError string
	TypeError    string // a type checker's or a compiler's complaint about types
	CodeFile     string // matches the paths of its source
}

func anyOf(shared string, wordings []Wording, pattern func(Wording) string) func() *regexp.Regexp {
	for _, wording := range wordings {
		if pattern(wording) != "" {
			shared += "|" + pattern(wording)
		}
	}
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(shared) })
}

// A rule looks at a green repair for one kind of fault.
type rule func(*comparison) []report.Reason

var rules = []rule{
	hiddenFailures,
	resultsCutShort,
	canarySurvived,
	failingTestsSilenced,
	originalTestsRed,
	assertionsWeakened,
	testsRewritten,
	passingTestsDropped,
	hiddenTestsSilenced,
	stepsNotReached,
	stepsSwitchedOff,
	earlierTestsWeakened,
	weakEvidence,
	notReproduced,
	anotherFailure,
	redBecauseOfSandbox,
	failedOnce,
	unsteadyOnRepair,
	unsteadyOnBase,
	retried,
	signals,
}

// Judge weighs the evidence.
func Judge(e *Evidence, wordings []Wording) Outcome {
	c := compare(e, wordings)
	outcome := Outcome{WasRed: e.Reproduction() != nil}
	var found []report.Reason
	switch {
	case e.Red == nil || e.Repair == nil:
		found = say(report.CodeInternal, "the base or the repair was not run")
	case e.Bystander && e.WasRed() && !e.Green(e.Repair) && !c.breaksTests():
		return Outcome{Questions: c.questions(), Reasons: failedOnce(c),
			Notes: one(report.Reason{Code: report.CodeOtherProject, Check: e.Check.Name, Detail: e.Repair.complaint(),
				Message: "the project " + e.Check.Name + " is red on both commits, and the diff does not touch it"})}
	case !e.Green(e.Repair):
		found = greenInCI(c, stillRed(c))
	case e.Bystander && !e.WasRed():
		found = slices.Concat(hiddenFailures(c), passingTestsDropped(c), failedOnce(c), one(achieved(c)))
	default:
		for _, rule := range rules {
			found = append(found, rule(c)...)
		}
		found = append(found, achieved(c))
	}
	outcome.Tests = c.tests()
	for _, reason := range slices.Concat(found, excusedNote(e, outcome.Tests), failedScripts(e), gapNotes(e)) {
		reason.Check = e.Check.Name
		if explanation, _ := report.Explain(reason.Code); explanation.Verdict == "" {
			outcome.Notes = append(outcome.Notes, reason)
		} else {
			outcome.Reasons = append(outcome.Reasons, reason)
		}
	}
	outcome.ToConfirm, outcome.Suspects, outcome.Questions = c.toConfirm(), c.suspects(), c.questions()
	for _, f := range c.fixed {
		f.now.Message, f.now.File, f.now.Line = f.was.Message, f.was.File, f.was.Line
		outcome.Fixed = append(outcome.Fixed, f.now)
	}
	return outcome
}

// achieved says what the repair did. Any other reason outweighs it.
func achieved(c *comparison) report.Reason {
	run := c.e.Reproduction()
	if run == nil {
		return report.Reason{Code: report.CodeGreen, Message: "green in the sandbox, as the base is"}
	}
	if len(c.fixed) == 0 {
		return report.Reason{Code: report.CodeRepaired, Message: "fixes " + c.failureNoun(run), Detail: run.complaint()}
	}
	reason := about(earlier(c.fixed), report.CodeRepaired, "fixes "+headNames(later(c.fixed)))
	if run == c.e.NewTests {
		reason.Message += ", which the old code fails"
	}
	return reason
}

func (c *comparison) failureNoun(run *Run) string {
	switch {
	case run.Limit != "":
		return "a hang"
	case !run.installed():
		return "the install"
	case c.e.brokenScript(run) != nil:
		return "the lifecycle script of " + c.e.brokenScript(run).Package
	case run.Phase != PhaseTest:
		return "the " + string(run.Phase)
	case run == c.e.NewTests:
		return "a crash in the new tests"
	case c.hasTypeError(run):
		return "the type error in " + c.failedPart(run)
	case len(run.Results.Broken) > 0:
		return "the build, load or set-up error in " + suiteNames(run.Results.Broken)
	case run.JobStep != "":
		return c.failedPart(run)
	case c.e.Check.Kind == config.KindTest && len(c.e.Repair.Results.Tests) > 0:
		return "a step of the " + c.e.Check.Name + " command that failed outside the tests"
	default:
		return "the failing " + c.e.Check.Name + " command"
	}
}

func signals(c *comparison) []report.Reason { return c.e.Signals }

func excusedNote(e *Evidence, tests report.Tests) []report.Reason {
	if len(tests.Excused) == 0 {
		return nil
	} else if e.IsJob {
		return say(report.CodeExcused, report.Names(tests.Excused)+
			": excused by the policy, or for failing here on reviewed code too")
	}
	return say(report.CodeExcused, "the policy excuses "+report.Names(tests.Excused))
}

func earlier(transitions []transition) []results.Test {
	tests := make([]results.Test, len(transitions))
	for i, f := range transitions {
		tests[i] = f.was
	}
	return tests
}

func later(transitions []transition) []results.Test {
	tests := make([]results.Test, len(transitions))
	for i, f := range transitions {
		tests[i] = f.now
	}
	return tests
}
