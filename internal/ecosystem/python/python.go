// Package python is all that we know of Python. It runs nothing.
// It may import any package of ours but ecosystem and those that import it.
//
// The dependency lists of tox.ini and of hatch's environments count as source. All of tox.toml, of a noxfile and of a
// new hatch.toml counts as test-side.
package python

// Ecosystem implements ecosystem.Ecosystem.
type Ecosystem struct{}

// Name implements ecosystem.Ecosystem.
func (Ecosystem) Name() string { return "python" }
