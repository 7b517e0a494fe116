package ecosystem

import (
	"slices"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
)

// Vocabulary gives the policy the words of every ecosystem, and the phrases that compare them.
func Vocabulary() config.Vocabulary {
	v := config.Vocabulary{
		ScopesHelp:   "npm scopes or Go module prefixes to take from it. The default is every package.",
		NameHelp:     "The registry's name in the package manager's own settings, such as cargo's, uv's or Poetry's.",
		ScopeExample: "an npm scope such as @acme, or a Go module prefix",
		ImageExample: "node:22", TokenExample: "NPM_TOKEN", URLExample: "https://packages.example.com/npm",
	}
	all := Packagings()
	slices.SortStableFunc(all, func(a, b project.Packaging) int { return a.Words.Rank - b.Words.Rank })
	for _, packaging := range all {
		v.Add(packaging.Registry, packaging.Words)
	}
	return v
}
