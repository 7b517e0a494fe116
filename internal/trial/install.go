package trial

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/image"
	"github.com/repair-verify/repair-verify/internal/trial/install"
	"github.com/repair-verify/repair-verify/internal/trial/services"
)

// check is what all the environments of one check share.
type check struct {
	config.Check
	job       *subject.Job
	warmUps   parallel.Memo[string, *install.Installed]
	limits    sandbox.Limits
	images    parallel.Memo[toolchain.Need, image.Image]
	services  func() (*services.Set, error)
	generated func() (*generated, error)
	// wantsHistory is set once a run has asked git for history.
	wantsHistory atomic.Bool
	ancestries   parallel.Memo[string, *git.Ancestry]
}

// stage names a stage that belongs to the same check as this one.
func (p Place) stage(name string) string { return p.Stage[:strings.LastIndex(p.Stage, " ")+1] + name }

func (e *Engine) newCheck(ctx context.Context, setup Setup) *check {
	c := &check{Check: setup.Plan.Check, job: setup.Plan.Job}
	c.wantsHistory.Store(c.job != nil && (c.job.Checkout.History || c.job.Checkout.Tags))
	c.limits = sandbox.Limits{Memory: c.Memory, Pids: c.Pids, Disk: c.Disk, Timeout: c.Timeout, Runtime: e.subject.Policy.Runtime}
	c.generated = sync.OnceValues(func() (*generated, error) { return findGenerated(e.subject.Repo.Root(), c.Check) })
	c.services = sync.OnceValues(func() (*services.Set, error) { return e.prepareServices(ctx, c, setup.Place) })
	// Whoever needs the services asks again, and gets their error then.
	e.background.Go(func() { _ = parallel.Guard(func() error { _, err := c.services(); return err }) })
	return c
}

func (e *Engine) prepareServices(ctx context.Context, c *check, place Place) (*services.Set, error) {
	if len(c.Services) == 0 {
		return nil, nil
	}
	resolve := func(ctx context.Context, name string) (string, error) {
		found, err := image.Resolve(ctx, e.Sandbox, image.Request{Name: name, CacheDir: CacheDir(e.subject.Options.CacheDir)})
		return found.ID, fault.Mark(report.CodeImage, err)
	}
	done := place.Stages.Begin(place.stage("services"))
	set, err := fault.Twice(ctx, func() (*services.Set, error) {
		return services.Prepare(ctx, e.Sandbox, e.store, c.Services, e.subject.Trusted.Tree, c.limits, resolve)
	})
	done(OutcomeOr(err, "seeded"), 0)
	return set, fault.Mark(report.CodeService, err)
}

func (e *Engine) resolveImage(ctx context.Context, c *check, setup Setup) (image.Image, error) {
	need := setup.Project.Need
	return c.images.Get(need, func() (image.Image, error) {
		done := setup.Stages.Begin(setup.stage("image"))
		request := image.Request{Name: c.Image, Trusted: setup.Plan.Need, Head: need, Dockerfile: c.Dockerfile,
			Files: e.subject.Trusted.Tree, CacheDir: CacheDir(e.subject.Options.CacheDir)}
		if request.Trusted.Toolchain == nil {
			request.Trusted = need
		}
		if c.job != nil { // whose first need is the plan's
			request.Others, request.Packages = c.job.Needs[min(1, len(c.job.Needs)):], c.job.SystemPackages()
		}
		found, err := fault.Twice(ctx, func() (image.Image, error) { return image.Resolve(ctx, e.Sandbox, request) })
		done(OutcomeOr(err, found.Name), 0)
		return found, fault.Mark(report.CodeImage, err)
	})
}

