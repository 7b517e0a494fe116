// Package ecosystem lists the languages that we know. Each is one folder here, and
// describes itself as data that the shared packages take as an argument. The
// package may import any package of ours but those of the pipeline.
//
// To add one, write a folder with a type that implements Language, and list it in All.
// An omission does not compile. The contract suites test every entry, with its
// testdata/sample.txtar here and its install.txtar in trial/install, and another test
// keeps the names of languages out of shared code. Its set-up actions are rows of
// internal/replay/known.yml.
package ecosystem

import (
	"github.com/repair-verify/repair-verify/internal/ecosystem/generic"
	"github.com/repair-verify/repair-verify/internal/ecosystem/golang"
	"github.com/repair-verify/repair-verify/internal/ecosystem/jvm"
	"github.com/repair-verify/repair-verify/internal/ecosystem/node"
	"github.com/repair-verify/repair-verify/internal/ecosystem/python"
	"github.com/repair-verify/repair-verify/internal/ecosystem/rust"
	"github.com/repair-verify/repair-verify/internal/experiment"
	"github.com/repair-verify/repair-verify/internal/idiom"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/syntax"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// All is the one list. When a folder holds projects of several ecosystems, the
// earliest with a lockfile wins, else the earliest.
var All = withGeneric(
	golang.Ecosystem{},
	node.Ecosystem{},
	rust.Ecosystem{},
	python.Ecosystem{},
	jvm.Ecosystem{},
)

// Ecosystem is what every entry of All must say, so that an omission does not compile.
type Ecosystem interface {
	Name() string
	// Packaging recognises a project, and plans its install.
	Packaging() project.Packaging
	// Hosted says what a hosted runner has, for a CI job's own commands.
	Hosted() project.Hosted
	// Runners follows its test runners, and plants the canary.
	Runners() runners.Language
	// TestSide tells its tests from its source.
	TestSide() *testside.Language
	// Signals tells the detectors what to look for in changed source.
	Signals() *signals.Language
	// Idioms are the phrases by which its source and tools are known.
	Idioms() idiom.Set
	// Tools says what its programs do in a workflow, and Wording how they word a failure.
	Tools() workflow.Tools
	Wording() judge.Wording
}

// Language is what every ecosystem but the generic one must say.
type Language interface {
	Ecosystem
	Syntax() *syntax.Language
	// Experiments says how to copy a test, and how errors are raised and caught.
	Experiments() *experiment.Language
}

// Packagings gathers Ecosystem.Packaging.
func Packagings() []project.Packaging { return Gather(Ecosystem.Packaging) }

// Hosted gathers Ecosystem.Hosted.
func Hosted() []project.Hosted { return Gather(Ecosystem.Hosted) }

// Runners gathers Ecosystem.Runners.
func Runners() []runners.Language { return Gather(Ecosystem.Runners) }

// TestSides gathers Ecosystem.TestSide.
func TestSides() testside.Languages { return Gather(Ecosystem.TestSide) }

// Signals gathers Ecosystem.Signals.
func Signals() []*signals.Language { return Gather(Ecosystem.Signals) }

// Experiments gathers Language.Experiments.
func Experiments() []*experiment.Language { return Gather(Language.Experiments) }

// Tools gathers Ecosystem.Tools.
func Tools() []workflow.Tools { return Gather(Ecosystem.Tools) }

// Wordings gathers Ecosystem.Wording.
func Wordings() []judge.Wording { return Gather(Ecosystem.Wording) }

// withGeneric ends the list with the ecosystem that takes what no language does.
func withGeneric(languages ...Language) (all []Ecosystem) {
	for _, language := range languages {
		all = append(all, language)
	}
	return append(all, generic.Ecosystem{})
}

// Gather asks each ecosystem that has an ability.
func Gather[Ability, T any](ask func(Ability) T) []T {
	var all []T
	for _, e := range All {
		if able, ok := e.(Ability); ok {
			all = append(all, ask(able))
		}
	}
	return all
}
