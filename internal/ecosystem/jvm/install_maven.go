package jvm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Maven loads the extensions that a project or its parents name, so it is never given a commit's poms as a project.
// It gets them as the descriptors of dependencies, which are only data, and builds an empty project of our own.
const (
	ownBuild   = sandbox.HomeDir + "/fetch"
	ownGroup   = "repair-verify"
	mavenGroup = "org.apache.maven.plugins"
	surefire   = "maven-surefire-plugin"
	// fetchWithMaven has Surefire fetch what it would run a test with, and then start a java that does nothing.
	fetchWithMaven = `mkdir -p bin && printf '#!/bin/sh\n' >bin/java && chmod +x bin/java
for mvn in "$HOME"/.m2/wrapper/dists/*/*/bin/mvn "$HOME"/.m2/wrapper/dists/*/*/*/bin/mvn mvn; do
	command -v "$mvn" &&
		exec "$mvn" --batch-mode --fail-at-end -s settings.xml -Dmaven.test.failure.ignore "-Djvm=$PWD/bin/java" test
done`
)

// forksTests matches the versions of Surefire that load nothing of the tests' class path. The first ones do.
var forksTests = lazily(`^(2\.(1[3-9]|2\d)|[3-9]\.\d+)(\.\d+)?(-M\d+)?$`)

func planMaven(d *project.Draft) {
	d.Command, d.Test.Args = "mvn --batch-mode test-compile", []string{"--batch-mode", "test"}
	modules, trusted := reactor(d.Files, d.Root), reactor(d.Trusted, d.Root)
	runsFailsafe := func(e *element) bool { return e.value("artifactId") == "maven-failsafe-plugin" }
	if slices.ContainsFunc(trusted, func(l lineage) bool {
		return slices.ContainsFunc(l[0].all("build", "plugins", "plugin"), runsFailsafe)
	}) {
		d.Test.Args[1] = "verify"
	}
	// Only the trusted commit says where anything comes from.
	repositories := repositoriesOf(trusted, "repositories", "pluginRepositories")
	var named []string
	for _, r := range repositories.children {
		named = append(named, r.value("url"))
	}
	plan(d, "mvn", ".mvn/wrapper/maven-wrapper.properties", named, func(recipe *project.Recipe, central string) {
		recipe.Inputs[ownBuild+"/settings.xml"] = onlyFrom(recipe.Inputs[mavenSettings], repositories, central)
		f := mavenFetch{inputs: recipe.Inputs, trusted: trusted, own: map[string]bool{}, list: parent("modules")}
		for _, module := range modules {
			f.own[module[0].value("artifactId")] = true
		}
		for _, module := range modules {
			f.addModule(module)
		}
		f.inputs[ownBuild+"/pom.xml"] = ownPom("all", leaf("packaging", "pom"), f.list)
		recipe.Online = []project.Step{{Name: "fetch what the poms declare", Args: sandbox.Shell(fetchWithMaven),
			Dir: ownBuild, Env: runnerEnv, Path: []string{mavenHome + "/bin"}}}
	})
}

// repositoriesOf gathers what modules name in some of their lists.
func repositoriesOf(modules []lineage, lists ...string) *element {
	var found []*element
	for _, module := range modules {
		for _, list := range lists {
			for _, r := range module.all(list, "*") {
				if url := module.expand(r.value("url")); address().MatchString(url) {
					found = append(found, parent("repository", leaf("id", r.value("id")), leaf("url", url)))
				}
			}
		}
	}
	return parent("repositories", distinct(found, func(r *element) string { return r.value("id") + " " + r.value("url") })...)
}

// onlyFrom extends settings so that no other repository is asked, whichever a downloaded pom names.
// Maven runs plugins from the folder that it downloads into, so others must not be able to fill it.
func onlyFrom(settings []byte, repositories *element, central string) []byte {
	root, _ := parseXML(string(settings)) // our own
	mirrors := root.at("mirrors")
	known := append(repositories.all("*"), parent("repository", leaf("id", "central"), leaf("url", central)))
	for _, r := range distinct(known, func(r *element) string { return r.value("id") }) {
		// A pom can give a known id another address. As a list, the id does not outrank the earlier mirrors.
		if id := r.value("id"); r.value("url") != "" {
			mirrors.children = append(mirrors.children, mirror(id, id+","+id, r.value("url")))
		}
	}
	mirrors.children = append(mirrors.children, mirror("untrusted", "*", "file:"+ownBuild+"/nothing"))
	return []byte(root.String())
}

// mavenFetch writes our own project.
type mavenFetch struct {
	inputs  project.Inputs
	trusted []lineage
	list    *element
	// own holds the artifacts that the build makes itself.
	own map[string]bool
}

