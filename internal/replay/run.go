package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

const maxSteps = 10_000 // composite actions multiply

// Run is a job under way. Runs of one job may go on side by side.
type Run struct {
	job      *Job
	tree     fs.FS
	contexts object
	env      map[string]string // the job's, and what steps have added
	path     []string
	frames   []*frame
	waiting  *attempt // for Finish
	begun    int
	failure  string
	gap      *Gap
	survey   *survey // in a dry run
	earlier  []*Run  // of its suppliers
}

// position is a step's index in its job, and then in each action on the way to it.
type position []int

func (p position) String() string { return fmt.Sprint([]int(p)) }

// frame is a list of steps: the job's, or an action's.
type frame struct {
	*action
	caller  *attempt // nil for the job's
	next    int
	inputs  any
	env     map[string]string // that the steps on the way here have set for themselves
	results object            // the `steps` context
	github  object            // what it changes in that context
	failed  bool
}

// attempt is a step that has begun.
type attempt struct {
	step
	at      position
	name    string // of the job's step that it is, or is part of
	dir     string // of its command
	mayFail bool
	aside   bool // nothing after it can count on it
}

// Start begins a run on the commit sha, whose files hashFiles reads from tree.
// Actions and version files still come from the commit that was planned.
func (j Job) Start(tree fs.FS, sha string) *Run {
	r := &Run{job: &j, tree: tree, contexts: j.recipe.contexts, env: maps.Clone(j.recipe.env)}
	if sha != "" {
		github := r.contexts["github"].(object)
		e := event{name: j.Event, branch: cmp.Or(text(github["base_ref"]), text(github["ref_name"]))}
		o := j.recipe.source.Options
		o.SHA = sha
		fresh := o.contexts(e, text(github["workflow"]))["github"].(object)
		r.contexts = changed(r.contexts, object{"github": changed(github, fresh)})
	}
	r.frames = []*frame{{action: &action{steps: j.recipe.steps}, inputs: r.contexts["inputs"], results: object{}}}
	for _, supplier := range j.recipe.suppliers {
		r.earlier = append(r.earlier, supplier.Start(tree, sha))
	}
	if provided := j.recipe.provided; provided != nil {
		setUp := &attempt{at: position{-1}, name: "Set up job"}
		installs := &action{steps: provided, row: &row{}}
		r.frames = append(r.frames, &frame{action: installs, caller: setUp, results: object{}})
	}
	return r
}

// Next gives the next command, or false when the job has ended. Each needs a call of Finish.
func (r *Run) Next() (Command, bool) {
	if r.waiting != nil {
		panic("replay: Next before Finish")
	}
	if command, ok := r.nextEarlier(); ok {
		return command, true
	}
	for r.gap == nil {
		f := r.top()
		switch {
		case f.next < len(f.steps):
			if command, ok := r.advance(f); ok {
				return command, true
			}
		case f.caller == nil:
			return Command{}, false
		default:
			r.leave(f)
		}
	}
	return Command{}, false
}

// Finish takes the result of the last command. A timeout is any exit but 0.
func (r *Run) Finish(result Result) {
	if len(r.earlier) > 0 {
		r.earlier[0].Finish(result)
		return
	}
	a := r.waiting
	r.waiting = nil
	known := strings.NewReplacer(workflow.Unknown, "\uFFFD").Replace // only a dry run has unknown values
	env, envErr := assignments(known(result.Env))
	outputs, outputErr := assignments(known(result.Output))
	delete(env, "NODE_OPTIONS") // the runner refuses it
	maps.Copy(r.env, env)
	for line := range strings.Lines(result.Path) {
		if dir := strings.TrimRight(line, "\r\n"); dir != "" && !strings.Contains(dir, "\x00") {
			r.path = slices.Insert(slices.DeleteFunc(r.path, func(old string) bool { return old == dir }), 0, dir)
		}
	}
	r.end(a, result.Exit != 0 || envErr != nil || outputErr != nil, objectOf(outputs))
}

