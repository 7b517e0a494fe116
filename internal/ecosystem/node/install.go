package node

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/table"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
)

// Packaging describes npm, pnpm, Yarn and bun.
func (Ecosystem) Packaging() project.Packaging {
	return project.Packaging{
		Registry: "npm", Root: nodeRoot, Installed: []string{"node_modules", "bower_components"},
		Managers: []project.Manager{
			nodeManager("npm", planNpm, "npm-shrinkwrap.json", "package-lock.json"),
			nodeManager("pnpm", planPnpm, "pnpm-lock.yaml"),
			nodeManager("yarn", planYarn, "yarn.lock"),
			nodeManager("bun", planBun, "bun.lock", "bun.lockb"),
		},
		Declared: declaredNodeManager, Declaration: `"packageManager" in package.json`,
		// A package.json that only holds a formatter does not make a JavaScript project.
		Incidental: func(files project.Tree, dir string) bool { return !peekPackageJSON(files, dir).hasTestScript() },
		Protocol:   broker.Protocol{FileFolders: []string{"/-/"}, ExtraRoots: []string{"NODE_EXTRA_CA_CERTS"}},
		Words: config.Words{
			Rank: 1, Managers: []string{"npm", "pnpm", "yarn", "bun"}, InstallCode: []string{"pnpmfile", "yarn-plugins"},
			Linters: "eslint biome prettier", TypeCheckers: "tsc",
		},
	}
}

var nodeManifests = []string{"package.json", pnpmWorkspaceFile}

// helperDir holds our own files during an install. It is no part of the snapshot.
const helperDir = "/tmp/repair-verify-install"

//go:embed install/*.cjs
var installHelpers embed.FS

const nodeProbe = `node -e '
const fs = require("fs"), path = require("path"), prefix = path.dirname(path.dirname(process.execPath));
console.log("NODE=" + process.versions.node);
console.log("NODE_PATH=" + process.execPath);
if (fs.existsSync(prefix + "/include/node/node.h")) console.log("NODE_HEADERS=" + prefix);
if (process.argv[1]) {
  const npm = path.dirname(path.dirname(fs.realpathSync(process.argv[1])));
  console.log("NPM_DIR=" + npm);
  try { console.log("NPM=" + require(npm + "/package.json").version); } catch (unusual) {}
}' "$(command -v npm)"
command -v npm >/dev/null && echo "REGISTRY=$(npm config get registry)"
command -v bun >/dev/null && echo "BUN=$(bun --version)"
true`

// nodeBlame lists the words of npm, pnpm, Yarn classic, Yarn Berry, bun and install/tool.cjs, in that order.
var nodeBlame = project.AnyOf(
	`code E(USAGE|404|TARGET|NOVERSIONS|RESOLVE|JSONPARSE|OVERRIDE|INTEGRITY|INVALID(TAG|PACKAGE)NAME)\b`,
	`code E(UNSUPPORTEDPROTOCOL|DUPLICATEWORKSPACE)\b|npm (error|ERR!) Invalid Version`,
	`ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_(CONFIG_MISMATCH|MISSING_DEPENDENCY)|BROKEN_LOCKFILE|FETCH_404|TARBALL_INTEGRITY)`,
	`ERR_PNPM_(NO_MATCHING_VERSION|WORKSPACE_PKG_NOT_FOUND|PEER_DEP_ISSUES|CATALOG_ENTRY|SPEC_NOT_SUPPORTED)`,
	`ERR_PNPM_(PATCH_(FAILED|NOT_APPLIED)|UNUSED_PATCH)`,
	`lockfile needs to be updated|Couldn't find (any versions for|package)|Integrity check failed`,
	`error .*https?://\S+: ([Nn]ot found|Request failed \W+404)`,
	`(Unknown token|Invalid value type).* in .*lock|YN00(18|28|82)|Response Code: 404|Workspace not found|Cannot apply hunk|YAMLException`,
	`lockfile had changes|No version matching|GET \S+ - 404|IntegrityCheckFailed|[Ff]ailed to parse lockfile`,
	`Workspace dependency \S+ not found`,
	`does not match the hash in packageManager`,
)

// suggest sets the project's Command.
func (n *nodeProject) suggest(frozen, unlocked string) {
	if n.Command = frozen; n.lockfile == "" {
		n.Command = unlocked
	}
}

// nodeManager fills in what the JavaScript managers have in common.
func nodeManager(name string, plan func(*nodeProject), lockfiles ...string) project.Manager {
	return project.Manager{Name: name, Manifests: nodeManifests, Lockfiles: lockfiles, Plan: func(d *project.Draft) {
		n := &nodeProject{Draft: d, packages: map[string]packageJSON{}, copied: map[string]bool{}, lockfiles: lockfiles}
		n.Need, n.Probe = nodeNeed(n.Files, n.Dir), nodeProbe
		if n.load(); n.Err == nil {
			n.planTest()
			n.Need.Compiler = n.needsCompiler()
			plan(n)
		}
	}}
}

