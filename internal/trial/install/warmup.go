package install

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// WarmUp describes one run of a CI job on reviewed code, with the broker attached.
type WarmUp struct {
	// Request has no Project, Files, Parent or Warm.
	Request
	// Reviewed is the commit that the job runs on, and DescendsFrom reports whether another is in its history.
	Reviewed     string
	DescendsFrom func(commit string) bool
	// Key holds what the job adds to the snapshot's key.
	Key        map[string]string
	Toolchains []Toolchain
	// Trusted are the trusted commit's projects, whose registries may be reached too.
	Trusted []*project.Project
	// Run runs the job from the folder and variables of start, and gives the snapshot's Record. It calls ended after each step.
	Run func(ctx context.Context, box *sandbox.Box, start sandbox.Command, ended func(step string, ok bool) error) ([]byte, error)
}

// Toolchain is one that a job has. Project is the plan of its sample, if it has one.
type Toolchain struct {
	project.Hosted
	Need    toolchain.Need
	Project *project.Project
}

// warmer builds the snapshots of one job.
type warmer struct {
	builder
	prepared []project.Preparation
	// notes are what the last set-up had to say.
	notes []string
}

// Warm finds or builds a job's snapshot: a mirror of what its warm-up downloaded, and the toolchains' caches.
func Warm(ctx context.Context, req WarmUp) (*Installed, error) {
	w := &warmer{builder: builder{Request: req.Request,
		recipe: &project.Recipe{Routes: map[string]string{}, MaxAge: project.UnpinnedAge}}}
	w.Project = &project.Project{}
	for _, t := range req.Toolchains {
		recipe, err := w.reach(ctx, t.Project)
		if err != nil {
			return nil, err
		}
		w.prepare(t.Prepare(recipe, t.Need))
	}
	for _, p := range req.Trusted {
		if _, err := w.reach(ctx, p); err != nil {
			return nil, err
		}
	}
	for _, name := range w.caVariables() {
		w.recipe.Env[name] = sandbox.CAFile
	}
	access, err := w.newAccess()
	if err != nil {
		return nil, err
	}
	defer access.Close()
	installed := &Installed{Mirror: append(access.Endpoints(), sandbox.BrokerAddress), image: req.Image, check: req.Check}
	installed.recipe, installed.warmer = w.recipe, w
	key := snapshot.Key{Kind: "warm-up", Name: req.Check.Name, MaxAge: project.UnpinnedAge,
		Parts: project.Merged(req.Key, map[string]string{
			"format": format, "registries": digest([]any{installed.Mirror, w.recipe.Routes}),
			"settings": digest([]any{w.prepared, req.Check.Env}), reviewedPart: req.Reviewed,
		})}
	key.Parts = dated(key.Parts, req.AsOf)
	earlier, own := w.inherit(ctx, req, key)
	installed.Snapshot, err = req.Store.Get(ctx, key, req.Image, func(ctx context.Context, into *sandbox.Volume) ([]byte, error) {
		spec, found := w.spec(into, installed, access), meta{lineage: own}
		if earlier != nil {
			spec.From, spec.Carry = earlier, w.carried()
			fmt.Fprintln(w.Log, "> starting from what an earlier warm-up compiled")
		}
		if err := w.warm(ctx, req, installed, spec, access, &found); err != nil {
			return nil, err
		}
		return json.Marshal(found)
	})
	if err != nil {
		return nil, err
	}
	return installed, installed.recall()
}

// reach lets the job reach a project's registries, and gives its recipe.
func (w *warmer) reach(ctx context.Context, p *project.Project) (*project.Recipe, error) {
	if p == nil || p.Recipe == nil {
		return nil, nil
	}
	req := w.Request
	req.Project = p
	b, err := newBuilder(ctx, req)
	if err != nil {
		return nil, err
	}
	w.Project.Protocols, w.private = p.Protocols, append(w.private, b.private...)
	w.recipe.Hosts, w.recipe.Documents = append(w.recipe.Hosts, b.recipe.Hosts...),
		append(w.recipe.Documents, b.recipe.Documents...)
	maps.Copy(w.recipe.Routes, b.recipe.Routes)
	return b.recipe, nil
}

func (w *warmer) prepare(p project.Preparation) {
	w.prepared = append(w.prepared, p)
	w.recipe.Env, w.recipe.Path = project.Merged(w.recipe.Env, p.Env), append(w.recipe.Path, p.Path...)
}

