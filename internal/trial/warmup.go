package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/replay"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/install"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

const ownCommandCure = "name other jobs with --job, or give the policy a `test` command"

// warmUp gives the snapshot that both commits start from.
func (e *Engine) warmUp(ctx context.Context, env *Environment, setup Setup) (*install.Installed, error) {
	return env.check.warmUps.Get(env.Image.ID, func() (warm *install.Installed, err error) {
		done := setup.Stages.Begin(setup.stage("warm-up"))
		warm, err = fault.Twice(ctx, func() (*install.Installed, error) { return e.warm(ctx, env, setup) })
		switch {
		case err != nil:
			done(OutcomeOr(err, ""), 0)
		case warm.Snapshot.Cached:
			done("remembered", warm.Snapshot.Took)
		default:
			done(fmt.Sprintf("on %.7s", cmp.Or(setup.Plan.WarmUp.Reviewed.Hash, "nothing")), 0)
		}
		return warm, err
	})
}

func (e *Engine) warm(ctx context.Context, env *Environment, setup Setup) (*install.Installed, error) {
	log, err := e.openLog(path.Join(path.Dir(setup.Log), "warm-up.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	plan, job, needs, reviewed := setup.Plan, setup.Plan.Job, setup.Plan.WarmUp.Needs, setup.Plan.WarmUp.Reviewed
	request := install.WarmUp{Request: e.installRequest(env, log), Key: map[string]string{}, Reviewed: reviewed.Hash,
		DescendsFrom: func(commit string) bool { return e.subject.Repo.Descends(ctx, reviewed.Hash, commit) }}
	if request.Trusted, err = setup.Plan.Projects(e.subject.Trusted.Tree); err != nil {
		return nil, err
	}
	for _, hosted := range ecosystem.Hosted() {
		t := install.Toolchain{Hosted: hosted}
		if i := slices.IndexFunc(needs, func(need toolchain.Need) bool { return need.Toolchain == hosted.Toolchain }); i >= 0 {
			t.Need = needs[i]
			if t.Project, err = project.Plan(ecosystem.Packagings(), project.Request{Files: hosted.Sample}); err != nil {
				return nil, err
			}
		} else if hosted.Toolchain != nil {
			continue
		}
		request.Toolchains = append(request.Toolchains, t)
	}
	if job != nil {
		request.Key["workflow"] = job.Workflow
	} else {
		request.Key["command"] = digest(fmt.Sprintf("%q", []string{plan.Check.WorkingDirectory, plan.Check.Setup, plan.Check.Test}))
	}
	request.Run = func(ctx context.Context, box *sandbox.Box, start sandbox.Command, ended stepEnded) (_ []byte, err error) {
		var seen control
		if reviewed.Hash == "" || job != nil && job.AsReviewed() == nil {
			return json.Marshal(seen)
		}
		start.Env["MAKEFLAGS"], start.Env[project.WarmUpVariable] = "-k", "1"
		_, waitErr := e.slots.use(ctx, false, func() {
			switch err = e.unpackReviewed(ctx, box, plan); {
			case err != nil:
			case job == nil:
				err = warmProject(ctx, plan, box, start, log, ended)
			default:
				run := &jobRun{job: job.AsReviewed(), box: box, start: start, tree: reviewed.Tree, commit: reviewed.Hash, log: log}
				seen, err = run.warm(ctx, ended)
			}
		})
		record, encodeErr := json.Marshal(seen)
		return record, errors.Join(waitErr, err, encodeErr)
	}
	return install.Warm(ctx, request)
}

func (e *Engine) unpackReviewed(ctx context.Context, box *sandbox.Box, plan *subject.Plan) error {
	tree := plan.WarmUp.Reviewed.Tree
	if job := plan.Job; job != nil && (job.Checkout.History || job.Checkout.Tags) {
		ancestry, err := e.subject.Repo.Ancestry(ctx, job.Reviewed.Hash)
		if err != nil {
			return fault.Git(err)
		}
		tree = tree.WithAncestry(ancestry)
	}
	return box.Unpack(ctx, sandbox.WorkDir, func(out io.Writer) error { return tree.WriteTar(ctx, out) })
}

// warmProject runs the check's own command, if the reviewed commit has its project.
func warmProject(ctx context.Context, plan *subject.Plan, box *sandbox.Box, start sandbox.Command, log io.Writer, ended stepEnded) error {
	found, err := plan.Projects(plan.WarmUp.Reviewed.Tree)
	if err != nil || len(found) == 0 || found[0].Refusal != "" {
		return err
	}
	start.Dir, start.Stdout, start.Stderr, start.KeepChildren = found[0].Dir, log, log, true
	for _, step := range []project.Step{{Name: "setup", Args: sandbox.Script(plan.Check.Setup)}, found[0].Test} {
		start.Args = step.Args
		exit, err := box.Exec(ctx, start)
		if err = cmp.Or(err, ended(step.Name, exit.OK())); err != nil {
			return err
		}
	}
	return nil
}

type stepEnded = func(step string, ok bool) error

// warm runs the job with its test runners followed.
func (j *jobRun) warm(ctx context.Context, ended stepEnded) (control, error) {
	outcome, err := runners.Run(ctx, j.box, runners.Request{
		Languages: ecosystem.Runners(), Command: sandbox.Command{Dir: j.start.Dir, Env: j.start.Env, Path: j.start.Path},
		Files: j.tree, Log: j.log, PastFailures: true,
		Steps: func(_, _ int, exec runners.Exec) (sandbox.Exit, error) {
			return sandbox.Exit{}, j.everyStep(ctx, exec, ended)
		},
	})
	seen := control{Steps: j.trace, Tests: map[string]bool{}}
	for _, test := range judge.Failures(outcome.Results) {
		seen.Tests[test.Name] = judge.NeedsNetwork(test)
	}
	return seen, err
}

// everyStep goes on past failures, since a repair will reach the commands after them.
func (j *jobRun) everyStep(ctx context.Context, exec runners.Exec, ended stepEnded) error {
	run := j.job.Start(j.tree, j.commit)
	for i := 0; ; i++ {
		step, more := run.Next()
		if !more {
			return nil
		}
		followed := func(command sandbox.Command) (sandbox.Exit, error) { return exec(i, command) }
		exit, result, err := j.step(ctx, step, followed)
		if err == nil {
			err = ended(step.Name, exit.OK() || step.MayFail)
		}
		if err == nil && exit.Code != 0 && exit.Limit == "" && strings.Contains(strings.TrimSpace(step.Script), "\n") {
			step.Args = slices.DeleteFunc(step.Args, func(arg string) bool { return arg == "-e" })
			_, result, err = j.step(ctx, step, followed)
		}
		if err != nil {
			return err
		}
		j.trace = append(j.trace, traceOf(step, exit, result))
		run.Finish(replay.Result{Env: result.Env, Path: result.Path, Output: result.Output})
	}
}

// declared adds what a commit newly declares to the warm-up's downloads.
func (e *Engine) declared(ctx context.Context, request install.Request, warm *install.Installed, setup Setup) (*install.Installed, error) {
	var sides [2]install.Declared
	for i, tree := range []*git.Tree{setup.Commit.Tree, setup.Plan.WarmUp.Reviewed.Tree} {
		if tree == nil {
			continue
		}
		projects, err := setup.Plan.Projects(tree)
		if err != nil {
			return nil, err
		}
		sides[i] = install.Declared{Files: tree, Projects: projects}
	}
	return warm.Extend(ctx, request, sides[0], sides[1])
}
