package workflow

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// purposes is in order of precedence, for a command that does several things.
var purposes = []Purpose{Test, Types, Lint, Build}

// Weightiest gives the purpose, among several, that owes the most evidence.
func Weightiest(found []Purpose) Purpose {
	if i := slices.IndexFunc(purposes, func(p Purpose) bool { return slices.Contains(found, p) }); i >= 0 {
		return purposes[i]
	}
	return ""
}

var notLetters = regexp.MustCompile(`[^a-z0-9]+`)

// Classifier says what commands are for.
type Classifier struct {
	tools    []Tools
	commands map[Purpose]*regexp.Regexp
}

// NewClassifier makes a classifier that knows some tools.
func NewClassifier(tools []Tools) *Classifier {
	p := &Classifier{tools, map[Purpose]*regexp.Regexp{}}
	for _, purpose := range purposes {
		var patterns []string
		for _, t := range tools {
			if t.Commands[purpose] != "" {
				patterns = append(patterns, t.Commands[purpose])
			}
		}
		p.commands[purpose] = regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)( |$)`)
	}
	return p
}

// Purpose is empty for a command that we do not know.
func (p *Classifier) Purpose(command Command) Purpose {
	args := append([]string{command.Program()}, command.Args[1:]...)
	for _, t := range p.tools {
		if t.Task != nil {
			args = t.Task(args)
		}
	}
	plain := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.IndexAny(arg, "-+") == 0 })
	lines := []string{strings.Join(args, " "), strings.Join(plain, " ")}
	if slices.ContainsFunc(p.tools, func(t Tools) bool { return Among(t.SessionRunners, args[0]) }) {
		return cmp.Or(p.PurposeOfName(strings.Join(plain[1:], " ")), Test)
	}
	var names []string
	if slices.ContainsFunc(p.tools, func(t Tools) bool { return Among(t.TaskRunners, args[0]) }) {
		names = plain[1:]
		lines = append(lines, strings.Join(args[1:], " ")) // as in `yarn jest`
	} else if scripts := command.Scripts(p.tools); len(scripts) > 0 {
		names = []string{path.Base(scripts[0])}
	}
	for _, purpose := range []Purpose{Test, Types, Lint} {
		if slices.ContainsFunc(lines, p.commands[purpose].MatchString) {
			return purpose
		}
	}
	return p.PurposeOfName(strings.Join(names, " "))
}

// PurposeOfName reads names such as "test:unit" and "Run the linter".
func (p *Classifier) PurposeOfName(name string) Purpose {
	name = strings.ToLower(name)
	words := notLetters.Split(name, -1)
	// The first telling word wins, so that "lint:tests" lints and "test:build" tests.
	for i, word := range words {
		for _, purpose := range purposes {
			if !slices.ContainsFunc(p.tools, func(t Tools) bool { return Among(t.Words[purpose], word) }) {
				continue
			}
			// "make build test" does both, and tests owe the most evidence.
			if i+1 < len(words) && slices.Contains(strings.Fields(name)[1:], "test") {
				return Test
			}
			return purpose
		}
	}
	return ""
}
