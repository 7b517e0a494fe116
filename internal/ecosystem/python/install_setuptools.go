package python

import (
	"path"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/support/table"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// parseINI reads the format of setup.cfg, tox.ini and pip.conf: values by section and key.
func parseINI(text string) map[string]map[string]string {
	sections := map[string]map[string]string{}
	var section, key string
	var value strings.Builder
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
			continue
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			value.WriteString("\n" + trimmed)
		case trimmed[0] == '[':
			section, key = strings.Trim(trimmed, "[]"), ""
			continue
		default:
			at := strings.IndexAny(trimmed+"=", "=:")
			key = strings.TrimSpace(trimmed[:at])
			value.Reset()
			value.WriteString(strings.TrimSpace(trimmed[min(at+1, len(trimmed)):]))
		}
		if sections[section] == nil {
			sections[section] = map[string]string{}
		}
		sections[section][key] = value.String()
	}
	return sections
}

func (p *pyPackage) readSetupConfig(files project.Tree) {
	ini := parseINI(files.Text(path.Join(p.dir, "setup.cfg")))
	list := func(value string) []string {
		if names, found := strings.CutPrefix(strings.TrimSpace(value), "file:"); found {
			return p.requirementsIn(files, strings.Split(names, ","))
		}
		return logicalLines(value)
	}
	options := ini["options"]
	p.name, p.python = ini["metadata"]["name"], options["python_requires"]
	if version := ini["metadata"]["version"]; !strings.Contains(version, ":") {
		p.version = version
	}
	p.require("", list(options["install_requires"])...)
	p.require("test", list(options["tests_require"])...)
	for extra, value := range ini["options.extras_require"] {
		p.require(extra, list(value)...)
	}
	if p.backend != nil {
		p.backend = append(p.backend, list(options["setup_requires"])...)
	}
	for _, line := range logicalLines(options["package_dir"]) {
		if root, found := strings.CutPrefix(line, "="); found {
			p.roots = append(p.roots, strings.TrimSpace(root))
		}
	}
	for group, value := range ini["options.entry_points"] {
		p.addEntryLines(group, logicalLines(value))
	}
}

func (p *pyPackage) addEntryLines(group string, lines []string) {
	for _, line := range lines {
		name, target, _ := strings.Cut(line, "=")
		p.addEntryPoints(group, table.Table{strings.TrimSpace(name): strings.TrimSpace(target)})
	}
}

// maxSetupDepth bounds how many variables deep a value in setup.py is followed.
const maxSetupDepth = 4

// setupScript reads the literal values in a setup.py or a noxfile.
type setupScript struct {
	*syntax.File
	// variables gives the token at which each name's value starts, be it a variable's or an argument's.
	variables, arguments map[string]int
	// budget is how many more tokens may be visited, since variables can name one another many times.
	budget int
}

func newSetupScript(text string) *setupScript {
	s := &setupScript{File: syntax.Lex(Syntax, text), variables: map[string]int{}, arguments: map[string]int{}}
	s.budget = 8 * len(s.Tokens)
	for i := range s.Tokens {
		switch {
		case s.Column(i) >= 0 && s.Has(i+1, "=") && !s.Has(i-1, ",") && !s.Has(i-1, "("):
			s.variables[s.At(i).Text] = i + 2
		case s.Has(i, "setup", "("):
			for j := i + 2; j < s.At(i+1).Partner; j = s.Next(j) {
				if s.Has(j+1, "=") {
					s.arguments[s.At(j).Text] = j + 2
				}
			}
		}
	}
	return s
}

func (p *pyPackage) readSetupScript(text string) {
	s := newSetupScript(text)
	argument := func(name string) []string { return s.strings(s.arguments[name], 0) }
	for name, field := range map[string]*string{"name": &p.name, "version": &p.version, "python_requires": &p.python} {
		if values := argument(name); len(values) == 1 {
			*field = values[0]
		}
	}
	p.require("", argument("install_requires")...)
	p.require("test", argument("tests_require")...)
	p.backend = append(p.backend, argument("setup_requires")...)
	s.eachEntry(s.arguments["extras_require"], func(extra string, values []string) { p.require(extra, values...) })
	s.eachEntry(s.arguments["entry_points"], p.addEntryLines)
	s.eachEntry(s.arguments["package_dir"], func(name string, values []string) {
		if name == "" {
			p.roots = append(p.roots, values...)
		}
	})
}

// strings gives the strings of a sum of literals, lists and variables that starts at a token.
func (s *setupScript) strings(at, depth int) []string {
	var found []string
	for ; at > 0 && depth <= maxSetupDepth && s.budget > 0; at = s.Next(at) + 1 {
		s.budget--
		switch token := s.At(at); {
		case s.Has(s.Next(at), "(") || s.Has(s.Next(at), ".") || s.Has(s.Next(at), "%") || s.Has(s.Next(at), "["):
			return found // computed
		case token.Kind == syntax.String:
			found = append(found, logicalLines(s.Value(at))...)
		case token.Kind == syntax.Word:
			found = append(found, s.strings(s.variables[token.Text], depth+1)...)
		case token.Text == "[" || token.Text == "(":
			for i := at + 1; i < token.Partner && s.budget > 0; i = s.Next(i) {
				if s.budget--; i == at+1 || s.Has(i-1, ",") || s.Has(i-1, "*") {
					found = append(found, s.strings(i, depth+1)...)
				}
			}
		}
		if !s.Has(s.Next(at), "+") {
			break
		}
	}
	return found
}

// eachEntry visits a dictionary literal, or a call of dict.
func (s *setupScript) eachEntry(at int, visit func(key string, values []string)) {
	if at > 0 && s.At(at).Kind == syntax.Word && !s.Has(at, "dict") {
		at = s.variables[s.At(at).Text]
	}
	if s.Has(at, "dict", "(") {
		at++
	}
	for i := at + 1; at > 0 && i < s.At(at).Partner; i = s.Next(i) {
		if s.At(i).Kind == syntax.String && s.Has(i+1, ":") {
			visit(s.Value(i), s.strings(i+2, 0))
		} else if s.Has(i+1, "=") {
			visit(s.At(i).Text, s.strings(i+2, 0))
		}
	}
}
