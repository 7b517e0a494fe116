package python

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem/generic"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/support/table"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

const installCure = "commit a copy, or give an install command in the policy"

var pipManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt",
	"requirements-test.txt", "pytest.ini", "tox.ini"}

// Packaging describes pip, uv and Poetry.
func (Ecosystem) Packaging() project.Packaging {
	return project.Packaging{
		Registry: "python", Root: uvRoot, Installed: []string{"site-packages"},
		Managers: []project.Manager{
			{Name: "pip", Manifests: pipManifests, Plan: planPython},
			{Name: "uv", Manifests: []string{"pyproject.toml"}, Lockfiles: []string{"uv.lock"}, Plan: planPython},
			{Name: "poetry", Manifests: []string{"pyproject.toml"}, Lockfiles: []string{"poetry.lock"}, Plan: planPython},
		},
		Protocol: broker.Protocol{
			Archives: []string{".whl"}, Hashed: []string{".metadata"}, PageTypes: []string{"pypi"},
			CAVariables: []string{"REQUESTS_CA_BUNDLE"},
		},
		Words: config.Words{
			Rank: 3, Managers: []string{"uv", "poetry", "pip"}, Linters: "ruff flake8 pylint", TypeCheckers: "mypy pyright",
		},
	}
}

// pythonProject is a Python project of any manager. uv and Poetry say what their
// lockfiles select; the scripts in install/ download it and have pip install it.
type pythonProject struct {
	*project.Draft
	// command is all the shell text that the check runs.
	command string
	choice  pyChoice
	// members is how many of the locals belong to the workspace itself.
	members int
	// export is the manager's command that lists what the lockfile selects. It is nil without a lockfile.
	export []string
	// direct gives the requirement for each locked package that comes from no index.
	direct        map[string]string
	buildsSources bool

	// locals are the repository's own packages, in the order in which they were met.
	locals                    []*pyPackage
	requirements, constraints []string
	// hashes and homes give, by package, the hashes that it may have and the index that it must come from.
	hashes map[string][]string
	homes  map[string]string
	// archives are the repository's own wheels and source distributions.
	archives []string
	// index, extraIndexes and pages are URLs that requirement files name.
	index               string
	extraIndexes, pages []string
	prereleases         bool
	seen                map[string]bool
}

func planPython(d *project.Draft) {
	y := loadPython(d)
	y.Need, y.Command, y.Test.Args = pythonNeed(d), y.usualInstall(), []string{"python", "-m", "pytest"}
	if y.Declined() && y.Check.Install != "" {
		y.Err = nil // the policy's command gets what could be read
	} else if y.Err != nil {
		return
	}
	y.Need.Compiler = y.buildsSources || strings.HasPrefix(y.Check.Test, "make") ||
		slices.ContainsFunc(y.locals, func(p *pyPackage) bool { return p.native })
	y.Probe, y.Recipe = pythonProbe, y.recipe
	if y.unpinned() {
		y.NoteUnpinned("lockfile")
	}
}

func (y *pythonProject) usualInstall() string {
	switch {
	case y.Manager == "poetry":
		return "poetry install"
	case y.Manager == "uv" && y.Files.Has(path.Join(y.Root, "uv.lock")):
		return "uv sync --locked"
	}
	command := "pip install"
	for _, name := range pipManifests {
		if path.Ext(name) == ".txt" && y.Files.Has(path.Join(y.Dir, name)) {
			command += " -r " + name
		}
	}
	if command == "pip install" {
		command += " -e ."
	}
	return command
}

var namedRequirementsFile = regexp.MustCompile(`(?:\s-r ?|--(?:with-)?requirements?[= ])(\S+\.txt)`)

func loadPython(d *project.Draft) *pythonProject {
	y := &pythonProject{
		Draft: d, command: d.Check.Install + "\n" + d.Check.Setup + "\n" + d.Check.Test,
		direct: map[string]string{}, hashes: map[string][]string{}, homes: map[string]string{}, seen: map[string]bool{},
	}
	if y.runs("make") {
		makefile := y.Files.Text(y.Files.First(y.Dir, "GNUmakefile", "makefile", "Makefile"))
		y.command += "\n" + generic.MakeRecipes(makefile, y.command)
	}
	y.choice = chosenIn(y.command)
	y.addMembers()
	y.members = len(y.locals)
	switch lockfile := y.Files.First(y.Root, y.Manager+".lock"); {
	case y.Err != nil:
	case lockfile != "" && y.Manager == "uv":
		y.readUvLock(y.readLock(lockfile))
	case lockfile != "" && y.Manager == "poetry":
		y.readPoetryLock(y.readLock(lockfile))
	default:
		y.addUnlocked()
		// Whether an index has a wheel shows only during the install.
		y.buildsSources = y.Err == nil && len(y.requirements) > 0 && !y.onlyPytest()
	}
	return y
}

