package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

const (
	maxNesting   = 10   // of reusable workflows, and of composite actions, as on GitHub
	maxPlanLegs  = 4096 // matrices multiply through reusable workflows
	maxNameRunes = 100
)

// Read plans the workflows of a commit. What is wrong with one is in Plan.LeftOut.
func Read(files fs.FS, o Options) Plan {
	none := strings.Repeat("0", 40)
	o.SHA, o.BaseSHA, o.HeadBranch = cmp.Or(o.SHA, none), cmp.Or(o.BaseSHA, none), cmp.Or(o.HeadBranch, "repair")
	o.Workspace, o.Temp = cmp.Or(o.Workspace, "/workspace"), cmp.Or(o.Temp, "/tmp")
	o.Arch, o.Number = cmp.Or(o.Arch, "amd64"), max(o.Number, 1)
	p := planner{source: &source{
		Options: o, files: files, fetched: map[string]fetched{}, actions: map[string]*action{}, tree: o.Workspace,
	}}
	entries, err := fs.ReadDir(files, workflow.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.leave(Label{Name: workflow.Folder, Workflow: workflow.Folder}, err)
	}
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == ".yml" || ext == ".yaml") {
			p.workflow(path.Join(workflow.Folder, entry.Name()))
		}
	}
	return p.withArtifacts()
}

type planner struct {
	*source
	Plan
	legs int
}

// call is a workflow as an event, or another workflow's job, starts it.
type call struct {
	file    *workflowFile
	chain   []location // the files that lead to it, and its own
	caller  Label
	event   event
	context object
}

func (p *planner) leave(l Label, why error) { p.LeftOut = append(p.LeftOut, LeftOut{l, why.Error()}) }

func (p *planner) load(at location) (*workflowFile, error) {
	var file workflowFile
	data, err := p.read(at, true)
	if err == nil {
		err = decode(data, &file)
	}
	if err == nil && (!file.Jobs.Is(yaml.MappingNode) || triggers(file.On) == nil) {
		err = errors.New("it needs both `on` and `jobs`")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", at, err)
	}
	return &file, nil
}

func (p *planner) workflow(name string) {
	at := location{path: name}
	file, err := p.load(at)
	if err != nil {
		p.leave(Label{Name: path.Base(name), Workflow: name}, err)
		return
	}
	events, on := p.events(file.On), triggers(file.On)
	if events == nil && slices.Contains(on, "workflow_call") {
		return // its jobs are listed under their callers
	}
	for id, body := range file.Jobs.Pairs() {
		var calls []call
		for _, e := range events {
			contexts := p.contexts(e, cmp.Or(string(file.Name), name))
			calls = append(calls, call{file, []location{at}, Label{Workflow: name}, e, contexts})
		}
		if calls == nil {
			p.leave(Label{Workflow: name}.child(id, plainName(id, body), ""),
				fmt.Errorf("a change to this branch does not start its workflow (on: %s)", strings.Join(on, ", ")))
			continue
		}
		p.job(id, body, calls...)
	}
}

// plainName is the name of a job that never gets as far as its matrix.
func plainName(id string, body node) string {
	if name := body.Get("name").Text(); name != "" && !strings.Contains(name, "${{") {
		return name
	}
	return id
}

// child labels a job of the workflow that l calls.
func (l Label) child(id, title, name string) Label {
	name = cmp.Or(name, title)
	titles := append(slices.Clip(l.titles), id, title, name)
	if l.ID == "" {
		return Label{ID: id, Name: name, Workflow: l.Workflow, titles: titles}
	}
	return Label{ID: l.ID + "/" + id, Name: l.Name + " / " + name, Workflow: l.Workflow, titles: append(titles, l.Name+" / "+title)}
}

// after adds the jobs of its own file that a job needs.
func (l Label) after(needs node) Label {
	for _, id := range needs.Texts() {
		l.needs = append(l.needs, path.Join(path.Dir(l.ID), id))
	}
	return l
}