// Failed names the first step that failed the job.
func (r *Run) Failed() (step string, failed bool) { return r.failure, r.frames[0].failed }

// Stopped reports a step that the plan did not foresee and that cannot be
// replayed. The run ended there, and has not shown that the job passes.
func (r *Run) Stopped() (Gap, bool) {
	if r.gap == nil {
		return Gap{}, false
	}
	return *r.gap, true
}

func (r *Run) top() *frame { return r.frames[len(r.frames)-1] }

func (r *Run) advance(f *frame) (Command, bool) {
	a := &attempt{step: f.steps[f.next], at: position{f.next}}
	f.next++
	if f.caller != nil {
		a.at = append(slices.Clip(f.caller.at), a.at...)
	}
	if cut := r.job.recipe.cut; cut != nil && slices.Compare(a.at, cut) >= 0 {
		return Command{}, false
	}
	command, err := r.begin(f, a)
	u, isUnknown := errors.AsType[unknown](err)
	switch {
	case r.begun > maxSteps:
		r.gap = &Gap{a.name, fmt.Sprintf("it has more than %d steps", maxSteps)}
	case err == nil:
		return command, r.waiting != nil
	case r.survey != nil:
		r.survey.note(a, finding{obstacle: &unknown{err.Error(), max(u.reach, restOfJob)}})
		r.pass(a)
	case !isUnknown: // as on GitHub, an expression that cannot be evaluated fails its step
		r.end(a, true, nil)
	case r.job.recipe.skipped[a.at.String()] || r.frames[0].failed:
		r.pass(a)
	default:
		r.gap = &Gap{a.name, u.why}
	}
	return Command{}, false
}

// begin starts a step: it leaves a command waiting, enters an action, or ends at once.
func (r *Run) begin(f *frame, a *attempt) (Command, error) {
	r.begun++
	fill := &filler{scope: r.scope(f)}
	inherited := maps.Clone(r.env)
	maps.Copy(inherited, f.env)
	env := fill.env(inherited, a.Env)
	a.describe(fill.scope, f.caller)
	if runs, err := fill.holds(a.If, openGate); !runs {
		if err == nil {
			r.record(a, "skipped", "skipped", nil)
		}
		return Command{}, err
	}
	a.mayFail = fill.text(a.MayFail) == "true"
	if fill.text(a.Background) == "true" {
		fill.fail(unknown{"it runs a step in the background", restOfJob})
	}
	if f.row != nil {
		r.declare(fill, a)
	}
	switch {
	case fill.err != nil:
	case a.Uses.Text() != "":
		return Command{}, r.enter(fill, a, env)
	case a.Run != "":
		return r.command(fill, a, env)
	default:
		r.end(a, false, nil)
	}
	return Command{}, fill.err
}

func (a *attempt) describe(s scope, caller *attempt) {
	a.aside = sideCondition.MatchString(string(a.If))
	if caller != nil {
		a.name, a.aside = caller.name, a.aside || caller.aside
		return
	}
	fill := filler{scope: s}
	what, _, _ := strings.Cut(strings.TrimSpace(fill.text(cmp.Or(scalar(a.Uses.Text()), a.Run))), "\n")
	a.name = readable(cmp.Or(strings.TrimSpace(fill.text(a.Name)), "Run "+strings.TrimSpace(what)))
}

func (r *Run) scope(f *frame) scope {
	status := map[bool]string{false: "success", true: "failure"}[r.frames[0].failed]
	s := scope{failed: f.failed, contexts: changed(r.contexts, object{
		"inputs": f.inputs, "steps": f.results, "env": objectOf(r.env),
		"github": changed(r.contexts["github"], f.github), "job": changed(r.contexts["job"], object{"status": status}),
	})}
	s.functions = map[string]func([]string) any{"hashfiles": func(patterns []string) any {
		if r.survey != nil {
			return unknown{}
		}
		for i, pattern := range patterns {
			glob := strings.TrimPrefix(pattern, "!")
			patterns[i] = strings.TrimSuffix(pattern, glob) + r.inTree(glob)
		}
		return hashFiles(r.tree, patterns)
	}}
	if f.row != nil {
		s.functions["pinned"] = func(args []string) any {
			for i, name := range args[1:] {
				args[1+i] = r.inTree(name)
			}
			return pinned(r.job.recipe.source.files, args[0], args[1:])
		}
	}
	return s
}