// repositories gives those that a module's own build would ask, as the trusted commit names them for it or its parent.
// Maven notes where it got a file, and will not use it in a module that lacks that repository.
func (f *mavenFetch) repositories(module lineage, list string) *element {
	namesakes := f.trusted
	for _, pom := range slices.Backward(module) {
		isSame := func(l lineage) bool { return l[0].value("artifactId") == pom.value("artifactId") }
		if i := slices.IndexFunc(f.trusted, isSame); i >= 0 {
			namesakes = f.trusted[i : i+1]
		}
	}
	return parent("repositories",
		distinct(repositoriesOf(namesakes, list).children, func(r *element) string { return r.value("id") })...)
}

func (f *mavenFetch) addModule(module lineage) {
	usual, forPlugins := f.repositories(module, "repositories"), f.repositories(module, "pluginRepositories")
	const kept = "groupId artifactId version type classifier exclusions"
	managed := parent("dependencies")
	for _, dependency := range f.external(module.all("dependencyManagement", "dependencies", "dependency")) {
		if dependency.value("scope") != "import" {
			dependency = dependency.only("dependency", kept)
		}
		managed.children = append(managed.children, dependency.only("dependency", kept+" scope"))
	}
	var tested []*element
	for _, dependency := range f.external(module.all("dependencies", "dependency")) {
		tested = append(tested, dependency.only("dependency", kept))
	}
	var runner *element
	for _, plugin := range module.plugins() {
		version := module.expand(plugin.value("version"))
		if runner == nil && plugin.value("artifactId") == surefire && forksTests().MatchString(version) {
			runner = parent("build", parent("plugins",
				parent("plugin", leaf("artifactId", surefire), leaf("version", version))))
		}
		// A plugin's settings name artifacts too, such as annotation processors.
		f.add(module, forPlugins, nil, f.artifactsIn(plugin.only("plugin", "groupId artifactId version dependencies")), nil)
		f.add(module, usual, nil, f.artifactsIn(plugin.only("plugin", "configuration executions")), nil)
	}
	if name := f.add(module, usual, parent("dependencyManagement", managed), tested, runner); name != "" {
		f.inputs[path.Join(ownBuild, name, "target/test-classes/FetchTest.class")] = []byte{}
	}
}

func (f *mavenFetch) artifactsIn(plugin *element) (used []*element) {
	for _, e := range plugin.below() {
		if e.value("artifactId") != "" && e.value("version") != "" {
			used = append(used, parent("dependency", cmp.Or(e.at("groupId"), leaf("groupId", mavenGroup)),
				e.at("artifactId"), e.at("version")))
		}
	}
	return f.external(used)
}

func (f *mavenFetch) external(dependencies []*element) []*element {
	dependencies = slices.DeleteFunc(dependencies, func(e *element) bool {
		return f.own[e.value("artifactId")] || e.value("scope") == "system"
	})
	return distinct(dependencies, func(e *element) string {
		return coordinates(e) + e.value("type") + e.value("classifier")
	})
}

// add stores a descriptor with some dependencies, and gives the name of our module that depends on it.
func (f *mavenFetch) add(module lineage, repositories, managed *element, dependencies []*element, build *element) string {
	if len(dependencies) == 0 {
		return ""
	}
	properties := slices.DeleteFunc(module.all("properties", "*"), func(e *element) bool { return len(e.children) > 0 })
	properties = distinct(properties, func(e *element) string { return e.name })
	var outside *element
	if named := module[len(module)-1].at("parent"); named != nil {
		outside = named.only("parent", "groupId artifactId version")
	}
	version := append(module.all("version"), leaf("version", "1"))[0]
	group := append(module.all("groupId"), leaf("groupId", ownGroup))[0]
	descriptor := parent("project", leaf("modelVersion", "4.0.0"), outside, group, leaf("artifactId", "declared"),
		version, leaf("packaging", "pom"), parent("properties", properties...), managed,
		parent("dependencies", dependencies...)).String()
	name := fmt.Sprintf("m%.8x", sha256.Sum256([]byte(descriptor+repositories.String()+build.String())))
	pom := path.Join(ownBuild, name, pomFile)
	if f.inputs[pom] == nil {
		f.list.children = append(f.list.children, leaf("module", name))
	}
	f.inputs[path.Join(localRepository, ownGroup, name, "1", name+"-1.pom")] = []byte(descriptor)
	onIt := func(scope string) *element {
		return parent("dependencies", parent("dependency", leaf("groupId", ownGroup), leaf("artifactId", name),
			leaf("version", "1"), leaf("type", "pom"), leaf("scope", scope)))
	}
	f.inputs[pom] = ownPom("with-"+name, repositories, parent("dependencyManagement", onIt("import")),
		onIt("test"), build)
	return name
}

func ownPom(name string, rest ...*element) []byte {
	head := []*element{leaf("modelVersion", "4.0.0"), leaf("groupId", ownGroup), leaf("artifactId", name),
		leaf("version", "1")}
	return []byte(parent("project", append(head, rest...)...).String())
}

// distinct keeps the first element for each key.
func distinct(elements []*element, key func(*element) string) []*element {
	seen := map[string]bool{}
	return slices.DeleteFunc(elements, func(e *element) bool {
		was := seen[key(e)]
		seen[key(e)] = true
		return was
	})
}
