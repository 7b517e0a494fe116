package jvm

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/testkit/plantest"
)

var planner = plantest.Planner{Ecosystem{}.Packaging()}

func TestTheFetchRunsOnlyASurefireThatForks(t *testing.T) {
	for version, want := range map[string]bool{"2.1.3": false, "LATEST": false, "2.22.2": true, "3.0.0-M5": true} {
		tree := plantest.Repo{pomFile: "<project><dependencies><dependency><artifactId>a</artifactId></dependency>" +
			"</dependencies><build><plugins><plugin><artifactId>" + surefire + "</artifactId><version>" + version +
			"</version></plugin></plugins></build></project>"}
		runs := false
		recipe := plantest.Recipe(t, planner.Plan(t, tree, tree, config.Check{}), plantest.Site(nil))
		for name, text := range recipe.Inputs {
			runs = runs || strings.HasPrefix(name, ownBuild) && strings.Contains(string(text), version)
		}
		if runs != want {
			t.Errorf("%s: want %t", version, want)
		}
	}
}

func TestAModuleAsksOnlyItsOwnRepositories(t *testing.T) {
	module := func(name, rest string) string {
		return "<project><artifactId>" + name + "</artifactId><dependencies><dependency><artifactId>for-" + name +
			"</artifactId></dependency></dependencies>" + rest + "</project>"
	}
	tree := plantest.Repo{pomFile: "<project><modules><module>a</module><module>b</module></modules></project>",
		"a/pom.xml": module("a", ""),
		"b/pom.xml": module("b", "<repositories><repository><id>own</id><url>https://own.test</url></repository></repositories>"+
			"<build><plugins><plugin><artifactId>for-build</artifactId><version>1</version></plugin></plugins></build>")}
	inputs := plantest.Recipe(t, planner.Plan(t, tree, tree, config.Check{}), plantest.Site(nil)).Inputs
	asks := map[string]bool{}
	for name, descriptor := range inputs {
		if ours, ok := strings.CutSuffix(path.Base(name), "-1.pom"); ok {
			root, _ := parseXML(string(descriptor))
			pom := inputs[path.Join(ownBuild, ours, pomFile)]
			asks[root.value("dependencies", "dependency", "artifactId")] = strings.Contains(string(pom), "own.test")
		}
	}
	if want := map[string]bool{"for-a": false, "for-b": true, "for-build": false}; !maps.Equal(asks, want) {
		t.Errorf("got %v, want %v", asks, want)
	}
}

func TestOnlyGradlesRepositoriesAreAllowed(t *testing.T) {
	tree := plantest.Repo{"build.gradle.kts": `repositories {
  maven("https://a.test")
  maven { credentials { username = "" }; url = uri("https://b.test/x") }
}
publishing { publications { maven(MavenPublication) { pom { url = "https://home.test" } } } }`}
	hosts := plantest.Recipe(t, planner.Plan(t, tree, tree, config.Check{}), plantest.Site(nil)).Hosts
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return !strings.HasSuffix(host, ".test") })
	if !slices.Equal(hosts, []string{"https://a.test", "https://b.test"}) {
		t.Errorf("got %q", hosts)
	}
}
