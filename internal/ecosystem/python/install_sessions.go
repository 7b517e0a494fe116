package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/support/table"
)

// sessionTools run tests in environments of their own. Each reader gives what one installs, as lines of a requirements file.
var sessionTools = []struct {
	name string
	read func(*pythonProject) []string
}{{"tox", (*pythonProject).readTox}, {"hatch", (*pythonProject).readHatch}, {"nox", (*pythonProject).readNox}}

// computedLine matches what only the tool can work out: a condition or a substitution.
var computedLine = regexp.MustCompile(`^[\w!{},.-]+:\s|[{}]`)

// readSessions reads the tools that the check runs. With no command, the first that has any settings says what tests need.
func (y *pythonProject) readSessions() (lines []string) {
	for _, tool := range sessionTools {
		if y.runs(tool.name) || y.Check.Test == "" && len(lines) == 0 {
			lines = append(lines, slices.DeleteFunc(tool.read(y), computedLine.MatchString)...)
		}
	}
	y.choose(chosenIn(strings.Join(lines, " ")).extras, nil)
	return lines
}

func (y *pythonProject) choose(extras, groups []string) {
	for _, name := range extras {
		y.choice.extras = append(y.choice.extras, strings.Split(canonicalName(strings.ReplaceAll(name, " ", "")), ",")...)
	}
	for _, name := range groups {
		y.choice.groups = append(y.choice.groups, canonicalName(name))
	}
}

// addSessions takes the lines that are requirements. With no command they only fill gaps, since nothing says that they
// fit into one environment with the project's own.
func (y *pythonProject) addSessions(lines []string) {
	taken := map[string]bool{}
	for _, requirement := range y.requirements {
		r, _ := parseNamed(requirement)
		taken[canonicalName(r.name)] = true
	}
	for _, line := range lines {
		r, isNamed := parseNamed(line)
		name := canonicalName(r.name)
		if y.Check.Test == "" && isNamed && r.location == "" && (!taken[name] || r.extras != "" && r.versions == "") ||
			y.Check.Test != "" && !strings.HasPrefix(line, "-") {
			y.add(y.Dir, line)
			taken[name] = taken[name] || !strings.Contains(line, ";")
		}
	}
}

// isTestSession reports whether an environment of this name is for tests, or the command names it.
func (y *pythonProject) isTestSession(name string) bool {
	return slices.Contains([]string{"default", "hatch-test", "test", "tests", "unit", "pytest"}, name) ||
		slices.Contains(strings.FieldsFunc(y.command, func(c rune) bool { return strings.ContainsRune(" \n:,=", c) }), name)
}

func (y *pythonProject) readTox() []string {
	settings := y.local(y.Root).pyproject.At("tool", "tox")
	ini := parseINI(y.Files.Text(y.Files.First(y.Dir, "tox.ini", "setup.cfg")) + "\n" + settings.Text("legacy_tox_ini"))["testenv"]
	lines := func(key string) []string {
		all := slices.Concat(append(settings.At("env_run_base").Texts(key), ini[key]),
			y.Files.Parse(y.Dir, "tox.toml").At("env_run_base").Texts(key))
		return logicalLines(strings.NewReplacer("{toxinidir}/", "", "{tox_root}/", "").Replace(strings.Join(all, "\n")))
	}
	y.choose(lines("extras"), lines("dependency_groups"))
	return lines("deps")
}

func (y *pythonProject) readHatch() (lines []string) {
	for _, settings := range []table.Table{y.Files.Parse(y.Dir, "hatch.toml"), y.local(y.Root).pyproject.At("tool", "hatch")} {
		for _, name := range slices.Backward(settings.At("envs").Keys()) { // "default" gives way to the others
			if env := settings.At("envs", name); y.isTestSession(name) {
				y.choose(env.Texts("features"), env.Texts("dependency-groups"))
				lines = slices.Concat(lines, env.Texts("dependencies"), env.Texts("extra-dependencies"))
			}
		}
	}
	return lines
}

// readNox takes the literal arguments of session.install.
func (y *pythonProject) readNox() (lines []string) {
	s := newSetupScript(y.Files.Text(path.Join(y.Dir, "noxfile.py")))
	wanted := false
	for i := range s.Tokens {
		if s.Has(i, "def") && s.Column(i) == 0 {
			wanted = y.isTestSession(s.At(i + 1).Text)
		}
		if !wanted || !s.Has(i, ".", "install", "(") {
			continue
		}
		// An option's value is the argument after it.
		arguments := noxOption.ReplaceAllString(strings.Join(s.strings(i+2, 0), "\n"), "$1 ")
		lines = append(lines, logicalLines(arguments)...)
	}
	return lines
}

var noxOption = regexp.MustCompile(`(?m)^(-[rceifC]|--(?:requirement|constraint|editable|group|extra|[\w-]*(?:url|binary|links|strategy|settings?)))\n`)
