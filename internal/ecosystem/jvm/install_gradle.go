package jvm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// A commit's scripts are programs, so they are only searched for coordinates, which a script of our own then fetches.
const (
	fetchWithGradle = `for gradle in "$GRADLE_USER_HOME"/wrapper/dists/*/*/*/bin/gradle gradle; do
	if command -v "$gradle"; then exec "$gradle" --no-daemon fetch; fi
done`
	fetchScript = `apply plugin: 'java'
repositories { mavenCentral() }
file('repositories').readLines().each { String address ->
    repositories.maven { url = address; if (address.startsWith('http:')) allowInsecureProtocol = true }
}
file('coordinates').readLines().each { String line ->
    dependencies.add('testImplementation', line =~ /(bom|dependencies|platform):/ ? dependencies.platform(line) : line)
}
List<Configuration> wanted = [configurations.testCompileClasspath, configurations.testRuntimeClasspath]
// One module may have an older version than another, so each is also fetched alone.
file('coordinates').readLines().each { String line ->
    wanted << configurations.detachedConfiguration(dependencies.create(line))
}
List<FileCollection> paths = wanted.collect { c -> c.incoming.artifactView { view -> view.lenient(true) }.files }
tasks.register('fetch') { doLast { paths*.files } }
`
)

var (
	gradleCoordinates = lazily(`["']([\w.-]+:[\w.-]+)(?::([\w.+${}-]+))?(?::[\w-]+)?["']`)
	gradleVariable    = lazily(`(?m)(\w+)\s*=\s*["']?(\d[\w.-]*)["']?\s*$`)
	gradleUse         = lazily(`\$\{?(?:\w+\.)*(\w+)\}?`)
	fetchable         = lazily(`^[\w.-]+:[\w.-]+(:[\w.+-]+)?$`)
	// gradleRepository leaves out the addresses that only describe a project, such as its licence's.
	gradleRepository = lazily(`\bmaven\s*(?:\{(?:[^{}]|\{[^{}]*\})*?\b(?:url|setUrl)|\(\s*url)?` +
		`[\s=(]+(?:(?:uri|URI)\()?["'](https?://[^"'\s$]+)`)
)

func planGradle(d *project.Draft) {
	d.Command, d.Test.Args = "gradle testClasses", []string{"test"}
	var named []string
	for _, text := range gradleFiles(d.Reading(d.Trusted)) {
		for _, match := range gradleRepository().FindAllStringSubmatch(text, -1) {
			named = append(named, match[1])
		}
	}
	slices.Sort(named)
	files, variables := gradleFiles(d), ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		variables += files[name] + "\n"
	}
	var wanted []string
	for name, text := range files {
		for artifact, version := range declaredInGradle(name, text, variables) {
			if line := strings.TrimSuffix(artifact+":"+version, ":"); fetchable().MatchString(line) {
				wanted = append(wanted, line)
			}
		}
	}
	slices.Sort(wanted)
	// The wrapper's downloads are sent on to GitHub, and plugins come from their portal.
	hosts := append([]string{"https://plugins.gradle.org", "https://plugins-artifacts.gradle.org"}, named...)
	const wrapper = "gradle/wrapper/gradle-wrapper.properties"
	if strings.Contains(d.Trusted.Text(path.Join(d.Root, wrapper)), "services.gradle.org") {
		hosts = append(hosts, "https://github.com")
	}
	plan(d, "gradle", wrapper, hosts, func(recipe *project.Recipe, _ string) {
		for name, text := range map[string]string{"build.gradle": fetchScript, "settings.gradle": "",
			"coordinates":  strings.Join(slices.Compact(wanted), "\n"),
			"repositories": strings.Join(slices.Compact(named), "\n")} {
			recipe.Inputs[path.Join(ownBuild, name)] = []byte(text)
		}
		recipe.Online = []project.Step{{Name: "fetch what the scripts name", Args: sandbox.Shell(fetchWithGradle),
			Dir: ownBuild, Env: runnerEnv}}
	})
}

var gradleFile = lazily(`\.gradle(\.kts)?$|\.versions\.toml$|(^|/)gradle\.properties$`)

func gradleFiles(d *project.Draft) map[string]string {
	texts := map[string]string{}
	d.Fail(d.Files.Walk(d.Root, project.Named("node_modules", "test", "java"), func(name string) {
		if gradleFile().MatchString(name) {
			texts[name] = d.Files.Text(name)
		}
	}))
	return texts
}

// declaredInGradle gives the version of each artifact that a script or a catalog names. Variables are sought in a text.
func declaredInGradle(name, text, variables string) map[string]string {
	declared := map[string]string{}
	if path.Ext(name) == ".toml" {
		catalog := table.TOML(text)
		for _, alias := range catalog.At("libraries").Keys() {
			if library := catalog.At("libraries", alias); library != nil {
				declared[cmp.Or(library.Text("module"), library.Text("group")+":"+library.Text("name"))] =
					cmp.Or(library.Text("version"), catalog.At("versions").Text(library.At("version").Text("ref")))
			}
		}
	}
	var values map[string]string
	for _, match := range gradleCoordinates().FindAllStringSubmatch(text, -1) {
		if values == nil && strings.Contains(match[2], "$") {
			values = map[string]string{}
			for _, set := range gradleVariable().FindAllStringSubmatch(variables, -1) {
				values[set[1]] = set[2]
			}
		}
		declared[match[1]] = cmp.Or(gradleUse().ReplaceAllStringFunc(match[2], func(use string) string {
			return values[gradleUse().FindStringSubmatch(use)[1]]
		}), declared[match[1]])
	}
	return declared
}
