package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

var readsSecret = regexp.MustCompile(`\$\{\{[^}]*\b(secrets[.\[]|vars[.\[]|github\.token)`)

// shellOf gives the runner's arguments for a shell, and the extension of its scripts.
func shellOf(name string, inContainer bool) (args []string, extension string, err error) {
	line := name
	if named, ok := known().Shells[strings.ToLower(name)]; ok {
		line = named.Line
	}
	switch {
	case name == "" && inContainer:
		line = "sh -e {0}"
	case name == "":
		line = "bash -e {0}"
	}
	args, err = shell.Fields(line, func(string) string { return "" })
	if err != nil || len(args) < 2 || !strings.Contains(line, "{0}") {
		return nil, "", unknown{fmt.Sprintf("the shell %q is not known", name), restOfJob}
	}
	return args, known().Shells[args[0]].Extension, nil
}

// command makes a `run` step's command, and waits for its result.
func (r *Run) command(fill *filler, a *attempt, env map[string]string) (Command, error) {
	f, source := r.top(), r.job.recipe.source
	var defaults runDefaults
	switch {
	case f.caller == nil:
		defaults = r.job.recipe.defaults
	case f.row != nil:
		defaults.Shell = "bash"
	}
	c := Command{Name: a.name, Script: fill.text(a.Run), Path: slices.Clone(r.path)}
	c.Dir = workflow.Join(source.Workspace, fill.text(cmp.Or(a.Dir, defaults.Dir)))
	args, extension, err := shellOf(fill.text(cmp.Or(a.Shell, defaults.Shell)), r.job.Container != nil)
	if err = cmp.Or(fill.err, err); err != nil {
		return c, err
	}
	// Named by position, so that a step has the same files in every run.
	stem := path.Join(source.Temp, "step-"+strings.ReplaceAll(strings.Trim(a.at.String(), "[]"), " ", "-"))
	c.File = stem + extension
	for _, arg := range args {
		c.Args = append(c.Args, strings.ReplaceAll(arg, "{0}", c.File))
	}
	c.Env = r.variables(fill.contexts, env, stem)
	a.dir = inTree(r.job.Checkout.Path, inTree(source.Workspace, c.Dir))
	// Tools print the paths that they start from, and those must be the tree's own, not a link's.
	if rest, ok := strings.CutPrefix(c.Dir+"/", path.Join(source.Workspace, r.job.Checkout.Path)+"/"); ok && !source.supplies {
		c.Dir = path.Join(source.tree, rest)
	}
	c.MayFail = a.mayFail || slices.ContainsFunc(r.frames[1:], func(f *frame) bool { return f.caller.mayFail })
	if r.survey == nil {
		does := linesOf(cmp.Or(fill.text(a.Command), c.Script), c.Env)
		c.Installs, c.ReadsSecret = onlyInstalls(does), readsSecret.MatchString(fmt.Sprint(a.Run, textsOf(a.Env)))
		c.Decides = slices.Contains(r.job.recipe.checks, a.at.String()) && purposeOf(string(a.Name), does) == r.job.recipe.purpose
	}
	if f.row == nil {
		lines := commandLines(c)
		if r.survey != nil {
			r.survey.script(r, a, c.Script, lines)
		}
		if err := refusal(lines); err != nil {
			return c, err
		}
	} else if r.survey != nil {
		r.survey.note(a, finding{shown: strings.TrimSpace(fill.text(a.Command))})
	}
	r.waiting = a
	return c, nil
}

// variables adds the runner's own variables, which a workflow cannot change, CI aside.
func (r *Run) variables(contexts object, env map[string]string, stem string) map[string]string {
	all := map[string]string{"CI": "true"}
	if r.job.Container != nil {
		maps.Copy(all, r.job.Container.Env)
	}
	maps.Copy(all, env)
	for _, context := range []string{"github", "runner"} {
		for name, value := range contexts[context].(object) {
			if value, ok := value.(string); ok && name != "token" {
				all[strings.ToUpper(context+"_"+name)] = value
			}
		}
	}
	all["GITHUB_ACTIONS"] = "true"
	for _, name := range []string{"env", "path", "output", "step_summary"} {
		all["GITHUB_"+strings.ToUpper(name)] = stem + "." + name
	}
	return all
}

// Unannounced lists the variables and PATH entries that a step passed on, and that its script does not spell.
func (r Result) Unannounced(script string) []string {
	env, _ := assignments(r.Env) // the step then fails
	passed := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool { return strings.Contains(script, name) })
	if strings.TrimSpace(r.Path) != "" && !strings.Contains(script, "GITHUB_PATH") {
		passed = append(passed, "PATH")
	}
	return passed
}

// assignments reads the NAME=value and NAME<<DELIMITER entries of a step's file.
func assignments(content string) (map[string]string, error) {
	all := map[string]string{}
	if strings.Contains(content, "\x00") {
		return all, errors.New("a variable cannot hold NUL")
	}
	for lines := strings.Split(content, "\n"); len(lines) > 0; lines = lines[1:] {
		name, value, isPlain := strings.Cut(lines[0], "=")
		opened, delimiter, isBlock := strings.Cut(lines[0], "<<")
		switch {
		case lines[0] == "":
		case isPlain && name != "" && len(name) < len(opened):
			all[name] = value
		case isBlock && opened != "" && delimiter != "" && len(opened) < len(name):
			end := slices.Index(lines[1:], delimiter)
			if end < 0 {
				return all, fmt.Errorf("the value of %s has no end", opened)
			}
			all[opened], lines = strings.Join(lines[1:1+end], "\n"), lines[1+end:]
		default:
			return all, fmt.Errorf("the line %q assigns nothing", lines[0])
		}
	}
	return all, nil
}
