package jvm

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
)

const pomFile = "pom.xml"

var (
	gradleSettings  = []string{"settings.gradle", "settings.gradle.kts"}
	gradleManifests = append([]string{"build.gradle", "build.gradle.kts"}, gradleSettings...)
)

// Packaging describes Maven and Gradle.
func (Ecosystem) Packaging() project.Packaging {
	return project.Packaging{
		Registry: "maven", Root: buildRoot,
		Managers: []project.Manager{
			{Name: "maven", Manifests: []string{pomFile}, Plan: planMaven},
			{Name: "gradle", Manifests: gradleManifests, Plan: planGradle},
		},
		Protocol: broker.Protocol{Archives: []string{".jar"}, Hashed: []string{".pom", ".module"}},
		Words: config.Words{Rank: 5, Managers: []string{"maven", "gradle"},
			Linters: "checkstyle spotless spotbugs pmd ktlint detekt"},
	}
}

// buildRoot gives the folder of the whole build that the project in dir is a part of.
func buildRoot(files project.Tree, dir string) string {
	root := dir
	for _, above := range project.Ancestors(dir) {
		if files.First(dir, pomFile) == "" && files.First(above, gradleSettings...) != "" {
			return above
		} else if slices.Contains(modulesOf(above, readPom(files, above)), root) {
			root = above
		}
	}
	return root
}

// probe asks the image's Maven or Gradle for its default repository. It prints nothing for an image with neither.
const probe = `cd /tmp
for program in mvn gradle; do
	found=$(command -v $program) && lib=$(dirname "$(readlink -f "$found")")/../lib || continue
	if [ $program = mvn ]; then
		jar xf "$lib"/maven-model-builder*.jar org/apache/maven/model
		cat org/apache/maven/model/pom-4.0.0.xml "$lib/../conf/settings.xml" | grep -A3 '<id>central</id>'
	else
		javap -constants -cp "$(ls "$lib"/gradle-core-api-*.jar)" \
			org.gradle.api.artifacts.ArtifactRepositoryContainer | grep CENTRAL_URL
	fi
done 2>/dev/null | sed -n 's,.*\(https://[^<"}]*[^/<"}]\).*,CENTRAL=\1,p' | head -n 1`

var (
	documentURL, documentEnd = lazily(`\.pom$|/maven-metadata\.xml$`), lazily(`</(project|metadata)\s*>`)
	address                  = lazily(`https?://[^\s"'<>)]+`)
	// exactJava and leastJava capture the release that a file asks for.
	exactJava = lazily(`(?m)\A\D{0,20}(?:1\.)?(\d+)[\w.+-]*\s*\z|^java=(\d+)|` +
		`(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)\)`)
	leastJava = lazily(`<(?:(?:maven\.compiler\.)?(?:release|target)|java\.version)>(?:1\.)?(\d+)<|` +
		`(?:Compatibility|options\.release)\b[ =.(a-zA-Z_'"]+(?:1[._])?(\d+)`)
)

// plan fills in what the two managers share. Named are the addresses that the trusted commit downloads from,
// and fetch adds the steps that download what this commit declares.
func plan(d *project.Draft, program, wrapper string, named []string, fetch func(_ *project.Recipe, central string)) {
	d.WarmsUp, d.Probe, d.Need = true, probe, javaNeed(d)
	if name := d.Files.First(d.Root, program+"w"); name != "" && d.Files.First(d.Root, wrapper) != "" {
		up := strings.Repeat("../", len(project.Ancestors(d.Dir))-len(project.Ancestors(d.Root)))
		d.Test.Args = append([]string{"bash", "./" + up + program + "w"}, d.Test.Args...)
	} else {
		d.Test.Args = append([]string{program}, d.Test.Args...)
	}
	downloads := address().FindAllString(wrapperAddresses(d.Trusted.Text(path.Join(d.Root, wrapper))), -1)
	d.Recipe = func(site project.Site) (*project.Recipe, error) {
		documents := []broker.Document{{URL: documentURL(), Body: documentEnd()}}
		recipe := &project.Recipe{Documents: documents, Inputs: project.Inputs{}}
		central := site.Facts["CENTRAL"]
		for _, download := range downloads { // for an image that has only a JDK
			if repository, _, found := strings.Cut(download, "/org/apache/maven/"); found {
				central = cmp.Or(central, repository)
			}
		}
		recipe.Hosts = project.Origins(slices.Concat([]string{central}, named, downloads), "*.githubusercontent.com")
		useMirrors(site, recipe)
		fetch(recipe, central)
		return recipe, nil
	}
}

var wrapperSetting = lazily(`(?m)^\s*(distribution|wrapper)Url\s*[=:].*`)

func wrapperAddresses(properties string) string {
	return strings.ReplaceAll(strings.Join(wrapperSetting().FindAllString(properties, -1), "\n"), `\`, "")
}

func javaNeed(d *project.Draft) toolchain.Need {
	for _, name := range append([]string{".java-version", ".sdkmanrc", pomFile}, gradleManifests...) {
		name = path.Join(d.Root, name)
		text, operator := d.Files.Text(name), ""
		match := exactJava().FindStringSubmatch(text)
		if match == nil {
			match, operator = leastJava().FindStringSubmatch(text), ">="
		}
		if match != nil {
			return toolchain.Need{Toolchain: Toolchain, Version: operator + strings.Join(match[1:], ""), Source: name}
		}
	}
	return toolchain.Need{Toolchain: Toolchain}
}

func mirror(id, of, url string) *element {
	return parent("mirror", leaf("id", id), leaf("mirrorOf", of), leaf("url", url))
}

// useMirrors has both tools take the policy's private repositories from the broker, and follow the host's mirrors.
func useMirrors(site project.Site, recipe *project.Recipe) {
	mirrors, prefixes := parent("mirrors"), ""
	add := func(of, url string) {
		mirrors.children = append(mirrors.children, mirror(fmt.Sprint("mirror", len(mirrors.children)), of, url))
		central := site.Facts["CENTRAL"]
		if central != "" && slices.ContainsFunc(strings.Split(of, ","), project.Named("*", "central")) {
			prefixes += central + " " + url + "\n"
		}
	}
	for _, registry := range site.Registries {
		prefixes += project.Bare(registry.URL) + " " + registry.Route + "\n"
		add(cmp.Or(registry.Name, "*"), registry.Route)
	}
	// What cannot be read does not apply.
	settings, _ := parseXML(asText(site.ReadFile(site.Getenv("HOME") + "/.m2/settings.xml")))
	for _, own := range settings.all("mirrors", "mirror") {
		// Through a route, a password in the address stays in the broker.
		add(own.value("mirrorOf"), recipe.AddRoute("maven", own.value("url")))
	}
	recipe.Inputs[mavenSettings] = []byte(parent("settings", mirrors).String())
	recipe.Inputs[gradleMirrors] = []byte(prefixes)
}