// declaredNodeManager gives the manager that the project names, or that its settings imply.
func declaredNodeManager(files project.Tree, root string) string {
	switch name := peekPackageJSON(files, root).pin().name; {
	case name != "":
		return name
	case files.First(root, "bun.lock", "bun.lockb") != "" &&
		strings.Contains(files.Text(path.Join(root, "yarn.lock")), "# bun ./bun.lock"):
		return "bun" // which can keep a yarn.lock beside its own
	case files.First(root, nodeLockfiles...) != "":
		return ""
	case files.First(root, pnpmWorkspaceFile) != "":
		return "pnpm"
	case files.First(root, ".yarnrc.yml", ".yarnrc") != "":
		return "yarn"
	case files.First(root, "bunfig.toml") != "":
		return "bun"
	}
	return ""
}

// nodeProject is a JavaScript package or workspace.
type nodeProject struct {
	*project.Draft
	// packages holds the manifests of the root, the members and local dependencies, by folder.
	packages map[string]packageJSON
	members  []string
	// copied marks the folders that the manager copies, so that all their files count.
	copied        map[string]bool
	copiesFolders bool
	npmrc         map[string]string
	workspace     table.Table // pnpm-workspace.yaml
	lockfiles     []string
	lockfile      string // its path, or ""
	lock          string
	// noScripts is set when the project's own settings turn lifecycle scripts off.
	noScripts bool
}

func (n *nodeProject) load() {
	n.npmrc = readNpmrc(n.Files, n.Root, n.Check.Env)
	n.copiesFolders = n.Manager != "npm" || n.npmrc["install-links"] == "true"
	if n.Manager == "pnpm" {
		n.workspace = n.Parse(path.Join(n.Root, pnpmWorkspaceFile))
	}
	n.noScripts = n.npmrc["ignore-scripts"] == "true" || n.workspace["ignoreScripts"] == true
	n.lockfile = n.Files.First(n.Root, n.lockfiles...)
	n.lock = string(n.Read(n.lockfile))
	n.loadPackages()
}

// hasDependencies reports whether anything comes from outside the repository's own packages.
func (n *nodeProject) hasDependencies() bool {
	local := map[string]bool{}
	for _, manifest := range n.packages {
		local[manifest.Text("name")] = len(n.packages) > 1
	}
	for _, manifest := range n.packages {
		for name := range project.Merged(manifest.table("peerDependencies"), manifest.dependencies()) {
			if !local[name] {
				return true
			}
		}
	}
	return false
}

func (n *nodeProject) allows(code string) bool {
	return slices.Contains(n.Check.AllowInstallCode, code)
}

// eachMember runs a command in each folder that follows it, going on after a failure.
const eachMember = `status=0; for dir; do (cd "./$dir" && %s) || status=1; done; exit $status`

// packageDir gives the folder of the package that the tests run in.
func (n *nodeProject) packageDir() string { return n.Files.Nearest(n.Dir, nodeManifests...) }

// runTestScripts makes the test step of run: for the package if it has a test script, else for each member.
func (n *nodeProject) runTestScripts(run []string) {
	dir := n.packageDir()
	var tested []string
	for _, member := range n.members {
		if slices.Contains(project.Ancestors(member), n.Dir) && n.packages[member].hasTestScript() {
			tested = append(tested, project.Relative(n.Dir, member))
		}
	}
	switch {
	case n.packages[dir].hasTestScript():
		scripts := n.packages[dir].table("scripts")
		n.Test.Args, n.Script = run, strings.TrimSuffix(scripts["test"]+" && "+scripts["posttest"], " && ")
		n.Pretest = scripts["pretest"]
	case len(tested) > 0:
		n.Test.Args = append([]string{"sh", "-c", fmt.Sprintf(eachMember, strings.Join(run, " ")), "sh"}, tested...)
	case n.Manager == "bun":
		n.Test.Args = []string{"bun", "test"}
	default:
		n.LacksTest(fmt.Sprintf("%q has no test script", path.Join(dir, "package.json")))
	}
}

func (n *nodeProject) planTest() {
	n.runTestScripts([]string{n.Manager, "run", "test"})
	// The managers put this setting in place of NODE_OPTIONS, so both carry all the options.
	own := readNpmrc(n.Files, n.packageDir(), n.Check.Env)
	if options := cmp.Or(n.workspace.Text("nodeOptions"), n.npmrc["node-options"], own["node-options"]); options != "" {
		options = strings.TrimSpace(n.Check.Env["NODE_OPTIONS"] + " " + options)
		n.Test.Env = map[string]string{"NODE_OPTIONS": options, "npm_config_node_options": options}
	}
}

