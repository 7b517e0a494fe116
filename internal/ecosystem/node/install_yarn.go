package node

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

const yarnCache = sandbox.HomeDir + "/.cache/yarn"

var (
	yarnrcLine = regexp.MustCompile(`(?m)^"?([^\s"#]+)"?[ \t]+"?([^"\n]*?)"?[ \t]*$`)
	// classicSettings are those of .yarnrc that shape what is installed.
	classicSettings = regexp.MustCompile(`^(--(install\.|\*\.)?)?(ignore-engines|ignore-optional|ignore-platform|` +
		`flat|workspaces-experimental|workspaces-nohoist-experimental)$`)
)

func readYarnrc(files project.Tree, root string) map[string]string {
	return fieldsIn(files.Text(path.Join(root, ".yarnrc")), yarnrcLine)
}

// planYarn plans for Yarn classic, or for Yarn Berry, which shares its lockfile's name.
func planYarn(n *nodeProject) {
	n.noteUnpinned("yarn.lock")
	if n.isBerry() {
		planBerry(n)
		return
	}
	n.suggest("yarn install --frozen-lockfile", "yarn install")
	tool := n.pinnedTool("yarn", "1.10.0", "1.22.22")
	n.addManifests()
	settings, yarnrc := readYarnrc(n.Files, n.Root), []byte{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if value := settings[name]; classicSettings.MatchString(name) && (value == "true" || value == "false") {
			yarnrc = fmt.Appendf(yarnrc, "%q %s\n", name, value)
		}
	}
	n.Inputs[path.Join(n.Root, ".yarnrc")] = yarnrc
	n.noScripts = n.noScripts || cmp.Or(settings["ignore-scripts"], settings["--ignore-scripts"],
		settings["--install.ignore-scripts"]) == "true"
	args := []string{"yarn", "install", "--frozen-lockfile", "--ignore-scripts", "--non-interactive", "--no-progress"}
	n.Recipe = func(site project.Site) (*project.Recipe, error) {
		recipe, registries := n.recipe(site, tool, yarnCache, args, nil)
		fixed := map[string]string{"YARN_IGNORE_PATH": "1", "YARN_CACHE_FOLDER": yarnCache}
		recipe.Reach["YARN_REGISTRY"] = registries.byScope[""]
		install := recipe.Online[1]
		// The flag alone does not reach a git dependency's prepare script.
		install.Env = project.Merged(install.Env, fixed, recipe.Reach,
			map[string]string{"YARN_IGNORE_SCRIPTS": "true", "YARN_DISABLE_SELF_UPDATE_CHECK": "true"})
		recipe.Online = []project.Step{recipe.Online[0], {
			Name: "choose the registry", Args: []string{"node", helperDir + "/yarnlock.cjs", registries.byScope[""]},
			Dir: n.Root, Path: recipe.Path,
		}, install}
		if stale := n.unlocked(); stale != "" && n.Check.Install == "" {
			recipe.Online, recipe.Offline = nil, []project.Step{{Name: install.Name, Args: project.FailWith(stale)}}
		}
		recipe.Env = project.Merged(recipe.Env, map[string]string{"YARN_IGNORE_PATH": "1", "YARN_SCRIPT_SHELL": n.scriptShell()})
		return recipe, nil
	}
}

// unlocked describes a dependency that the lockfile lacks, which
// --frozen-lockfile overlooks in a workspace's members.
func (n *nodeProject) unlocked() string {
	if n.lockfile == "" {
		return ""
	}
	locked := map[string]bool{}
	for line := range strings.Lines(n.lock) {
		if patterns, ok := strings.CutSuffix(strings.TrimRight(line, "\r\n"), ":"); ok && !strings.HasPrefix(line, " ") {
			for pattern := range strings.SplitSeq(patterns, ", ") {
				locked[strings.Trim(pattern, `"`)] = true
			}
		}
	}
	exempt := map[string]bool{}
	for _, dir := range n.members {
		exempt[n.packages[dir].Text("name")] = true
	}
	for pattern := range n.packages[n.Root].table("resolutions") {
		exempt[strings.TrimPrefix(pattern, "**/")] = true
	}
	for _, dir := range append([]string{n.Root}, n.members...) {
		manifest := n.packages[dir]
		if dir != n.Root && (manifest.Text("name") == "" || manifest.Text("version") == "") {
			continue // Yarn ignores such a member
		}
		for _, name := range slices.Sorted(maps.Keys(manifest.dependencies())) {
			isLocked := func(kind string) bool {
				wanted, ok := manifest.table(kind)[name]
				return ok && (locked[name+"@"+wanted] || localSpecifier.MatchString(wanted))
			}
			if !exempt[name] && !slices.ContainsFunc([]string{"dependencies", "devDependencies",
				"optionalDependencies"}, isLocked) {
				return fmt.Sprintf("error: the lockfile needs to be updated: %q asks for %s@%s, "+
					"which %q does not have; run yarn install and commit it",
					path.Join(dir, "package.json"), name, manifest.dependencies()[name], n.lockfile)
			}
		}
	}
	return ""
}
