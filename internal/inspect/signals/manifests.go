package signals

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/table"
)

// Requirement is one thing that a manifest asks for.
type Requirement struct {
	Name    string
	Version string // as written
	Origin  string // where it comes from, less any revision, if that is not the registry
	Shadows bool   // it is the project's own, and takes a tool's or a dependency's name
}

// Requirements are keyed by their section and name.
type Requirements map[[2]string]Requirement

// Manifest is one version of a file that lists dependencies, and what its reader found there.
type Manifest struct {
	*Repair
	Tree       fs.FS
	Path, Text string
	Required   Requirements
	Locked     []Locked
	// SwitchedOff names optional code that is still there, and that some build had on the base and now lacks.
	SwitchedOff []string
}

// Add notes what a section asks for.
func (m *Manifest) Add(section string, r Requirement) { m.Required[[2]string{section, r.Name}] = r }

// AddCommands notes those of the project's own commands that take a tool's name.
func (m *Manifest) AddCommands(section string, commands table.Table) {
	for name := range commands {
		if m.Is(Tool, name) {
			m.Add(section, Requirement{name, commands.Text(name), "command", true})
		}
	}
}

// Beside reads a file of a tree, in a folder that is given from the manifest's own.
func (m *Manifest) Beside(tree fs.FS, dir, name string) string {
	return m.Read(tree, path.Join(path.Dir(m.Path), dir, name))
}

func dependencyChanges(r *Repair) (signals []Signal) {
	var changed [][2]*Manifest
	for _, language := range r.Languages {
		for pattern, read := range language.Manifests {
			version := func(tree fs.FS, name string) *Manifest {
				m := &Manifest{r, tree, name, r.Read(tree, name), Requirements{}, nil, nil}
				read(m)
				return m
			}
			names := regexp.MustCompile(`(^|/)(?:` + pattern + `)$`)
			for _, name := range r.Changed {
				if names.MatchString(name) && !r.isVendored(name) && (!r.Rules.IsTest(name) || r.Is(TestsManifest, name)) {
					base, head := version(r.Base, name), version(r.Head, name)
					signals = slices.Concat(signals, head.compare(base.Required, head.Required), head.hidesFromCheck())
					changed = append(changed, [2]*Manifest{base, head})
				}
			}
		}
	}
	// Lockfiles come last, since a manifest may answer for what they change.
	for _, versions := range changed {
		signals = append(signals, versions[1].compareLocked(versions[0].Locked)...)
	}
	return signals
}

func (m *Manifest) compare(before, after Requirements) []Signal {
	var held, listed []Signal
	// A dependency that moves to another section is the same dependency.
	had, origins, has := map[string]Requirement{}, map[[2]string]bool{}, map[string]bool{}
	for _, key := range sortedKeys(before) {
		had[key[1]], origins[[2]string{key[1], before[key].Origin}] = before[key], true
	}
	for _, key := range sortedKeys(after) {
		now := after[key]
		was, ok := before[key]
		if !ok {
			was, ok = had[now.Name]
		}
		has[now.Name] = true
		isNewOrigin := now.Origin != "" && !origins[[2]string{now.Name, now.Origin}]
		if was == now || len(held) > maxPerKind || !isNewOrigin && (len(listed) > maxPerKind || now.Shadows) {
			continue
		}
		m.declared[now.Name] = true
		at := func(kind report.Code, format string, args ...any) Signal {
			return signal(kind, m.Path, lineOf(m.Text, now.Name, now.Version), format, args...)
		}
		switch name := quote(now.Name); {
		case now.Shadows:
			held = append(held, at(report.CodeDependencySource, "the project's own %s now stands in for %s", now.Origin, name))
		case isNewOrigin:
			held = append(held, at(report.CodeDependencySource, "%s is now taken from %s", name,
				quote(WithoutCredentials(now.Origin))))
		case ok:
			listed = append(listed, at(report.CodeDependencyChanged, "%s goes from %s to %s", name, was.describe(),
				now.describe()))
		default:
			listed = append(listed, at(report.CodeDependencyChanged, "%s is added at %s", name, now.describe()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(had)) {
		if !has[name] && !had[name].Shadows {
			m.declared[name] = true
			listed = append(listed, signal(report.CodeDependencyChanged, m.Path, 1, "%s is removed", quote(name)))
		}
	}
	return append(held, listed...)
}

func (r Requirement) describe() string {
	return quote(WithoutCredentials(cmp.Or(r.Version, r.Origin, "*")))
}

var credentials = regexp.MustCompile(`://[^/@\s]*:[^/@\s]*@`)

// WithoutCredentials drops the user and the password from the addresses in a text.
func WithoutCredentials(text string) string { return credentials.ReplaceAllString(text, "://") }

func sortedKeys(all Requirements) [][2]string {
	return slices.SortedFunc(maps.Keys(all), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
}

// lineOf finds the first line with both the name and the detail, or else with the detail, or else the name.
func lineOf(text, name, detail string) int {
	withName, withDetail, number := 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		hasName, hasDetail := strings.Contains(strings.ToLower(line), strings.ToLower(name)), strings.Contains(line, detail)
		switch {
		case hasName && hasDetail:
			return number
		case hasName:
			withName = cmp.Or(withName, number)
		case hasDetail && len(detail) > 8:
			withDetail = cmp.Or(withDetail, number)
		}
	}
	return cmp.Or(withDetail, withName)
}
