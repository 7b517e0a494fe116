package rust

import (
	"cmp"
	"io/fs"

	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// dependencyLists gives a manifest's tables of dependencies and of patches, by section.
func dependencyLists(manifest table.Table) map[string]table.Table {
	lists, holders := map[string]table.Table{}, map[string]table.Table{"": manifest, "workspace": manifest.At("workspace")}
	for registry := range manifest.At("patch") {
		lists["patch."+registry] = manifest.At("patch", registry)
	}
	for target := range manifest.At("target") {
		holders["target."+target] = manifest.At("target", target)
	}
	for prefix, holder := range holders {
		for _, kind := range []string{"", "dev-", "build-", "dev_", "build_"} {
			lists[prefix+"."+kind+"dependencies"] = holder.At(kind + "dependencies")
		}
	}
	return lists
}

func readCargoToml(m *signals.Manifest) {
	root := table.TOML(m.Text)
	m.SwitchedOff = droppedFeatures(m, root.At("features"))
	sections := dependencyLists(root)
	sections["replace"] = root.At("replace")
	for section, crates := range sections {
		for name := range crates {
			m.Add(section, requiredCrate(m, crates, name))
		}
	}
}

func requiredCrate(m *signals.Manifest, crates table.Table, name string) signals.Requirement {
	field := crates.At(name).Text
	r := signals.Requirement{
		Name:    name,
		Version: cmp.Or(crates.Text(name), field("rev"), field("tag"), field("branch"), field("version"), field("path")),
		Origin:  cmp.Or(field("git"), field("path"), field("registry"), field("registry-index")),
	}
	switch published, dir := cmp.Or(field("package"), name), field("path"); {
	case dir != "" && table.TOML(m.Beside(m.Base, dir, "Cargo.toml")).At("package").Text("name") == published:
		r.Origin = ""
	case r.Origin == "" && published != name:
		r.Origin = "the crate " + published
	}
	return r
}

func committedVersion(r *signals.Repair, tree fs.FS, dir string) string {
	return table.TOML(r.Read(tree, dir+"/Cargo.toml")).At("package").Text("version")
}