// job plans a job for the first of the calls under which its `if` holds.
func (p *planner) job(id string, body node, calls ...call) {
	label := calls[0].caller.child(id, plainName(id, body), "").after(body.Get("needs"))
	var spec jobSpec
	if err := oneLine(body.Raw.Decode(&spec)); err != nil {
		p.leave(label, fmt.Errorf("%s cannot be read: %w", calls[0].chain[len(calls[0].chain)-1], err))
		return
	}
	spec.captions = captions(body)
	needs := object{}
	for _, other := range spec.Needs.Texts() {
		outputs := unknown{fmt.Sprintf("it needs the outputs of the job %s", other), wholeJob}
		needs[other] = object{"result": "success", "outputs": outputs}
	}
	for _, c := range calls {
		s := scope{contexts: c.context}.with("needs", needs)
		s = s.with("github", changed(s.contexts["github"], object{"job": id}))
		// Another job's output in an `if` only spares CI work, as after a filter on paths.
		runs, err := p.doubting(s).holds(spec.If, wholeJob)
		if err == nil && runs {
			err = p.expand(id, &spec, c, s)
		}
		if err != nil {
			p.leave(label, err)
		}
		if err != nil || runs {
			return
		}
	}
	p.leave(label, fmt.Errorf("its condition is false: %s", strings.Join(strings.Fields(string(spec.If)), " ")))
}

// doubting lets a guard against forks pass when we do not know the repository's name.
func (p *planner) doubting(s scope) scope {
	if p.Repository != "" {
		return s
	}
	doubts := object{"repository": unknown{}, "repository_owner": unknown{}}
	return s.with("github", changed(s.contexts["github"], doubts))
}

func changed(context any, changes object) object {
	all := maps.Clone(context.(object))
	maps.Copy(all, changes)
	return all
}

func (p *planner) expand(id string, spec *jobSpec, c call, s scope) error {
	f := filler{scope: s}
	matrix := f.node(spec.Strategy).Get("matrix")
	if f.err != nil {
		return f.err
	}
	legs, err := expand(matrix)
	if err != nil {
		return err
	}
	if p.legs += len(legs); p.legs > maxPlanLegs {
		return fmt.Errorf("the workflows have more than %d legs in all", maxPlanLegs)
	}
	for i, l := range legs {
		f := &filler{scope: s.with("matrix", l.values).with("strategy", object{
			"job-index": float64(i), "job-total": float64(len(legs)),
		})}
		title, name := legName(f, id, spec.Name, l)
		label := c.caller.child(id, title, name).after(spec.Needs)
		label.Optional = f.text(spec.MayFail) == "true"
		if spec.Uses != "" {
			err = p.reuse(f, spec, c, label)
		} else {
			err = p.add(p.leg(f, spec, c, label))
		}
		if err != nil {
			p.leave(label, err)
		}
	}
	return nil
}

func (p *planner) add(job Job, err error) error {
	if err == nil && job.Checkout.Path != "." {
		job, err = job.inSubfolder()
	}
	if err == nil {
		p.Jobs = append(p.Jobs, job)
	}
	return err
}

var namesItsLeg = regexp.MustCompile(`(?is)\$\{\{.*\b(matrix|strategy)\b.*\}\}`)

func legName(f *filler, id string, template scalar, l leg) (title, name string) {
	title = cmp.Or(strings.TrimSpace(f.text(template)), id)
	if len(l.shown) == 0 || namesItsLeg.MatchString(string(template)) {
		return title, title
	}
	name = fmt.Sprintf("%s (%s)", title, strings.Join(l.shown, ", "))
	if runes := []rune(name); len(runes) > maxNameRunes {
		name = string(runes[:maxNameRunes-3]) + "..."
	}
	return title, name
}

// reuse plans the jobs of a reusable workflow.
func (p *planner) reuse(f *filler, spec *jobSpec, c call, label Label) error {
	at := locate(string(spec.Uses), c.chain[len(c.chain)-1])
	if slices.Contains(c.chain, at) || len(c.chain) >= maxNesting {
		return fmt.Errorf("%s calls itself, or is nested too deeply", at)
	}
	file, err := p.load(at)
	if err != nil {
		return err
	}
	inputs, given := object{}, f.node(spec.With).Value()
	for name, input := range file.On.Get("workflow_call", "inputs").Pairs() {
		inputs[name] = object{"boolean": false, "number": 0.0, "string": ""}[input.Get("type").Text()]
		for _, value := range []any{f.node(input.Get("default")).Value(), property(given, name)} {
			if value != nil {
				inputs[name] = value
			}
		}
	}
	if f.err != nil {
		return f.err
	}
	called := call{file, append(slices.Clip(c.chain), at), label, c.event, changed(c.context, object{"inputs": inputs})}
	for id, body := range file.Jobs.Pairs() {
		p.job(id, body, called)
	}
	return nil
}
