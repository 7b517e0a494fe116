package testside

import (
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
)

// Rules adds what is known of one repository to the conventions.
type Rules struct {
	Languages
	Extra  []string // globs of further test-side files
	Loaded []string // files that a run loaded as tests
	Failed []string // the suites that failed at base, where known

	Command string // the policy's own test command, if any
	Dir     string // the folder that Command runs in
}

// Is reports whether a file is wholly test-side, as far as its name tells.
func (r Rules) Is(name string) bool { return r.IsTest(name) || r.isConfiguration(name) }

// IsTest reports whether a file is a test, helper, fixture or snapshot, and not configuration.
func (r Rules) IsTest(name string) bool { return r.namedAsTest(name) || r.loaded(name) }

func (r Rules) namedAsTest(name string) bool {
	return config.Match(r.Extra, name) || r.isConventionalTest(name) && !r.isConfiguration(name)
}

func (r Rules) loaded(name string) bool {
	return slices.Contains(r.Loaded, name) && !r.Named(NeverLoaded, name)
}
