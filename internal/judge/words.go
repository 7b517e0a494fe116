package judge

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
)

const maxMessages = 3

func one(reason report.Reason) []report.Reason { return []report.Reason{reason} }

func say(code report.Code, message string) []report.Reason {
	return one(report.Reason{Code: code, Message: message})
}

func unconfirmed(message string) []report.Reason { return say(report.CodeUnconfirmed, message) }

func headNames(tests []results.Test) string {
	return report.Names(results.Names(results.Leaves(tests)))
}

// verb agrees with the tests that headNames lists.
func verb(tests []results.Test, singular, plural string) string {
	if len(results.Leaves(tests)) == 1 {
		return singular
	}
	return plural
}

func suiteNames(problems []results.Problem) string {
	var suites []string
	for _, problem := range problems {
		if suite := problem.Suite; suite != "" && !slices.Contains(suites, suite) {
			suites = append(suites, suite)
		}
	}
	if slices.Equal(suites, []string{"."}) {
		return "the root package"
	}
	if len(suites) == 0 {
		return "the tests"
	}
	return report.Names(suites)
}

// about makes a reason that points at the first test and quotes the failures.
func about(tests []results.Test, code report.Code, message string) report.Reason {
	tests = results.Leaves(tests)
	var quoted []string
	for _, test := range tests[:min(len(tests), maxMessages)] {
		if test.Message == "" {
			continue
		}
		if len(tests) > 1 {
			quoted = append(quoted, test.Name+":")
		}
		quoted = append(quoted, test.Message)
	}
	return report.Reason{Code: code, Message: message, Path: tests[0].File, Line: tests[0].Line, Detail: strings.Join(quoted, "\n")}
}

// at points a reason at a test's definition, if that is known.
func at(reason report.Reason, definition Definition) report.Reason {
	if definition.Path != "" {
		reason.Path, reason.Line = definition.Path, definition.Line
	}
	return reason
}

// complaint is the failure's own words, when no test carries them.
func (r *Run) complaint() string {
	if len(r.Results.Broken) == 0 {
		return r.Output
	}
	problem := r.Results.Broken[0]
	if problem.Suite == "" && onlyAStatus.MatchString(problem.Message) {
		return cmp.Or(r.Output, problem.Message)
	}
	return cmp.Or(problem.Message, r.Output)
}

// onlyAStatus matches what we say of a runner that failed and reported no cause.
var onlyAStatus = regexp.MustCompile(`, with status \d+$`)

const typeError = `\b[Tt]ype error:`

// hasTypeError is for a run with no failed test, where the words are a checker's or a compiler's.
func (c *comparison) hasTypeError(run *Run) bool { return c.typeError().MatchString(run.complaint()) }

// failedPart names the smallest part of a check that is known to have failed.
func (c *comparison) failedPart(run *Run) string {
	switch {
	case len(run.Results.Broken) > 0:
		return suiteNames(run.Results.Broken)
	case run.JobStep != "":
		return "the step " + report.Names([]string{run.JobStep}) + " of the job " + c.e.Check.Name
	case run.Phase != PhaseTest:
		return "the " + string(run.Phase)
	}
	return "the " + c.e.Check.Name + " command"
}

// policyList writes the policy lines that add values to a list.
func policyList(key string, values []string) string {
	lines := []string{key + ":"}
	for _, value := range values {
		if line := "  - " + strconv.Quote(value); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// limitText says which limit a run hit, with its value and its policy key.
func limitText(limit string, check config.Check) string {
	switch limit {
	case "timeout":
		return "did not finish within " + check.Timeout.String() + " (`timeout`)"
	case "memory":
		return "ran out of memory at " + config.FormatSize(check.Memory) + " (`memory`)"
	case "pids":
		return "reached the limit of " + strconv.FormatInt(check.Pids, 10) + " processes and threads (`pids`)"
	default:
		return "wrote more than " + config.FormatSize(check.Disk) + " (`disk`)"
	}
}
