// Package jvm is all that we know of Java and Kotlin, and of Maven and Gradle. It runs nothing.
// It may import any package of ours but ecosystem and those that import it.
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