func (y *pythonProject) addUnlocked() {
	lines := y.readSessions()
	for _, p := range y.locals[:y.members] {
		y.addPackage(p)
	}
	commands := y.Check.Setup + " " + y.Check.Test + " " + strings.Join(lines, " ")
	for _, match := range namedRequirementsFile.FindAllStringSubmatch(commands, -1) {
		if name := y.Files.First(y.Dir, match[1]); name != "" {
			y.addFile(y.Dir, name, false)
		}
	}
	y.addUsualFiles(y.Root)
	y.addSessions(lines)
}

// runs reports whether the check's commands name a program.
func (y *pythonProject) runs(program string) bool {
	return workflow.Calls(y.command, program) != nil
}

// onlyPytest reports whether pytest is all that the project asks for, and not at one exact version.
func (y *pythonProject) onlyPytest() bool {
	return len(y.requirements) > 0 && !slices.ContainsFunc(y.requirements, func(requirement string) bool {
		r, _ := parseNamed(requirement)
		return r.name != "pytest" || r.location != "" || isPinned(requirement)
	})
}

func isPinned(requirement string) bool {
	requirement, _, _ = strings.Cut(requirement, ";")
	return strings.Contains(requirement, "==") && !strings.Contains(requirement, "*") || strings.HasPrefix(requirement, "/")
}

func (y *pythonProject) unpinned() bool {
	return slices.ContainsFunc(y.requirements, func(requirement string) bool { return !isPinned(requirement) }) && !y.onlyPytest()
}

func (y *pythonProject) readLock(name string) table.Table {
	y.AddText(name)
	return y.Parse(name)
}

// addLockedPath takes the folder or archive of a locked package, if it has one.
func (y *pythonProject) addLockedPath(location string) {
	switch name, ok := project.Inside(y.Root, location); {
	case location == "":
	case !ok:
		y.Decline("the lockfile names %q, which is outside the repository; %s", location, installCure)
	case y.Files.Has(name):
		y.archives = append(y.archives, name)
	case y.Files.IsDir(name):
		y.local(name)
	default:
		y.Refuse("the lockfile names %q, which is not in the repository", location)
	}
}

func (y *pythonProject) addLockedFiles(name string, files []table.Table) {
	for _, file := range files {
		if hash := file.Text("hash"); hash != "" {
			y.hashes[name] = append(y.hashes[name], hash)
		}
	}
}

// forExport gives the manifest with only what decides dependencies: no backend, no plugin and no other file.
func (p *pyPackage) forExport() []byte {
	manifest, tool := p.pyproject.Only("dependency-groups"), p.pyproject.At("tool").Only("uv")
	if details := p.pyproject.At("project"); details != nil {
		manifest["project"] = details.Only("name", "version", "dynamic", "requires-python", "dependencies", "optional-dependencies")
	}
	if settings := p.pyproject.At("tool", "poetry"); settings != nil {
		tool["poetry"] = settings.Only("name", "version", "description", "authors", "package-mode", "dependencies",
			"dev-dependencies", "group", "source", "extras")
	}
	if p.pyproject["build-system"] != nil {
		manifest["build-system"] = map[string]any{"requires": []string{}, "build-backend": "none"}
	}
	manifest["tool"] = tool
	return table.EncodeTOML(manifest)
}

var pythonVersionFiles = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{".python-version", regexp.MustCompile(`(?m)^\s*(?:c?python[-@]?)?(3\.\d+)`)},
	{".tool-versions", regexp.MustCompile(`(?m)^python\s+(3\.\d+)`)},
}

// pythonNeed finds the version for dir: a version file's before a manifest's, nearest first.
func pythonNeed(d *project.Draft) toolchain.Need {
	files, dir := d.Files, d.Dir
	for _, above := range project.Ancestors(dir) {
		for _, source := range pythonVersionFiles {
			name := path.Join(above, source.name)
			if match := source.pattern.FindStringSubmatch(files.Text(name)); match != nil {
				return toolchain.Need{Toolchain: Toolchain, Version: match[1] + ".x", Source: name}
			}
		}
	}
	for _, above := range project.Ancestors(dir) {
		p := readPyPackage(d.Reading(files), above) // the plan reports a broken manifest
		var clauses []string
		for _, clause := range versionClause.FindAllStringSubmatch(p.python, -1) {
			operator, parts := clause[1], strings.Split(clause[2], ".")
			if operator == "~=" && len(parts) > 1 {
				operator = "<" + bumped(parts, len(parts)-2) + ", >="
			}
			clauses = append(clauses, cmp.Or(map[string]string{"==": "=", "===": "="}[operator], operator)+clause[2])
		}
		if _, err := semver.NewConstraint(strings.Join(clauses, ", ")); err == nil && len(clauses) > 0 {
			return toolchain.Need{Toolchain: Toolchain, Version: strings.Join(clauses, ", "),
				Source: files.First(above, pipManifests...)}
		}
	}
	return toolchain.Need{Toolchain: Toolchain}
}
