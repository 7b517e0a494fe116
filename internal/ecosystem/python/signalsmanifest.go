package python

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

func readPyprojectChanges(m *signals.Manifest) {
	root := table.TOML(m.Text)
	project, uv, poetry := root.At("project"), root.At("tool", "uv"), root.At("tool", "poetry")
	lists := map[string][]string{
		"project": project.Texts("dependencies"), "build": root.At("build-system").Texts("requires"),
		"uv.dev": uv.Texts("dev-dependencies"), "uv.override": uv.Texts("override-dependencies"),
		"uv.constraint": uv.Texts("constraint-dependencies"),
	}
	for extra := range project.At("optional-dependencies") {
		lists["extra."+extra] = project.At("optional-dependencies").Texts(extra)
	}
	for group := range root.At("dependency-groups") {
		lists["group."+group] = root.At("dependency-groups").Texts(group)
	}
	for section, list := range lists {
		for _, line := range list {
			noteRequirement(m, section, line)
		}
	}
	noteHatch(m, root.At("tool", "hatch"))
	noteSources(m, "uv.sources", uv.At("sources"))
	noteSources(m, "poetry", poetry.At("dependencies"))
	noteSources(m, "poetry.dev", poetry.At("dev-dependencies"))
	for group := range poetry.At("group") {
		noteSources(m, "poetry.group."+group, poetry.At("group", group, "dependencies"))
	}
	for _, index := range append(uv.Tables("index"), poetry.Tables("source")...) {
		m.Add("index", signals.Requirement{Name: index.Text("name"), Version: index.Text("url"), Origin: index.Text("url")})
	}
	m.AddCommands("scripts", project.At("scripts"))
	m.AddCommands("scripts", poetry.At("scripts"))
}

func noteHatch(m *signals.Manifest, settings table.Table) {
	for name := range settings.At("envs") {
		for _, key := range hatchDependencyKeys {
			for _, line := range settings.At("envs", name).Texts(key) {
				noteRequirement(m, "hatch."+name, line)
			}
		}
	}
}

// toxPrefix matches what stands before a requirement in tox.ini: the key, and a condition.
var toxPrefix = regexp.MustCompile(`^(deps\s*=\s*)?([\w!{},.-]+:\s+)?`)

func readToxChanges(m *signals.Manifest) {
	_, dependencies := splitTox(m.Text)
	for section, text := range dependencies {
		seen := map[string]bool{}
		for _, line := range logicalLines(strings.ReplaceAll(text, "{toxinidir}/", "./")) {
			noteListed(m, section, ".", toxPrefix.ReplaceAllString(line, ""), seen)
		}
	}
}

// noteSources reads, for each name, a version, a table, or a list of tables for different platforms.
func noteSources(m *signals.Manifest, section string, sources table.Table) {
	for name := range sources {
		r := signals.Requirement{Name: canonicalName(name), Version: sources.Text(name)}
		for _, choice := range sources.Tables(name) {
			field := choice.Text
			r.Version = cmp.Or(r.Version, field("rev"), field("tag"), field("branch"), field("version"))
			if !wasMember(m, field("path"), r.Name) {
				r.Origin = cmp.Or(r.Origin, field("git"), field("url"), field("path"), field("file"))
			}
		}
		m.Add(section, r)
	}
}

// wasMember reports whether dir held a project at the base: of this name, if one is given.
func wasMember(m *signals.Manifest, dir, name string) bool {
	if dir == "" || strings.Contains(dir, ":") {
		return false
	}
	root := table.TOML(m.Beside(m.Base, dir, "pyproject.toml"))
	if name == "" {
		return len(root) > 0 || m.Beside(m.Base, dir, "setup.py") != "" || path.Clean(dir) == "."
	}
	return canonicalName(cmp.Or(root.At("project").Text("name"), root.At("tool", "poetry").Text("name"))) == name
}

const requirementsFiles = `[^/]*(requirements|constraints)([^/]*|/[^/]+)\.(txt|in)`

var (
	readAlone     = regexp.MustCompile(`(^|/)` + requirementsFiles + `$`)
	fileOptions   = signals.Words("-r --requirement -c --constraint")
	sourceOptions = signals.Words("-e --editable -i --index-url --extra-index-url -f --find-links")
	pipRevision   = regexp.MustCompile(`(@[^/@]*)?(#.*)?$|\[.*\]$`)
)

func readRequirementLines(m *signals.Manifest) {
	seen := map[string]bool{}
	for _, line := range logicalLines(m.Text) {
		noteListed(m, "", ".", line, seen)
	}
}

// noteListed takes a line of a list in dir. It follows one that includes a file whose name would not have it read.
func noteListed(m *signals.Manifest, section, dir, line string, seen map[string]bool) {
	option := optionLine.FindStringSubmatch(line)
	if option == nil || !fileOptions[option[1]] {
		noteRequirement(m, section, hashOption.ReplaceAllString(line, ""))
		return
	}
	name := path.Join(dir, strings.Trim(option[2], `"'`))
	if full := path.Join(path.Dir(m.Path), name); !seen[full] && !readAlone.MatchString(full) {
		seen[full] = true
		for _, line := range logicalLines(m.Read(m.Tree, full)) {
			noteListed(m, section, path.Dir(name), line, seen)
		}
	}
}

func noteRequirement(m *signals.Manifest, section, line string) {
	line = strings.TrimSpace(line)
	if option := optionLine.FindStringSubmatch(line); option != nil && sourceOptions[option[1]] {
		line, _, _ = strings.Cut(option[2], " ")
	} else if r, ok := parseNamed(line); ok {
		origin := pipRevision.ReplaceAllString(r.location, "")
		m.Add(section, signals.Requirement{Name: canonicalName(r.name), Version: r.location + r.versions, Origin: origin})
		return
	}
	if origin := pipRevision.ReplaceAllString(line, ""); origin != "" && origin[0] != '-' && !wasMember(m, origin, "") {
		m.Add(section, signals.Requirement{Name: signals.WithoutCredentials(origin), Version: line, Origin: origin})
	}
}
