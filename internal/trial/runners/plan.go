package runners

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// plan is plan/plan.json, which tells the hooks what a rerun wants. Paths are absolute.
type plan struct {
	// Files are the suites to run, and Others the rest of those that the runners loaded.
	Files  []string `json:"files,omitempty"`
	Others []string `json:"others,omitempty"`
	// Names holds, for each runner that has a NamePattern, the pattern of the tests to run.
	Names map[string]string `json:"names,omitempty"`
	// Titles are the names that must run: the canaries', and the tests' too if ByName is set.
	Titles []string `json:"titles,omitempty"`
	ByName bool     `json:"byName,omitempty"`
	// Canary matches the canaries' names.
	Canary string `json:"canary,omitempty"`
}

// attempt runs one round at the given width, with new canaries.
func (r *rerun) attempt(ctx context.Context, w width) (*attempt, error) {
	var placements []placement
	var canaries []string
	for _, t := range r.hosts {
		edit, err := t.runner.Canary(t.Site)
		if err != nil {
			return nil, fmt.Errorf("writing a canary for %q: %w", t.Suite, err)
		}
		placements = append(placements, placement{t, edit})
		for _, test := range edit.Tests {
			canaries = append(canaries, test.Name)
		}
	}
	files, err := r.planFiles(w, placements, canaries)
	if err != nil {
		return nil, err
	}
	var commands []sandbox.Command
	if len(placements) > 0 {
		fmt.Fprintf(r.Log, "\nrepair-verify: the tests named %s are canaries that it added. They are meant to fail.\n",
			strings.Join(canaries, ", "))
		if w != wholeCommand {
			commands = append(commands, editCommand("place"))
		}
	}
	if w >= wholeCommand {
		commands = append(commands, r.Command)
	} else {
		commands = append(commands, r.replays(w, canaries)...)
	}
	outcome, err := r.execute(ctx, files, commands...)
	if err != nil {
		return nil, err
	}
	return r.assess(w, outcome, placements), r.tidy(ctx, outcome, len(placements) > 0)
}

func editCommand(action string) sandbox.Command {
	return sandbox.Command{Args: []string{"/bin/sh", HooksDir + "/edits.sh", action}}
}

// tidy takes out what would mislead the next round. After a limit there is none.
func (r *rerun) tidy(ctx context.Context, round Outcome, edited bool) error {
	if round.Exit.Limit != "" {
		return nil
	}
	if edited {
		if _, err := r.box.Exec(ctx, editCommand("restore")); err != nil {
			return err
		}
	}
	return r.forgetReports(ctx, round)
}

// replays gives the recorded invocations of the targets, narrowed to them.
func (r *rerun) replays(w width, canaries []string) []sandbox.Command {
	var commands []sandbox.Command
	for _, i := range r.calls() {
		call := r.Recipe.Invocations[i]
		p := Pick{Canaries: canaries}
		if w == byName {
			p.Tests = []results.Test{}
		}
		for _, t := range r.targets {
			if slices.Contains(t.calls, i) {
				p.Suites = append(p.Suites, t.Suite)
				if w == byName && len(r.Tests) > 0 {
					p.Tests = append(p.Tests, t.Tests...)
				}
			}
		}
		args := call.Args
		if replay := r.runner(call.Runner).Replay; replay != nil {
			args = replay(call, p)
		}
		commands = append(commands, r.command(call, args, r.environment(r.Command)))
	}
	return commands
}

func (r *rerun) planFiles(w width, placements []placement, canaries []string) ([]sandbox.File, error) {
	p := plan{Titles: canaries, Canary: strings.Join(canaries, "|"), ByName: w == byName, Names: map[string]string{}}
	if w < wholeCommand {
		chosen := map[string]bool{}
		for _, t := range r.targets {
			chosen[t.Suite] = true
			p.Files = append(p.Files, InBox(t.Suite))
		}
		for _, i := range r.calls() {
			for _, suite := range r.Recipe.Invocations[i].Suites {
				if !chosen[suite] {
					p.Others = append(p.Others, InBox(suite))
				}
			}
		}
	}
	if p.ByName {
		p.Titles = append(results.Names(r.Tests), canaries...)
		for _, t := range r.targets {
			if t.runner.NamePattern != nil && p.Names[t.runner.Name] == "" {
				p.Names[t.runner.Name] = t.runner.NamePattern(p.Titles)
			}
		}
	}
	data, err := json.Marshal(p)
	files := append(r.editFiles(placements), sandbox.File{Path: planDir + "/plan.json", Data: data})
	if p.Canary != "" {
		files = append(files, sandbox.File{Path: planDir + "/canary-pattern", Data: []byte(p.Canary + "\n")})
	}
	return files, err
}

// editFiles lays the placements out as hooks/edits.sh reads them.
func (r *rerun) editFiles(placements []placement) []sandbox.File {
	var files []sandbox.File
	for i, p := range placements {
		parts := map[string]string{"path": InBox(p.Path), "text": p.Text, "keys": ""}
		for _, call := range p.host.calls {
			// A key names the processes that the canary is placed for, as the hooks spell it.
			parts["keys"] += r.Recipe.Invocations[call].Runner + " " + r.Recipe.Invocations[call].Dir + "\n"
		}
		if p.Before > 0 {
			parts["offset"] = strconv.Itoa(p.Before)
		}
		if p.Create {
			parts["new"] = ""
		}
		for name, text := range parts {
			files = append(files, sandbox.File{Path: fmt.Sprintf("%s/edits/%d/%s", planDir, i, name), Data: []byte(text)})
		}
	}
	return files
}

// readSources gives each host its text. For files that the command itself makes, it runs
// the command with each runner stopping as soon as it has copied them.
func (r *rerun) readSources(ctx context.Context) error {
	var generated []placement
	for _, t := range r.hosts {
		t.Source = ReadSource(t.Files, t.Suite)
		if _, err := fs.Stat(t.Files, t.Suite); err != nil && len(t.calls) > 0 {
			generated = append(generated, placement{t, Edit{Path: t.Suite}})
		}
	}
	if len(generated) == 0 {
		return nil
	}
	files := append(r.editFiles(generated), sandbox.File{Path: planDir + "/stop"})
	if _, err := r.execute(ctx, files, r.Command); err != nil {
		return err
	}
	request := sandbox.ReadRequest{Dir: planDir + "/edits", Globs: []string{"*/before"}, MaxBytes: maxSourceBytes}
	_, err := r.box.Read(ctx, request, func(name string, content io.Reader) error {
		data, err := io.ReadAll(content)
		if i, notNumber := strconv.Atoi(path.Dir(name)); notNumber == nil && i >= 0 && i < len(generated) {
			generated[i].host.Source = string(data)
		}
		return err
	})
	return err
}
