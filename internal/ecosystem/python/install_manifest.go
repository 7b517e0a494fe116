package python

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// pyPackage is what a folder's pyproject.toml, setup.cfg and setup.py say, as far as that can be read without running them.
type pyPackage struct {
	dir, name, version string
	pyproject          table.Table
	python             string
	// requires lists requirements by extra, and under "" those that always apply.
	requires map[string][]string
	// backend lists the build requirements. It is nil for a folder that has no build.
	backend []string
	// native is set when the build compiles code, and generates when it writes a module or asks git for the version.
	native, generates bool
	// roots are the folders that hold its modules, from dir.
	roots       []string
	entryPoints map[string]map[string]string
}

var (
	nativeBuild = regexp.MustCompile(`(?i)ext[-_]modules|cffi_modules|cython|maturin|setuptools[-_]rust|` +
		`scikit[-_]build|meson|pybind11|mypyc`)
	generatedBuild = regexp.MustCompile(`version[-_]file|write_to|cmdclass|hatch\.build\.hooks|` +
		`[-_](scm|vcs|versioning)\b|versioningit`)
	nameSeparators = regexp.MustCompile(`[-_.]+`)
)

func canonicalName(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

func readPyPackage(d *project.Draft, dir string) *pyPackage {
	files, pyproject := d.Files, d.Parse(path.Join(dir, "pyproject.toml"))
	p := &pyPackage{dir: dir, pyproject: pyproject, requires: map[string][]string{}, entryPoints: map[string]map[string]string{}}
	if d.Err != nil {
		return p
	}
	script := files.Text(path.Join(dir, "setup.py"))
	if system := pyproject.At("build-system"); system != nil {
		p.backend = append([]string{}, system.Texts("requires")...)
	} else if script != "" {
		p.backend = []string{"setuptools"}
	}
	p.readSetupConfig(files)
	p.readSetupScript(script)
	p.readPoetry()
	p.readProject(files)

	tool := pyproject.At("tool")
	build := script + strings.Join(p.backend, " ") + "\n" +
		string(table.EncodeTOML(tool.Only("setuptools", "setuptools_scm", "hatch", "pdm")))
	p.native = nativeBuild.MatchString(build) || tool.At("poetry")["build"] != nil
	p.generates = generatedBuild.MatchString(build)
	// Poetry itself only links a pure package.
	isPoetry := strings.HasPrefix(pyproject.At("build-system").Text("build-backend"), "poetry.")
	if isPoetry && !p.native || tool.At("uv")["package"] == false {
		p.backend = nil
	}
	p.findRoots(files)
	return p
}

func (p *pyPackage) require(extra string, requirements ...string) {
	extra, marker, _ := strings.Cut(extra, ":")
	for _, requirement := range requirements {
		p.requires[canonicalName(extra)] = append(p.requires[canonicalName(extra)], withMarker(requirement, marker))
	}
}

func withMarker(requirement, marker string) string {
	if marker = strings.TrimSpace(marker); marker == "" {
		return requirement
	}
	if requirement, own, found := strings.Cut(requirement, ";"); found {
		return requirement + " ; (" + strings.TrimSpace(own) + ") and (" + marker + ")"
	}
	return requirement + " ; " + marker
}

func (p *pyPackage) addEntryPoints(group string, entries table.Table) {
	for name := range entries {
		if p.entryPoints[group] == nil {
			p.entryPoints[group] = map[string]string{}
		}
		if target := entries.Text(name); target != "" {
			p.entryPoints[group][name] = target
		}
	}
}

func (p *pyPackage) readProject(files project.Tree) {
	details := p.pyproject.At("project")
	p.name, p.version = cmp.Or(details.Text("name"), p.name), cmp.Or(details.Text("version"), p.version)
	p.python = cmp.Or(details.Text("requires-python"), p.python)
	p.require("", details.Texts("dependencies")...)
	for extra := range details.At("optional-dependencies") {
		p.require(extra, details.At("optional-dependencies").Texts(extra)...)
	}
	dynamic := p.pyproject.At("tool", "setuptools", "dynamic")
	p.require("", p.requirementsIn(files, dynamic.At("dependencies").Texts("file"))...)
	for extra := range dynamic.At("optional-dependencies") {
		p.require(extra, p.requirementsIn(files, dynamic.At("optional-dependencies", extra).Texts("file"))...)
	}
	p.addEntryPoints("console_scripts", details.At("scripts"))
	for group := range details.At("entry-points") {
		p.addEntryPoints(group, details.At("entry-points", group))
	}
}

func (p *pyPackage) requirementsIn(files project.Tree, names []string) []string {
	var requirements []string
	for _, name := range names {
		requirements = append(requirements, logicalLines(files.Text(path.Join(p.dir, strings.TrimSpace(name))))...)
	}
	return requirements
}

// group gives a dependency group's requirements, with those of the groups that it includes.
func (p *pyPackage) group(name string, seen map[string]bool) []string {
	if name = canonicalName(name); seen[name] {
		return nil
	}
	seen[name] = true
	var requirements []string
	groups, poetry := p.pyproject.At("dependency-groups"), p.pyproject.At("tool", "poetry")
	for _, key := range groups.Keys() {
		if canonicalName(key) == name {
			requirements = append(requirements, groups.Texts(key)...)
			for _, include := range groups.Tables(key) {
				requirements = append(requirements, p.group(include.Text("include-group"), seen)...)
			}
		}
	}
	for _, key := range poetry.At("group").Keys() {
		if canonicalName(key) == name {
			requirements = append(requirements, poetryRequirements(poetry.At("group", key, "dependencies"))...)
		}
	}
	if name == "dev" {
		requirements = slices.Concat(requirements, p.pyproject.At("tool", "uv").Texts("dev-dependencies"),
			poetryRequirements(poetry.At("dev-dependencies")))
	}
	return requirements
}

// groups lists its dependency groups, and says of each whether its manager installs it unasked.
func (p *pyPackage) groups() map[string]bool {
	groups, tool := map[string]bool{}, p.pyproject.At("tool")
	for name := range p.pyproject.At("dependency-groups") {
		groups[name] = tool.At("uv")["default-groups"] == "all" || slices.Contains(tool.At("uv").Texts("default-groups"), name)
	}
	for name := range tool.At("poetry", "group") {
		groups[name] = tool.At("poetry", "group", name)["optional"] != true
	}
	if tool.At("uv")["dev-dependencies"] != nil || tool.At("poetry")["dev-dependencies"] != nil {
		groups["dev"] = true
	}
	return groups
}

func (p *pyPackage) extras() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.requires)), func(name string) bool { return name == "" })
}

func (p *pyPackage) findRoots(files project.Tree) {
	tool := p.pyproject.At("tool")
	p.roots = slices.Concat(p.roots, tool.At("setuptools", "package-dir").Texts(""),
		tool.At("setuptools", "packages", "find").Texts("where"),
		tool.At("pdm", "build").Texts("package-dir"), tool.At("uv", "build-backend").Texts("module-root"))
	for _, included := range tool.At("poetry").Tables("packages") {
		p.roots = append(p.roots, cmp.Or(included.Text("from"), "."))
	}
	for _, folder := range tool.At("hatch", "build", "targets", "wheel").Texts("packages") {
		p.roots = append(p.roots, path.Dir(folder))
	}
	switch source := path.Join(p.dir, "src"); {
	case len(p.roots) > 0:
	case files.IsDir(source) && !files.Has(source+"/__init__.py"):
		p.roots = []string{"src"}
	default:
		p.roots = []string{"."}
	}
}
