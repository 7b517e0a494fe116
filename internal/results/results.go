// Package results holds per-test results, and parses the formats that belong to no
// language: JUnit XML, TAP and our own events. Of our packages it imports ansi.
//
// JUnit XML may be version 1.0 or 1.1, in UTF-8, UTF-16 or Latin-1, whose accented letters
// become U+FFFD.
package results

import "slices"

// Status is how a test ended.
type Status string

// The statuses. Todo and expected failures count as skipped, and a test that
// began and never ended counts as failed.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test's result. Suite, Name and Occurrence identify it.
type Test struct {
	// Runner is the name of the test runner, or else of the format that gave the result: "tap" or "junit".
	Runner string `json:"runner"`
	// Suite is what the runner loads as a unit, from the repository's root: a
	// file, or a package's folder. It is empty if the runner hides it.
	Suite string `json:"suite,omitempty"`
	// Name is the full name, as the runner's users know it.
	Name string `json:"name"`
	// Occurrence counts earlier tests with the same Suite and Name.
	Occurrence int `json:"occurrence,omitempty"`
	// Parent is the name of the enclosing test, if that has a result of its own.
	Parent string `json:"parent,omitempty"`
	Status Status `json:"status"`
	// Retried means that the test passed only after it had failed in the same run.
	Retried bool `json:"retried,omitempty"`
	// File and Line are set for failed tests, where known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Message is the failure's own words.
	Message string `json:"message,omitempty"`
}

// Problem is a fault of a suite or runner, and not of one test.
type Problem struct {
	Suite   string `json:"suite,omitempty"`
	Message string `json:"message"`
}

// Set is all that the runners of one command reported.
type Set struct {
	Tests []Test
	// Runners names each runner that started, even if it reported nothing.
	Runners []string
	// Broken lists suites that failed outside any test: to load, to build, or in a hook.
	Broken []Problem
	// CutShort lists runners and suites that began and never gave a whole,
	// readable account: an early exit, a panic, a link in place of a result.
	CutShort []Problem
	// Unread has one sentence for each results file that we could not read. That is our limit, not a forgery.
	Unread []string
}

// Names gives the tests' full names.
func Names(tests []Test) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}

// Leaves drops the tests whose subtests are listed, since those say more.
func Leaves(tests []Test) []Test {
	parents := map[[2]string]bool{}
	for _, test := range tests {
		parents[[2]string{test.Suite, test.Parent}] = test.Parent != ""
	}
	if kept := slices.DeleteFunc(slices.Clone(tests), func(t Test) bool { return parents[[2]string{t.Suite, t.Name}] }); len(kept) > 0 {
		return kept
	}
	return tests
}
