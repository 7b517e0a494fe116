package python

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
)

// Places in the box. The scripts in install/ know them too.
const (
	pythonHome      = sandbox.HomeDir + "/python"
	pythonVenv      = pythonHome + "/venv"
	pythonDownloads = pythonHome + "/downloads"
	pythonScripts   = pythonHome + "/scripts"
)

//go:embed install/*.py
var installScripts embed.FS

const pythonProbe = `python=$(command -v python3 || command -v python) || { echo NO_PYTHON=true; exit 0; }
for tool in uv poetry tox nox; do echo "$tool=$(command -v $tool)"; done
"$python" -I -c '
import configparser, contextlib, glob, importlib.util, os, sys, sysconfig
print("PYTHON=" + sys.executable)
with contextlib.suppress(ImportError):
    import pytest
    print("PYTEST=" + pytest.__version__)
settings = configparser.RawConfigParser()
settings.read("/etc/pip.conf")
print("IMAGE_INDEX=" + (os.environ.get("PIP_INDEX_URL") or settings.get("global", "index-url", fallback="")))
sys.path += glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip-*.whl") + glob.glob("/usr/share/python-wheels/pip-*.whl")
if importlib.util.find_spec("pip"):
    from pip._internal.models.index import PyPI
    print("INDEX=" + PyPI.simple_url)
    print("FILES=" + PyPI.file_storage_domain)
'`

var (
	pythonBlame = project.AnyOf(`does not match the hashes|does not have the hash that its address gives|is not a valid requirement`,
		`No matching distribution found|ResolutionImpossible|cannot fetch .*HTTP Error (404|410)`,
		// uv, which wants the network only to lock again, and then Poetry.
		`needs to be updated|Failed to parse .?uv\.lock|No solution found|[Nn]etwork (connectivity is|was) disabled`,
		`changed significantly since|Unable to read the lock file|version solving failed|Poetry configuration is invalid`)
	// An index's page for a package lists files, or at least says what it is.
	pythonDocuments = []broker.Document{{
		URL:    regexp.MustCompile(`[^/]/[a-z0-9-]+/$`),
		Body:   regexp.MustCompile(`(?i)\.(whl|tar\.\w+|tgz|zip)\b|links for|pypi:repository-version|"files"`),
		Dating: pageDating,
	}}
)

// pythonPlan is the plan.json that install/fetch.py carries out.
type pythonPlan struct {
	Broker string `json:"broker"`
	// Indexes come in tiers. Moves pairs the start of a URL with where to fetch it instead.
	Indexes [][]string  `json:"indexes"`
	Pages   []string    `json:"pages"`
	Moves   [][2]string `json:"moves"`
	// Tools gives the requirement for each program that the image lacks.
	Tools        map[string]string   `json:"tools"`
	Export       []string            `json:"export"`
	Direct       map[string]string   `json:"direct"`
	Requirements []string            `json:"requirements"`
	Constraints  []string            `json:"constraints"`
	Prereleases  bool                `json:"prereleases"`
	OnlyPytest   bool                `json:"onlyPytest"`
	Hashes       map[string][]string `json:"hashes"`
	Homes        map[string]string   `json:"homes"`
	Archives     []string            `json:"archives"`
	// Additions are installed unless the project brings them, and Backends are only downloaded.
	Additions []string   `json:"additions"`
	Backends  [][]string `json:"backends"`
}

// builds reports whether a package of the repository is installed by its backend, and
// not just linked. Needing the backend is not reason enough to need a registry.
func (y *pythonProject) builds(p *pyPackage) bool {
	return p.backend != nil && (p.native || p.generates || y.export != nil ||
		len(y.requirements) > 0 && !y.onlyPytest() || y.runs("tox") || y.runs("nox") || y.runs("pip"))
}

func (y *pythonProject) plan(site project.Site, trusted *pythonProject) *pythonPlan {
	plan := &pythonPlan{
		Broker: project.RouteURL(""), Moves: [][2]string{}, Tools: map[string]string{}, Export: y.export, Direct: y.direct,
		Requirements: append([]string{}, slices.Compact(slices.Sorted(slices.Values(y.requirements)))...),
		Constraints:  y.constraints,
		Prereleases:  y.prereleases, OnlyPytest: y.onlyPytest(), Hashes: y.hashes, Homes: map[string]string{},
		Archives:  project.Map(y.archives, func(name string) string { return path.Join(sandbox.WorkDir, name) }),
		Additions: []string{}, Backends: [][]string{},
	}
	if check := y.Check; site.Facts["PYTEST"] == "" && (check.Test == "" || y.runs("pytest") ||
		cmp.Or(check.Kind, config.KindTest) == config.KindTest) {
		plan.Additions = append(plan.Additions, "pytest")
	}
	settings := trusted.locals[0].pyproject.At("tool")
	for name, version := range map[string]string{"uv": settings.At("uv").Text("required-version"),
		"poetry": settings.At("poetry").Text("requires-poetry"), "tox": "", "nox": ""} {
		if site.Facts[name] == "" && (y.runs(name) || y.export != nil && y.export[0] == name) {
			plan.Tools[name] = name + poetrySpecifier(version)
		}
	}
	for _, p := range y.locals {
		if y.builds(p) {
			plan.Backends = append(plan.Backends, p.backend)
		}
	}
	return plan
}