func (w *warmer) caVariables() []string {
	protocol := broker.Join(w.Project.Protocols...)
	return slices.Concat(protocol.CAVariables, protocol.ExtraRoots)
}

func (w *warmer) spec(into *sandbox.Volume, i *Installed, a *access) sandbox.Spec {
	return sandbox.Spec{Name: "warm-up", Image: w.Image, Limits: w.Limits, Into: into, Mirror: i.Mirror, Broker: a.Serve}
}

func (w *warmer) warm(ctx context.Context, req WarmUp, i *Installed, spec sandbox.Spec, a *access, found *meta) error {
	box, err := w.Engine.Start(ctx, spec)
	if err != nil {
		return err
	}
	defer box.Close()
	if err := w.setUp(ctx, box); err != nil {
		return err
	}
	var earlier []string
	found.Record, err = req.Run(ctx, box, i.Command(project.Step{}), func(step string, ok bool) error {
		faults := slices.DeleteFunc(a.Faults(), func(fault string) bool { return !ok && slices.Contains(earlier, fault) })
		if earlier = faults; ok {
			return nil
		} else if len(faults) > 0 {
			return fmt.Errorf("%w: the step %q failed in the warm-up: %s", ErrRegistry, step, strings.Join(faults, "; "))
		}
		earlier = a.Faults()
		return nil
	})
	if box.DetachBroker(); err != nil {
		return err
	}
	err = w.tidy(ctx, box)
	found.Notes, found.Undated = w.notes, a.Undated()
	return err
}

func (w *warmer) setUp(ctx context.Context, box *sandbox.Box) error {
	w.notes = nil
	for _, p := range w.prepared {
		var files []sandbox.File
		for name, data := range p.Files {
			files = append(files, sandbox.File{Path: name, Data: data,
				Mode: map[bool]fs.FileMode{true: 0o755}[path.Dir(name) == project.HostedBin]})
		}
		if err := box.Put(ctx, files...); err != nil {
			return err
		} else if p.Setup == "" {
			continue
		}
		step := project.Step{Name: "set up the runner", Args: sandbox.Script(p.Setup), Dir: "/tmp"}
		exit, output, err := execute(ctx, box, command(step, nil, w.recipe.Env, ci), step.Name, w.Log)
		if err != nil {
			return err
		} else if !exit.OK() {
			return w.blame(&Failure{Step: step.Name, Exit: exit, Output: output}, nil)
		}
		for line := range strings.Lines(output) {
			if note, ok := strings.CutPrefix(line, "note: "); ok {
				w.notes = append(w.notes, strings.TrimSpace(note))
			}
		}
	}
	return nil
}

// listRest prints, each with a zero byte, what lies in the home and work folders and on the way to no pattern.
const listRest = `rest() {
	dir=$1; shift
	for entry in "$dir"/* "$dir"/.[!.]* "$dir"/..?*; do
		[ -e "$entry" ] || [ -L "$entry" ] || continue
		action='printf %s\0'
		[ -L "$entry" ] || for kept; do
			case $entry in $kept) action=: && break ;; esac
			while kept=${kept%/*} && [ -n "$kept" ]; do case $entry in $kept) action=rest ;; esac; done
		done
		if [ "$action" = rest ]; then (rest "$entry" "$@"); else $action "$entry"; fi
	done
}
rest "$HOME" "$@"; rest "$PWD" "$@"`

// tidy leaves only the mirror, the caches and a runner that no job has used.
func (w *warmer) tidy(ctx context.Context, box *sandbox.Box) error {
	args := []string{"sh", "-c", listRest, "sh", sandbox.MirrorDir}
	for _, p := range w.prepared {
		args = append(args, p.Caches...)
	}
	var rest strings.Builder
	exit, err := box.Exec(ctx, sandbox.Command{Args: args, Stdout: &rest})
	if err != nil {
		return err
	} else if !exit.OK() {
		return fmt.Errorf("cannot list what the warm-up left (%s)", describeExit(exit))
	}
	if err := box.Remove(ctx, strings.FieldsFunc(rest.String(), func(c rune) bool { return c == 0 })...); err != nil {
		return err
	}
	return w.setUp(ctx, box)
}
