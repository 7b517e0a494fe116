package rust

import (
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

var featureCondition = regexp.MustCompile(`\bfeature\s*=\s*"([^"]+)"`)

// droppedFeatures lists those that one of the base's features no longer turns on, though the source still asks for them.
func droppedFeatures(m *signals.Manifest, now table.Table) []string {
	before := table.TOML(m.Read(m.Base, m.Path)).At("features")
	dropped := map[string]bool{}
	for root := range before {
		kept := turnedOn(now, root, map[string]bool{})
		for name := range turnedOn(before, root, map[string]bool{}) {
			// A feature that is gone, code and all, takes nothing else with it but from the default build.
			if !kept[name] && (name == root || now[root] != nil || root == "default") {
				dropped[name] = true
			}
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	var asked []string
	_ = fs.WalkDir(m.Tree, path.Dir(m.Path), func(name string, _ fs.DirEntry, _ error) error { // a deleted package has no code
		if path.Ext(name) == ".rs" && packageFolder(m.Tree, name) == path.Dir(m.Path) {
			for _, match := range featureCondition.FindAllStringSubmatch(m.Read(m.Tree, name), -1) {
				if dropped[match[1]] {
					asked = append(asked, match[1])
				}
			}
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(asked)))
}

// turnedOn adds a feature to a set, with all that it turns on in its own package.
func turnedOn(features table.Table, name string, on map[string]bool) map[string]bool {
	if features[name] != nil && !on[name] {
		on[name] = true
		for _, other := range features.Texts(name) {
			turnedOn(features, other, on)
		}
	}
	return on
}
