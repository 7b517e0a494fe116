package config

import (
	"slices"
	"strings"
)

// Includes reports whether a pull request is a repair. One match is enough, so
// that a further list can only bring more pull requests under the check.
func (s Scope) Includes(author, branch string, labels []string) bool {
	if len(s.Authors)+len(s.Labels)+len(s.Branches) == 0 {
		return true
	}
	isAuthor := func(listed string) bool { return login(listed) == login(author) }
	isLabel := func(listed string) bool {
		return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, listed) })
	}
	return slices.ContainsFunc(s.Authors, isAuthor) || slices.ContainsFunc(s.Labels, isLabel) || Match(s.Branches, branch)
}

// login drops the ways in which GitHub's pages, API and CLI dress one account's name.
func login(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "@"), "app/")
	return strings.TrimSuffix(name, "[bot]")
}