var realShell = regexp.MustCompile(`^((/usr)?/bin/)?(ba|da|z)?sh$`)

// scriptShell gives the project's shell for scripts, unless that is no shell at all.
func (n *nodeProject) scriptShell() string {
	shell := cmp.Or(n.workspace.Text("scriptShell"), n.npmrc["script-shell"], readYarnrc(n.Files, n.Root)["script-shell"])
	if realShell.MatchString(shell) {
		return shell
	}
	return "/bin/sh"
}

// recipe starts a recipe whose one install step is args, with env over the common variables.
// The manager keeps its downloads in cache.
func (n *nodeProject) recipe(site project.Site, manager nodeTool, cache string, args []string,
	env map[string]string) (*project.Recipe, registrySet) {
	registries := chooseRegistries(site, n.Files, n.Root, n.Check.Env)
	trusted := chooseRegistries(site, n.Trusted, n.Root, n.Check.Env)
	files := maps.Clone(n.Inputs)
	files.AddEmbedded(helperDir, installHelpers, "install/*")
	files[helperDir+"/npmrc"] = formatNpmrc(trusted.npmrc())
	files[path.Join(n.Root, ".npmrc")] = formatNpmrc(project.Merged(installSettings(n.npmrc), registries.npmrc()))
	if n.lockfile != "" {
		files[n.lockfile] = []byte(registries.redirect(n.lock))
	}
	recipe := &project.Recipe{
		Inputs: files, Carry: []string{cache}, Hosts: append(trusted.hosts, n.trustedHosts()...),
		Reach: map[string]string{"npm_config_userconfig": helperDir + "/npmrc", "npm_config_cafile": sandbox.CAFile},
		Blame: nodeBlame, Documents: registries.documents(), SkipsFailedDownloads: true, Unbuilt: unbuilt,
		Env:     project.Merged(n.unsetSecrets(), map[string]string{"npm_config_script_shell": n.scriptShell()}),
		Discard: []string{sandbox.HomeDir + "/.npm/_logs"},
		Survey: project.Step{Name: "list install scripts",
			Args: append([]string{"node", helperDir + "/survey.cjs"}, slices.Sorted(maps.Keys(n.packages))...)},
	}
	if manager.fetch {
		recipe.Online = []project.Step{manager.step(project.Merged(recipe.Reach, nodeInstallEnv))}
		recipe.Path, recipe.Carry = []string{manager.dir() + "/bin"}, []string{manager.dir(), cache}
	}
	recipe.Online = append(recipe.Online, project.Step{
		Name: strings.Join(args[:2], " "), Args: args, Dir: n.Root, Path: recipe.Path,
		Env: project.Merged(installVariables(n.Check.Env), recipe.Reach, nodeInstallEnv, env),
	})
	if n.Check.Install != "" {
		recipe.Reach["NODE_OPTIONS"] = "--require " + helperDir + "/proxy.cjs"
	}
	if n.lockfile == "" {
		recipe.MaxAge = project.UnpinnedAge
	}
	recipe.Scripts = func(survey []byte) ([]project.Script, error) { return n.scripts(site, manager, survey) }
	return recipe, registries
}

// noteUnpinned says so when there are dependencies and no lockfile.
func (n *nodeProject) noteUnpinned(lockfile string) {
	if n.lockfile == "" && n.hasDependencies() {
		n.NoteUnpinned(lockfile)
	}
}

// nodeInstallEnv reaches the installs that a manager starts for git dependencies, as flags do not.
var nodeInstallEnv = map[string]string{
	"npm_config_ignore_scripts": "true",
	// npm 10 runs prepare scripts even so, and this shell ignores them.
	"npm_config_script_shell":           "true",
	"npm_config_git":                    "git",
	"npm_config_audit":                  "false",
	"npm_config_fund":                   "false",
	"npm_config_update_notifier":        "false",
	"npm_config_fetch_retry_mintimeout": "500",
	"npm_config_fetch_retry_maxtimeout": "2000",
	"COREPACK_ENV_FILE":                 "0",
}

// installVariables picks the policy's variables that are meant for the manager.
func installVariables(env map[string]string) map[string]string {
	picked := project.WithPrefix(env, "NPM_CONFIG_", "PNPM_CONFIG_", "YARN_", "BUN_CONFIG_", "NODE_ENV")
	ours := regexp.MustCompile(`(?i)registry|script|node_options`)
	return project.Filter(picked, func(name string) bool { return !ours.MatchString(name) })
}
