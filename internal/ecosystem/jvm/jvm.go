// Package jvm is all that we know of Java and Kotlin, and of Maven and Gradle. It runs nothing.
// It may import any package of ours but ecosystem and those that import it.
//
// We follow a build whose command or default goal names a phase or task that runs tests. A class
// whose tests are not methods, as in Cucumber, takes no canary.
//
// Without running a commit's build we fetch Maven's dependencies and versioned plugins, and Gradle's
// plain group:name:version coordinates and version catalogs. Repositories come from the trusted
// commit, the tool's default and the host's ~/.m2/settings.xml, and never from a downloaded pom.
//
// A build file is source where it gives dependencies, versions, modules and compiler settings. An
// unknown plugin's settings are test-side, and so is a Gradle script not named build, settings,
// dependencies or versions. We do not see test settings in a new module's pom, in a parent not
// named pom.xml, or disguised inside a Gradle declaration.
package jvm

import (
	"regexp"
	"sync"
)

// Ecosystem implements ecosystem.Ecosystem.
type Ecosystem struct{}

// Name implements ecosystem.Ecosystem.
func (Ecosystem) Name() string { return "jvm" }

// lazily compiles a pattern when it is first used, since most runs meet no Java.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