// Install implements Executor. Beside an error, it gives as much of the environment as is known.
func (e *Engine) Install(ctx context.Context, setup Setup) (*Environment, error) {
	project := setup.Project
	env := &Environment{Project: project, commit: setup.Commit.Hash}
	if setup.Base != nil {
		env.check = setup.Base.check
	} else {
		env.check = e.newCheck(ctx, setup)
	}
	found, err := e.resolveImage(ctx, env.check, setup)
	if err != nil {
		return env, err
	}
	env.Image = report.Image{ID: found.ID, Name: found.Name, Digest: found.Digest}
	env.unmet = found.Unmet
	env.note(report.CodeImageNote, found.Notes...)
	env.note(report.CodeInstallNote, project.NotesAsOf(e.subject.Options.AsOf)...)
	if project.Refusal != "" {
		env.Failure = &judge.Run{Phase: judge.PhasePlan, Code: 1, Output: project.Refusal, Unsupported: project.Unsupported}
		return env, nil
	}
	if job := env.check.job; job != nil {
		env.Notes = append(env.Notes, job.Notes(env.check.Name)...)
	}
	if setup.Plan.WarmUp != nil {
		warm, err := e.warmUp(ctx, env, setup)
		if err != nil {
			return env, fault.Mark(installCode(err), err)
		} else if err := env.control(warm, e.subject.Base); err != nil {
			return env, err
		}
	}
	done := setup.Stages.Begin(setup.Stage)
	env.log = setup.Log
	env.installed, err = fault.Twice(ctx, func() (*install.Installed, error) {
		installed, err := e.install(ctx, env, setup)
		return installed, fault.Mark(installCode(err), err)
	})
	if err != nil {
		done(OutcomeOr(err, ""), 0)
		return env, err
	}
	if env.Inputs = env.installed.Inputs; env.installed.Failure != nil {
		done("failed", 0)
		env.Failure = installFailure(env.installed.Failure)
		return env, nil
	}
	snapshot := env.installed.Snapshot
	switch env.Dependencies = snapshot.ID; {
	case setup.Base != nil && setup.Base.Dependencies == snapshot.ID:
		done("the same as the base's", 0)
	case snapshot.Cached:
		done(cmp.Or(project.Manager, "fetched"), snapshot.Took)
	default:
		done(cmp.Or(project.Manager, "fetched"), 0)
	}
	env.noteInstall()
	return env, nil
}

func (e *Engine) install(ctx context.Context, env *Environment, setup Setup) (*install.Installed, error) {
	log, err := e.openLog(setup.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	request := e.installRequest(env, log)
	if request.Committed, err = e.subject.Repo.CommitTime(ctx, setup.Commit.Unmerged().Hash); err != nil {
		return nil, fault.Git(err)
	}
	if setup.Plan.WarmUp != nil {
		warm, _ := e.warmUp(ctx, env, setup)
		return e.declared(ctx, request, warm, setup)
	}
	request.Project, request.Files = env.Project, setup.Commit.Tree
	request.Warm = func(w io.Writer) error { return fault.Git(e.subject.Base.Tree.WriteTar(ctx, w)) }
	if base := setup.Base; base != nil && base.Failure == nil && base.Image.ID == env.Image.ID {
		request.Parent = base.installed
	}
	return install.Run(ctx, request)
}

func (e *Engine) installRequest(env *Environment, log io.Writer) install.Request {
	return install.Request{
		Engine: e.Sandbox, Store: e.store, Image: env.Image.ID, Limits: env.check.limits,
		Check: env.check.Check, Registries: e.subject.Policy.Registries, Log: log, AsOf: e.subject.Options.AsOf,
	}
}

func installCode(err error) report.Code {
	switch {
	case errors.Is(err, install.ErrRegistry):
		return report.CodeRegistry
	case errors.Is(err, install.ErrUnexplained):
		return report.CodeInstallUnexplained
	}
	return report.CodeEngine
}

func installFailure(failure *install.Failure) *judge.Run {
	run := &judge.Run{Phase: judge.PhaseInstall, Code: max(failure.Exit.Code, 1), Limit: string(failure.Exit.Limit),
		Output: excerpt(failure.Output), RefusedHosts: failure.RefusedHosts}
	if failure.Refused && len(failure.RefusedHosts) == 0 {
		run.Phase, run.Output, run.Unsupported = judge.PhasePlan, failure.Output, true
	}
	return run
}

func (env *Environment) note(code report.Code, messages ...string) {
	env.Notes = append(env.Notes, report.Notes(code, env.check.Name, messages...)...)
}

func (env *Environment) noteInstall() {
	env.note(report.CodeInstallNote, env.installed.Notes...)
	if hosts := env.installed.RefusedHosts; len(hosts) > 0 {
		env.note(report.CodeInstallNote, "the install went on without "+report.Names(hosts)+", which `allow-hosts` does not list")
	}
	if hosts := env.installed.Undated; len(hosts) > 0 {
		env.note(report.CodeInstallNote, "--as-of did not hold for all packages, since "+report.Names(hosts)+" gave no dates")
	}
	// A manifest that differs from the last one seen is no news.
	if snapshot := env.installed.Snapshot; snapshot.Spoiled {
		env.note(report.CodeCacheNote, "the cached dependencies were installed again: "+snapshot.Rebuilt)
	}
}
