// Package install carries out a package manager's plan in the sandbox and keeps
// the result as a snapshot. It knows no one manager.
//
// The install sees only the plan's inputs, and the network only through the
// broker. What the plan skipped runs later, offline, in each run's own box,
// and is never cached: what it writes is the repair's, and must reach no other run.
//
// It may import ansi, authority, project, toolchain, broker, snapshot, sandbox, config, tail and usage.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// ErrRegistry is wrapped by the error for a registry that was unreachable,
// failed, stalled, denied access or served the wrong thing. That is never the repair's fault.
var ErrRegistry = errors.New("a registry is unavailable")

// ErrUnexplained is wrapped by the error for an install that failed with no
// sign of whether the tree or a registry is at fault.
var ErrUnexplained = errors.New("the install failed for an unknown reason")

// Request describes one install.
type Request struct {
	Engine *sandbox.Engine
	Store  *snapshot.Store
	// Image is the image's ID.
	Image   string
	Limits  sandbox.Limits
	Project *project.Project
	// Files is the tree that Project was planned from.
	Files      fs.FS
	Check      config.Check
	Registries []config.Registry
	// Parent, if set, is an install of the base, whose downloads are reused.
	Parent *Installed
	// Warm, if set, writes a tar of the base's tree, for compiler caches.
	Warm func(io.Writer) error
	// Log, if set, receives the commands and their output.
	Log io.Writer
	// AsOf, if set, is the moment as of which what no lockfile pins is resolved. Committed is when the tree was made.
	AsOf, Committed time.Time

	// mayMove is set while a later moment remains to be tried.
	mayMove bool
}

// Installed is the outcome of an install: a Snapshot or a Failure.
type Installed struct {
	Snapshot *snapshot.Snapshot
	Failure  *Failure
	// Inputs fingerprints what was asked for, whether or not it could be installed.
	Inputs string
	// RefusedHosts are those that the install asked for in vain, even if it succeeded.
	RefusedHosts []string
	// Undated are the registries that could not be read as of the request's moment.
	Undated []string
	// Unbuilt names the git dependencies whose build did not run.
	Unbuilt []string
	// Notes add to the project's own.
	Notes []string
	// Mirror lists the registries that a job's boxes answer for. Record is what its warm-up had to tell.
	Mirror []string
	Record []byte

	warmer  *warmer
	image   string
	check   config.Check
	recipe  *project.Recipe
	scripts []project.Script
}

// Failure is an install that the tree is to blame for.
type Failure struct {
	Step string
	Exit sandbox.Exit
	// Output is the end of the step's output, or the reason for a refusal.
	Output       string
	RefusedHosts []string
	// Refused is set when we declined to install, so the manager never ran.
	Refused bool
}

// meta is what a snapshot remembers of its build.
type meta struct {
	lineage
	Survey       []byte   `json:"survey,omitempty"`
	RefusedHosts []string `json:"refusedHosts,omitempty"`
	Undated      []string `json:"undated,omitempty"`
	Record       []byte   `json:"record,omitempty"`
	Notes        []string `json:"notes,omitempty"`
}

// Run finds or builds the snapshot of a project's dependencies.
func Run(ctx context.Context, req Request) (*Installed, error) {
	if req.Log == nil {
		req.Log = io.Discard
	}
	return atEitherMoment(req, func(req Request) (*Installed, error) { return run(ctx, req) })
}

func run(ctx context.Context, req Request) (*Installed, error) {
	installed := &Installed{image: req.Image, check: req.Check, recipe: &project.Recipe{}}
	if req.Project.Refusal != "" {
		installed.Failure = &Failure{Step: "install", Exit: sandbox.Exit{Code: 1}, Output: req.Project.Refusal, Refused: true}
		return installed, nil
	}
	b, err := newBuilder(ctx, req)
	if err != nil {
		return nil, err
	}
	installed.recipe, installed.Notes = b.recipe, slices.Clone(b.recipe.Notes)
	key, err := b.key()
	if err != nil {
		return nil, err
	}
	installed.Inputs = digest([]any{key, req.Image})
	err = b.confirm(func() (err error) {
		installed.Snapshot, err = req.Store.Get(ctx, key, req.Image, b.build)
		return err
	})
	if failure := (failed{}); errors.As(err, &failure) {
		installed.Snapshot, installed.Failure, installed.RefusedHosts = nil, failure.Failure, failure.RefusedHosts
		return installed, nil
	} else if err != nil {
		return nil, err
	}
	return installed, installed.recall()
}

func newBuilder(ctx context.Context, req Request) (*builder, error) {
	site, private, err := describeSite(ctx, req)
	if err != nil {
		return nil, err
	}
	recipe, err := req.Project.Recipe(site)
	return &builder{Request: req, recipe: recipe, private: private}, err
}

// recall reads what the snapshot's build found.
func (i *Installed) recall() error {
	var remembered meta
	err := json.Unmarshal(i.Snapshot.Meta, &remembered)
	if err == nil && i.recipe.Scripts != nil {
		i.scripts, err = i.recipe.Scripts(remembered.Survey)
	}
	if err == nil && i.recipe.Unbuilt != nil {
		i.Unbuilt, err = i.recipe.Unbuilt(remembered.Survey)
	}
	if err != nil {
		return fmt.Errorf("reading the dependency snapshot's record: %w", err)
	}
	i.RefusedHosts, i.Record, i.Undated = remembered.RefusedHosts, remembered.Record, remembered.Undated
	i.Notes = append(i.Notes, remembered.Notes...)
	return nil
}
