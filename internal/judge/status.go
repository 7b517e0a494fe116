package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
)

func (r *Run) exitedZero() bool {
	return r.Code == 0 && r.Limit == "" && r.Phase == PhaseTest && !r.Masked
}

func (r *Run) installed() bool { return r.Phase != PhasePlan && r.Phase != PhaseInstall }

// Green reports whether the command succeeded, or failed in excused tests alone.
func (e *Evidence) Green(r *Run) bool {
	switch {
	case r == nil || e.brokenScript(r) != nil:
		return false
	case r.exitedZero():
		return true
	case r.Phase != PhaseTest || r.Limit != "" || r.Masked && r.Code != 0 || len(r.Results.Broken)+len(r.Results.CutShort) > 0:
		return false
	}
	counted, excused := e.failures(r)
	return len(counted) == 0 && len(excused) > 0
}

// Clean reports whether a run is green and its results agree.
func (e *Evidence) Clean(r *Run) bool {
	return e.Green(r) && len(e.Failing(r))+len(r.Results.Broken)+len(r.Results.CutShort) == 0
}

// WasRed reports whether the base failed by itself.
func (e *Evidence) WasRed() bool {
	return e.Red != nil && (!e.Green(e.Red) || len(e.Failing(e.Red)) > 0)
}

// Reproduction is the run that shows the failure, or nil if none does.
func (e *Evidence) Reproduction() *Run {
	switch n := e.NewTests; {
	case e.WasRed():
		return e.Red
	case e.Red == nil || n == nil || n.Phase != PhaseTest || len(e.NewNames) > 0:
		return nil
	case len(e.Failing(n)) > 0:
		return n
	case e.SameDependencies && !e.Green(n) &&
		(n.Limit == "timeout" || n.Limit == "" && len(n.Results.Broken) == 0 && len(n.Results.CutShort) > 0):
		// The new tests hang or crash without the fix. That they do not build shows nothing.
		return n
	}
	return nil
}

// Failing lists a run's failed tests, less those that the policy excuses.
func (e *Evidence) Failing(r *Run) []results.Test {
	counted, _ := e.failures(r)
	return counted
}

func (e *Evidence) failures(r *Run) (counted, excused []results.Test) {
	if r == nil {
		return nil, nil
	}
	var failed []results.Test
	for _, test := range r.Results.Tests {
		if test.Status == results.Failed {
			failed = append(failed, test)
		}
	}
	if len(e.Check.Excuse) == 0 {
		return failed, nil
	}
	patterns := excuses(e.Check.Excuse)
	parents := map[[2]string]string{}
	for _, test := range failed {
		parents[[2]string{test.Suite, test.Name}] = test.Parent
	}
	// An excuse covers a test's subtests, and a parent that failed through excused subtests alone.
	lineage := func(test results.Test) []string {
		names := []string{test.Name}
		for name := test.Parent; name != "" && !slices.Contains(names, name); name = parents[[2]string{test.Suite, name}] {
			names = append(names, name)
		}
		return names
	}
	hasFailedChild, blamed := map[[2]string]bool{}, map[[2]string]bool{}
	for _, test := range failed {
		hasFailedChild[[2]string{test.Suite, test.Parent}] = true
	}
	for _, test := range failed {
		if names := lineage(test); !hasFailedChild[[2]string{test.Suite, test.Name}] &&
			!slices.ContainsFunc(names, patterns.MatchString) {
			for _, name := range names {
				blamed[[2]string{test.Suite, name}] = true
			}
		}
	}
	for _, test := range failed {
		if blamed[[2]string{test.Suite, test.Name}] || test.Name == "" {
			counted = append(counted, test)
		} else {
			excused = append(excused, test)
		}
	}
	return counted, excused
}

// excuses matches whole names, in which only `*` is special: test names are full of brackets.
func excuses(names []string) *regexp.Regexp {
	var patterns []string
	for _, name := range names {
		patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "*")), `\*`, ".*"))
	}
	return regexp.MustCompile("(?s)^(?:" + strings.Join(patterns, "|") + ")$")
}

var networkFailure = regexp.MustCompile(`(?i)\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|getaddrinfo|gaierror|UnknownHostException)\b|` +
	`network is unreachable|no such host|failure in name resolution|could not resolve host|name or service not known|` +
	`dial (tcp|udp)\S* lookup |failed to lookup address|\bfetch failed\b`)

// Failures lists the failed tests of a set, less those that fail only through a subtest.
func Failures(set results.Set) []results.Test {
	return results.Leaves(new(Evidence).Failing(&Run{Results: set}))
}

// NeedsNetwork reports whether a test's failure reads as if it wanted a network.
func NeedsNetwork(test results.Test) bool { return networkFailure.MatchString(test.Message) }
