package jvm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
)

const maxModules = 2000

// readPom gives nil for one that is absent or broken, which the build itself will report.
func readPom(files project.Tree, dir string) *element {
	root, _ := parseXML(asText(files.Text(path.Join(dir, pomFile))))
	return root
}

// anyProfile gives what a pom has at a path, whichever profiles are active.
func anyProfile(pom *element, names ...string) []*element {
	return append(pom.all(names...), pom.all(append([]string{"profiles", "profile"}, names...)...)...)
}

func folderOf(dir, written string) (string, bool) {
	if strings.HasSuffix(written, ".xml") {
		written = path.Dir(written)
	}
	return project.Inside(dir, written)
}

func modulesOf(dir string, pom *element) (dirs []string) {
	for _, module := range anyProfile(pom, "modules", "module") {
		if inner, ok := folderOf(dir, module.text); ok {
			dirs = append(dirs, inner)
		}
	}
	return dirs
}

// lineage is a module's pom, and then those of its parents that the repository holds.
type lineage []*element

// reactor gives the modules of the build at root.
func reactor(files project.Tree, root string) (modules []lineage) {
	poms := map[string]*element{}
	read := func(dir string) *element {
		if _, known := poms[dir]; !known {
			poms[dir] = readPom(files, dir)
		}
		return poms[dir]
	}
	for dirs := []string{root}; len(modules) < min(len(dirs), maxModules); {
		dir := dirs[len(modules)]
		for _, module := range modulesOf(dir, read(dir)) {
			if !slices.Contains(dirs, module) {
				dirs = append(dirs, module)
			}
		}
		line := lineage{read(dir)}
		for {
			named := line[len(line)-1].at("parent")
			above, ok := folderOf(dir, cmp.Or(named.value("relativePath"), ".."))
			if named == nil || !ok || read(above).value("artifactId") != named.value("artifactId") ||
				slices.Contains(line, read(above)) {
				break
			}
			dir, line = above, append(line, read(above))
		}
		modules = append(modules, line)
	}
	return modules
}

// all gives what the module has or inherits at a path, its own first.
func (l lineage) all(names ...string) (found []*element) {
	for _, pom := range l {
		found = append(found, anyProfile(pom, names...)...)
	}
	return found
}

func (l lineage) plugins() []*element {
	return append(l.all("build", "plugins", "plugin"), l.all("build", "pluginManagement", "plugins", "plugin")...)
}

var property = lazily(`\$\{([^}]+)\}`)

// expand fills in the properties that the repository gives.
func (l lineage) expand(text string) string {
	for range 3 {
		text = property().ReplaceAllStringFunc(text[:min(len(text), 1000)], func(use string) string {
			return cmp.Or(append(l.all("properties", use[2:len(use)-1]), nil)[0].value(), use)
		})
	}
	return text
}

func coordinates(e *element) string { return e.value("groupId") + ":" + e.value("artifactId") }
