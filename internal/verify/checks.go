package verify

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/pm"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/usage"
)

// selection divides the checks by whether this change needs them.
type selection struct {
	run, leftOut []config.Check
	required     []string
	// guessed is set when no policy said which files each check depends on.
	guessed bool
}

func checkNames(checks []config.Check) []string {
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
	}
	return names
}

func (s selection) note() report.Reason {
	return report.Reason{Code: report.CodeChecksLeftOut, Message: "left out, since the diff does not touch them: " + strings.Join(checkNames(s.leftOut), ", ")}
}

// allChanged includes what the pull request changed before its red commit, which may have broken other checks.
func (c *candidate) allChanged() []string { return slices.Concat(c.changed, c.changedEarlier) }

func (c *candidate) selectChecks() (selection, error) {
	all, touched, err := c.allChecks()
	if err != nil {
		return selection{}, blame(report.CodeGit, err)
	}
	var s selection
	// A change that touches no check's files may still be the fix, so it gets them all.
	everything := !slices.ContainsFunc(all, touched)
	for _, check := range all {
		if everything || touched(check) {
			s.run = append(s.run, check)
		} else {
			s.leftOut = append(s.leftOut, check)
		}
	}
	s.required = checkNames(s.run)
	name := c.options.Check
	if name == "" {
		s.guessed = len(c.policy.Checks) == 0
		return s, nil
	}
	isNamed := func(check config.Check) bool { return check.Name == name }
	index := slices.IndexFunc(all, isNamed)
	if index < 0 {
		return s, usage.Errorf("there is no check %q; use one of %s", name, strings.Join(checkNames(all), ", "))
	}
	s.run, s.leftOut = all[index:index+1], slices.DeleteFunc(s.leftOut, isNamed)
	return s, nil
}

// hasTests is false only for a project that surely has no test command.
func (s *session) hasTests(at commit, check config.Check) bool {
	project, err := pm.Plan(pm.Request{Files: at.tree, Trusted: s.trusted.tree, Check: check})
	return err != nil || !project.NoTest
}

// allChecks lists the policy's checks or, with none, one for each project.
func (c *candidate) allChecks() (all []config.Check, touched func(config.Check) bool, err error) {
	all = slices.Clone(c.policy.Checks)
	if len(all) == 0 {
		all = []config.Check{c.policy.Check}
	}
	touched = func(check config.Check) bool { return check.Concerns(c.allChanged()) }
	if !slices.ContainsFunc(all, func(check config.Check) bool { return check.WorkingDirectory == "" }) {
		return all, touched, nil
	}
	projects, err := pm.Discover(c.base.tree)
	if err == nil && len(projects) == 0 {
		projects, err = pm.Discover(c.head.tree)
	}
	if err != nil {
		return nil, nil, err
	}
	if only := all[0]; len(projects) > 1 && len(c.policy.Checks) == 0 && only.Test == "" && only.PackageManager == "" {
		return c.projectChecks(only, projects)
	}
	for i, check := range all {
		if check.WorkingDirectory == "" && len(projects) == 1 && !runsFromRoot(check, projects[0], c.trusted.tree) {
			all[i].WorkingDirectory = projects[0]
		}
	}
	return all, touched, nil
}

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_./-]`)

// projectChecks makes a check of each project that has tests. A file belongs to the deepest project above it.
func (c *candidate) projectChecks(template config.Check, projects []string) ([]config.Check, func(config.Check) bool, error) {
	var all, untested []config.Check
	folders := map[string]bool{}
	for _, dir := range projects {
		check := template
		check.Name, check.WorkingDirectory = unfitForName.ReplaceAllString(dir, "-"), dir
		if dir == "." {
			check.Name = "root"
		}
		if !c.hasTests(c.base, check) {
			untested = append(untested, check)
			continue
		}
		all, folders[dir] = append(all, check), true
	}
	if len(all) == 0 {
		all = untested
	}
	if len(all) == 1 {
		all[0].Name = template.Name
	}
	owners := map[string]bool{}
	for _, name := range c.allChanged() {
		dir := path.Dir(name)
		for dir != "." && !folders[dir] {
			dir = path.Dir(dir)
		}
		owners[dir] = true
	}
	return all, func(check config.Check) bool { return owners[check.WorkingDirectory] }, nil
}

// runsFromRoot reports whether a check's own command is written for the
// repository's root rather than for the folder of its only project.
func runsFromRoot(check config.Check, project string, files fs.FS) bool {
	exists := func(name string) bool { _, err := fs.Stat(files, name); return err == nil }
	for word := range strings.FieldsSeq(check.Install + " " + check.Test) {
		if word == "make" {
			word = "Makefile"
		}
		if word = path.Clean(strings.Trim(word, `"';`)); word != "." && exists(word) && !exists(path.Join(project, word)) {
			return true
		}
	}
	return false
}
