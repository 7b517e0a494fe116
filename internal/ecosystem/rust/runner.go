package rust

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/support/files"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

//go:embed hooks
var runnerHooks embed.FS

// Runners implements ecosystem.Ecosystem.
func (Ecosystem) Runners() runners.Language {
	cargo := runners.Runner{Name: "cargo", Parse: parseCargo, Replay: replayCargo, Canary: cargoCanary, Loads: cargoLoads}
	nextest := cargo
	nextest.Name, nextest.ReportsAs, nextest.Parse = "nextest", cargo.Name, parseNextest
	return runners.Language{Hooks: runnerHooks, Runners: []runners.Runner{cargo, nextest}}
}

// replayCargo narrows by name only, since another choice of packages would change their features.
func replayCargo(call runners.Invocation, p runners.Pick) []string {
	if p.Tests == nil {
		return call.Args
	}
	args := slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool { return arg == "--exact" })
	if !slices.Contains(args, "--") {
		args = append(args, "--")
	}
	for _, test := range p.Tests {
		// rustdoc splits a filter at spaces, so a doctest goes by its file.
		name, _, _ := strings.Cut(test.Name, " ")
		args = append(args, name)
	}
	return append(slices.Compact(args), p.Canaries...)
}

// cargoLoads takes every suite of a changed file's package to load it.
func cargoLoads(tree fs.FS, changed []string) func(string) runners.Closeness {
	packages := map[string]bool{}
	for _, name := range changed {
		packages[packageFolder(tree, name)] = true
	}
	return func(suite string) runners.Closeness {
		switch {
		case slices.Contains(changed, suite):
			return runners.Direct
		case packages[packageFolder(tree, suite)]:
			return runners.Indirect
		}
		return runners.Unrelated
	}
}

// packageFolder finds the nearest folder above a file that has a manifest.
func packageFolder(tree fs.FS, name string) string {
	for name = path.Dir(name); name != "." && name != "/" && !files.Exists(tree, name+"/Cargo.toml"); {
		name = path.Dir(name)
	}
	return name
}
