package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// Matching tries each choice of each {a,b} group in turn, so their product is bounded.
const (
	maxPathBytes   = 1024
	maxGlobChoices = 4096
)

var (
	repositoryPath = word(scalarSchema, parsePath)
	globs          = list(word(scalarSchema, parseGlob), byComma)
	containerPath  = word(schema{"type": "string", "pattern": "^/."}, func(text string) (string, error) {
		clean := path.Clean(text)
		if !path.IsAbs(clean) || clean == "/" || strings.ContainsAny(clean, ",:\n") {
			return "", fmt.Errorf("%s is not a folder of the container; write an absolute path such as /var/lib/data", quote(text))
		}
		return clean, nil
	})
)

var absolute = regexp.MustCompile(`^(/|~(/|$)|[A-Za-z]:/)`)

func staysInside(name, typed string) error {
	switch {
	case name == "", len(name) > maxPathBytes, strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%s is not a path; write one of 1 to %d printable bytes", quote(typed), maxPathBytes)
	case absolute.MatchString(name), slices.Contains(strings.Split(name, "/"), ".."):
		return fmt.Errorf(`%s leaves the repository; write a relative path, with no leading "/" and no ".."`, quote(typed))
	}
	return nil
}

// parsePath cleans a path in the repository. The root is ".".
func parsePath(text string) (string, error) {
	name := strings.ReplaceAll(text, `\`, "/")
	if name != "" {
		name = path.Clean(name)
	}
	return name, staysInside(name, text)
}

var windowsSeparator = regexp.MustCompile(`\\([\w.]|\*\*|\*\.|$)`)

func parseGlob(text string) (string, error) {
	glob := windowsSeparator.ReplaceAllString(text, "/$1")
	if err := staysInside(glob, text); err != nil {
		return "", err
	}
	if strings.HasSuffix(glob, "/") || glob == "." {
		glob += "/**"
	}
	glob = path.Clean(glob)
	switch {
	case strings.HasPrefix(glob, "!"):
		return "", fmt.Errorf(`%s is negated, which globs here cannot be; list what should match`, quote(text))
	case !doublestar.ValidatePattern(glob):
		return "", fmt.Errorf("%s is not a glob; close each [ and {, or put a backslash before it", quote(text))
	case globChoices(glob) > maxGlobChoices:
		return "", fmt.Errorf("%s has more than %d combinations of {a,b}; split it up", quote(text), maxGlobChoices)
	}
	return glob, staysInside(glob, text)
}

func globChoices(glob string) int {
	choices := 1
	for _, group := range strings.Split(glob, "{")[1:] {
		choices = min(choices*(1+strings.Count(group, ",")), maxGlobChoices+1)
	}
	return choices
}

// Match reports whether one of a policy's globs matches name or a folder that holds it.
func Match(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