func (r *Run) inTree(name string) string {
	return inTree(r.job.Checkout.Path, strings.TrimPrefix(name, r.job.recipe.source.Workspace+"/"))
}

// enter begins the steps of an action.
func (r *Run) enter(fill *filler, a *attempt, env map[string]string) error {
	source, uses := r.job.recipe.source, a.Uses.Text()
	if len(r.frames) > maxNesting || slices.ContainsFunc(r.frames[1:], func(f *frame) bool {
		return f.row == nil && f.caller.Uses.Text() == uses
	}) {
		return unknown{fmt.Sprintf("the action %s uses itself, or is nested too deeply", uses), restOfJob}
	}
	used, err := source.action(uses, r.job.Checkout.Path, r.survey != nil)
	if err != nil {
		return err
	}
	inputs, own := object{}, maps.Clone(r.top().env)
	for name, fallback := range used.inputs {
		inputs[strings.ToLower(name)] = fallback
	}
	for name, value := range a.With.Pairs() {
		if _, declared := inputs[strings.ToLower(name)]; declared || used.row == nil {
			inputs[strings.ToLower(name)] = scalar(value.Text())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		value := fill.text(inputs[name].(scalar))
		if inputs[name] = value; used.row != nil {
			inputs[name] = strings.TrimSpace(value) // as the toolkit's getInput does
		}
	}
	if used.row != nil {
		if why := (&filler{scope: fill.with("inputs", inputs)}).text(scalar(used.row.Out)); why != "" {
			name, _, _ := strings.Cut(uses, "@")
			return unknown{fmt.Sprintf("%s (%s)", why, name), wholeJob}
		}
	}
	if own == nil {
		own = map[string]string{}
	}
	for name := range fill.node(a.Env).Pairs() {
		own[name] = env[name]
	}
	if fill.err == nil {
		github := object{"action_path": path.Join(source.Workspace, used.dir), "action_ref": tag(a.Uses)}
		r.frames = append(r.frames, &frame{
			action: used, caller: a, inputs: inputs, env: own, results: object{}, github: github,
		})
	}
	return fill.err
}

// leave ends the step that used an action.
func (r *Run) leave(f *frame) {
	outputs := object{}
	if f.row != nil {
		if f.row.Opaque {
			outputs[anyKey] = outputsOf(f.caller)
		}
		for _, name := range f.row.Gates {
			outputs[strings.Replace(name, "*", anyKey, 1)] = unknown{reach: openGate}
		}
	}
	for name, template := range f.outputs {
		fill := filler{scope: r.scope(f)}
		if outputs[name] = fill.text(template); fill.err != nil {
			outputs[name] = outputsOf(f.caller)
		}
	}
	r.frames = r.frames[:len(r.frames)-1]
	r.end(f.caller, f.failed, outputs)
}

func outputsOf(a *attempt) unknown {
	return unknown{fmt.Sprintf("it needs an output of the step %q", a.name), restOfJob}
}

// pass goes on as if a step that is not replayed had passed.
func (r *Run) pass(a *attempt) { r.end(a, false, object{anyKey: outputsOf(a)}) }

func (r *Run) end(a *attempt, failed bool, outputs object) {
	switch {
	case !failed:
		r.record(a, "success", "success", outputs)
	case a.mayFail:
		r.record(a, "failure", "success", outputs)
	default:
		r.record(a, "failure", "failure", outputs)
		if r.top().failed = true; len(r.frames) == 1 {
			r.failure = cmp.Or(r.failure, a.name)
		}
	}
}

func (r *Run) record(a *attempt, outcome, conclusion string, outputs object) {
	if a.ID != "" {
		r.top().results[string(a.ID)] = object{"outcome": outcome, "conclusion": conclusion, "outputs": outputs}
	}
}