func (y *pythonProject) recipe(site project.Site) (*project.Recipe, error) {
	if site.Facts["NO_PYTHON"] != "" {
		if y.Check.Test == "" {
			return nil, usage.Errorf("the image has no python3; choose an image that has it")
		}
		// The manifest may only serve a side task, such as the documentation.
		return &project.Recipe{Notes: []string{"the image has no python3, so no Python dependency was installed"}}, nil
	}
	python := cmp.Or(site.Facts["PYTHON"], "python3")
	recipe := &project.Recipe{
		Blame: pythonBlame, Documents: pythonDocuments, Path: []string{pythonVenv + "/bin", pythonHome + "/bin"},
		Carry: []string{pythonDownloads, pythonHome + "/tools"},
		// A command that installs finds what was downloaded, and one that runs uv or Poetry finds the environment ready.
		Env: map[string]string{
			"VIRTUAL_ENV": pythonVenv, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": pythonDownloads, "PIP_DISABLE_PIP_VERSION_CHECK": "1",
			"UV_PROJECT_ENVIRONMENT": pythonVenv, "UV_PYTHON": pythonVenv + "/bin/python", "UV_NO_SYNC": "1", "UV_OFFLINE": "1",
			"POETRY_VIRTUALENVS_IN_PROJECT": "false",
		},
	}
	step := func(name string, args ...string) project.Step {
		return project.Step{Name: name, Args: append([]string{python, "-I", "-B", pythonScripts}, args...),
			// pip keeps every download in its temporary folder, and /tmp is in memory.
			Dir: y.Root, Path: []string{pythonHome + "/bin"}, Env: map[string]string{"TMPDIR": pythonHome}}
	}
	// A trusted commit that cannot be read in full allows what could be read.
	trusted := loadPython(y.Reading(y.Trusted))
	plan := y.plan(site, trusted)
	y.reach(site, trusted, plan, recipe)
	recipe.Inputs = project.Inputs{pythonHome + "/plan.json": project.EncodeJSON(plan),
		path.Join(y.Root, ".repair-verify-root"): {}}
	maps.Copy(recipe.Inputs, y.Inputs)
	for _, name := range y.archives {
		recipe.Inputs[name] = nil
	}
	recipe.Inputs.AddEmbedded(pythonScripts, installScripts, "install/*")
	if fetches := len(plan.Export)+len(plan.Requirements)+len(plan.Additions)+len(plan.Backends)+
		len(plan.Tools) > 0; fetches || y.Check.Install != "" {
		recipe.Online = []project.Step{step(project.ToolStep, "create")}
		if len(plan.Tools) > 0 {
			recipe.Online = append(recipe.Online, step(project.ToolStep, "tools"))
		}
		recipe.Online = append(recipe.Online, step(y.Manager+": download", "fetch"))
		recipe.Offline = []project.Step{step(y.Manager+": install the wheels", "install")}
		recipe.Survey = project.Step{Name: "list the source distributions", Args: []string{"cat", pythonHome + "/sources.json"}}
		if y.export == nil && len(y.hashes) == 0 {
			recipe.MaxAge = project.UnpinnedAge // even pinned requirements may leave out what they depend on
		}
	} else {
		recipe.Offline = []project.Step{step("create the environment", "create")}
	}
	if version := site.Facts["PYTEST"]; plan.OnlyPytest && version != "" {
		recipe.Notes = []string{fmt.Sprintf("pytest is the only dependency, "+
			"so the image's (%s) is used if it meets the requirement or no index answers", version)}
	}
	recipe.Scripts = func(survey []byte) ([]project.Script, error) { return y.scripts(survey, step) }
	return recipe, nil
}

// scripts builds the source distributions, and then installs the repository's own packages.
func (y *pythonProject) scripts(survey []byte, step func(string, ...string) project.Step) ([]project.Script, error) {
	var sources []struct{ Name, Path string }
	if len(survey) > 0 {
		if err := json.Unmarshal(survey, &sources); err != nil {
			return nil, err
		}
	}
	var scripts []project.Script
	add := func(name string, own bool, settings map[string]any) {
		scripts = append(scripts, project.Script{Package: name, Own: own,
			Steps: []project.Step{step("build", "project", string(project.EncodeJSON(settings)))}})
	}
	for _, source := range sources {
		add(source.Name, false, map[string]any{"build": []string{source.Path}})
	}
	for i, p := range slices.Backward(y.locals) {
		dir := path.Join(sandbox.WorkDir, p.dir)
		settings := map[string]any{
			"name": p.name, "version": p.version, "entryPoints": p.entryPoints, "build": nil,
			"roots": project.Map(p.roots, func(root string) string { return path.Join(dir, root) }),
		}
		if y.builds(p) {
			settings["build"] = []string{"--editable", dir}
		}
		if i == len(y.locals)-1 {
			settings["clean"] = sandbox.WorkDir
		}
		add(cmp.Or(strings.TrimSpace(p.name), "the project"), true, settings)
	}
	return scripts, nil
}
