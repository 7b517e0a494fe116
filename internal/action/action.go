package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repair-verify/repair-verify/internal/action/github"
	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/report/render"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/verify"
)

const (
	exitUsage = 2
	// grace is how long work may go on after a signal. The runner allows 7.5 s.
	grace = 6 * time.Second
	// lookupTime bounds each group of API calls that the verdict can do without.
	lookupTime = 75 * time.Second
	// postTime bounds posting the check run, and again the comment.
	postTime = 3 * time.Minute
)

// Options connects a run to its surroundings.
type Options struct {
	Runner *toolkit.Runner
	Verify func(context.Context, verify.Options) ([]*report.Report, error)
	// Backoff is the first pause after an API fault; 0 is the default.
	Backoff time.Duration
}

// skip ends a run that has nothing to do, and says why.
type skip string

func (s skip) Error() string { return string(s) }

func faultf(code report.Code, format string, args ...any) error {
	return fault.Mark(code, fmt.Errorf(format, args...))
}

// Run does the step's work, says all that there is to say, and returns the exit status.
func Run(ctx context.Context, options Options) int {
	j := &job{Options: options}
	// Posting outlives a signal, so that no check run is left in progress.
	postCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	var reports []*report.Report
	err := j.load()
	if err == nil && j.inputs.mode == modeWarm {
		return j.warm(ctx, postCtx)
	}
	if err == nil {
		err = j.findSubject(ctx)
	}
	if err == nil && j.subject.approve != nil {
		if status := j.approve(postCtx); j.awaiting == nil {
			return status
		}
	}
	if err == nil {
		reports, err = j.judge(ctx, postCtx)
	}

	if reason, skipped := errors.AsType[skip](err); skipped {
		return j.finishSkipped(postCtx, reason)
	}
	if err != nil {
		reports = []*report.Report{j.failure(ctx, err)}
	}
	status := j.finish(ctx, postCtx, reports)
	if usage.Is(err) && ctx.Err() == nil {
		return exitUsage
	}
	return status
}

func (j *job) judge(ctx, postCtx context.Context) ([]*report.Report, error) {
	commits, err := j.openCommits(ctx)
	if err != nil {
		return nil, err
	}
	defer commits.repo.Close()
	if j.isOutOfScope(commits.policy.AppliesTo) && !j.wasJudged(ctx) {
		return nil, outOfScope
	}
	if j.gateOnly = j.needsOnlyTheGate(ctx, commits); j.gateOnly {
		return j.passByGate(ctx, commits)
	}
	if pull := j.subject.pull; pull != nil {
		if earlier := commits.beforeUpdate(ctx, j.subject.head); earlier != "" {
			j.updated = &github.PullRequest{Number: pull.Number, Head: earlier}
		}
	}
	if j.inputs.mode == modePublish {
		return j.collect(ctx, commits)
	}
	j.startCheck(postCtx)
	base, err := j.chooseBase(ctx, commits)
	if err != nil {
		return nil, err
	}
	options := j.verifyOptions(commits, base.hash)
	options.BaseChoice, options.AsOf = &base.choice, startOf(base.failed)
	reports, err := j.verify(j.withCI(ctx, commits, base.failed), postCtx, options)
	if usage.Is(err) {
		// What stopped the checks must not hide a workflow edit that they were run past.
		if r, gateErr := j.runGate(ctx, commits, base.hash); gateErr == nil && r.Verdict == report.Rejected {
			r.Reasons = append(r.Reasons, fault.Reason(ctx, err))
			r.Conclude()
			return []*report.Report{r}, nil
		}
	}
	return reports, err
}

func (j *job) verifyOptions(c *commits, base string) verify.Options {
	return verify.Options{
		Repo: j.inputs.repo, Base: base, Heads: []string{j.subject.head}, Target: c.target, Trusted: c.trusted,
		Token: j.inputs.token, ServerURL: j.serverURL, Overrides: j.inputs.overrides, Check: j.inputs.check,
		CacheDir: j.inputs.cacheDir, CacheSize: j.inputs.cacheSize, OutputDir: j.outputDir,
	}
}

// verify runs the verifier. After a signal it closes the check run while the
// verifier is still cleaning up, since there is no time to do one after the other.
func (j *job) verify(ctx, postCtx context.Context, options verify.Options) ([]*report.Report, error) {
	if !j.inputs.cache {
		options.CacheDir = j.outputDir + "-cache"
		defer func() {
			if err := discardCache(postCtx, options.CacheDir); err != nil {
				j.warnf("cannot remove the cache; run `repair-verify cache clean --cache-dir %s`: %v", options.CacheDir, err)
			}
		}()
	}
	defer j.Runner.StopCommands()()
	progress := render.NewProgress(j.Runner.Log)
	defer progress.Close()
	options.Progress = progress

	var reports []*report.Report
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the verifier crashed: %v", cause)
			}
		}()
		var err error
		reports, err = j.Verify(ctx, options)
		done <- err
	}()
	select {
	case err := <-done:
		return reports, err
	case <-ctx.Done():
	}
	j.postCheck(postCtx, j.newPosting([]*report.Report{j.failure(ctx, ctx.Err())}))
	select {
	case <-done:
	case <-postCtx.Done():
	}
	return nil, ctx.Err()
}

func (j *job) failure(ctx context.Context, err error) *report.Report {
	code := fault.Code(err)
	if ctx.Err() != nil {
		code, err = report.CodeInterrupted, errors.New("the job was cancelled before it had a verdict")
	}
	failure := report.Failure(code, err)
	failure.Head, failure.Base, failure.OutputDir = j.subject.head, j.subject.base, j.outputDir
	return failure
}
