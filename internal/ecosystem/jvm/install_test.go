package jvm

import (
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
