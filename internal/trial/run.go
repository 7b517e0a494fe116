package trial

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// tailBytes is how much of a log's end is searched for the failure, and remembered.
const tailBytes = 256 << 10

// Run implements Executor.
func (e *Engine) Run(ctx context.Context, t Trial) (*Result, error) {
	switch failure := t.Environment.Failure; {
	case failure != nil:
		return &Result{Run: failure, Tail: failure.Output,
			Summary: report.Run{Name: t.Name, ExitCode: failure.Code, Log: t.Environment.log}}, nil
	case t.Remember != "":
		return e.remembered(ctx, t)
	}
	return e.perform(ctx, t)
}

// perform makes a trial in a fresh sandbox. It tries again after a fault, with history if the
// run asked for it, and once more with the machine to itself if crowding may have made it time out.
func (e *Engine) perform(ctx context.Context, t Trial) (*Result, error) {
	var done func(string, time.Duration)
	var slowed bool
	attempt := func(alone bool) (*Result, error) {
		return fault.Twice(ctx, func() (r *Result, err error) {
			var waitErr error
			slowed, waitErr = e.slots.use(ctx, alone, func() {
				if done == nil {
					done = t.Stages.Begin(t.Stage)
				}
				r, err = e.inSandbox(ctx, t)
			})
			return r, cmp.Or(waitErr, err)
		})
	}
	r, err := attempt(false)
	if err == nil && r.lacksHistory {
		t.Environment.check.wantsHistory.Store(true)
		r, err = attempt(false)
	}
	if err == nil && slowed && r.timedOut() {
		r, err = attempt(true)
	}
	switch {
	case done == nil:
	case err != nil:
		done(OutcomeOr(err, ""), 0)
	default:
		done(r.Outcome(), 0)
	}
	return r, err
}

func (e *Engine) inSandbox(ctx context.Context, t Trial) (*Result, error) {
	began := time.Now()
	w, err := e.open(ctx, t)
	if err != nil {
		return nil, err
	}
	r := &Result{History: w.history, Notes: w.notes}
	defer func() {
		if r.Bench == nil {
			w.Close()
		}
	}()
	if t.Rerun != nil {
		err = e.rerun(ctx, w, r)
	} else if err = w.runCommand(ctx, r); err == nil && t.Artifacts {
		w.copyArtifacts(ctx, e.output, r)
	}
	r.Tail = w.log.Tail(tailBytes)
	r.Summary.Name, r.Summary.Log, r.Summary.Seconds = t.Name, t.Log, progress.Seconds(time.Since(began))
	return r, fault.Mark(report.CodeEngine, err)
}

func (r *Result) timedOut() bool {
	tardy := func(set results.Set) bool {
		return slices.ContainsFunc(set.Tests, func(t results.Test) bool { return timeoutMessage.MatchString(t.Message) })
	}
	if r.Run != nil {
		return r.Run.Limit == string(sandbox.LimitTimeout) || tardy(r.Run.Results)
	}
	return r.Rerun.Stopped != "" || slices.ContainsFunc(r.Rerun.Rounds, tardy)
}

func (r *Result) count(tests []results.Test) {
	for _, test := range tests {
		switch test.Status {
		case results.Passed:
			r.Summary.Passed++
		case results.Failed:
			r.Summary.Failed++
		case results.Skipped:
			r.Summary.Skipped++
		}
	}
}

func (w *Workspace) runnerRequest(ctx context.Context) runners.Request {
	req := runners.Request{Languages: ecosystem.Runners(), Command: w.Command, Files: w.trial.Tree,
		JUnit: w.check.JUnit, Log: w.log}
	if w.job != nil {
		// A linter's report lists only its findings, which a repair would seem to delete.
		req.FindReports = w.check.Kind == config.KindTest
		req.Steps = func(from, to int, exec runners.Exec) (sandbox.Exit, error) { return w.job.steps(ctx, from, to, exec) }
	}
	return req
}

// runCommand runs the check's whole command.
func (w *Workspace) runCommand(ctx context.Context, r *Result) (err error) {
	if r.Run = &w.Run; w.Run.Phase == "" {
		req := w.runnerRequest(ctx)
		req.PastFailures = len(w.check.Excuse)+len(w.trial.Environment.Excused) > 0
		stop := w.trial.Stages.Watch(w.trial.Stage, func() (tests int) {
			// A parser that crashes on half a file must not end the verification.
			_ = parallel.Guard(func() error { tests = runners.Count(ctx, w.Box, req); return nil })
			return tests
		})
		outcome, err := runners.Run(ctx, w.Box, req)
		if stop(); err != nil {
			return err
		}
		w.end(judge.PhaseTest, outcome.Exit)
		w.Run.Results, r.Recipe = outcome.Results, outcome.Recipe
		w.Run.Masked = outcome.Masked && (!outcome.Unmasked || outcome.Exit.OK())
		if w.Run.Masked && !outcome.Exit.OK() {
			// The excused failures come first, and are not the trouble.
			w.Run.Output = excerpt(lastLines(w.log.Tail(tailBytes)))
		}
		w.Run.Gaps = append(w.Run.Gaps, w.trial.Environment.suspectedTests(&w.Run)...)
		if j := w.job; j != nil {
			if w.Run.Steps = j.trace; j.failure != nil {
				j.failure.blame(&w.Run, w.trial.Environment)
			}
		} else if outcome.Exit.Code != 0 && outcome.Exit.Limit == "" && w.trial.Environment.installed.Mirror != nil {
			missed, err := w.Box.Missed(ctx)
			if err != nil {
				return err
			}
			blameDownloads(&w.Run, missed)
		}
	}
	r.count(w.Run.Results.Tests)
	if r.Summary.ExitCode = w.Run.Code; w.Run.Masked {
		r.Summary.ExitCode = max(w.Run.Code, 1)
	}
	r.Summary.Green = r.Summary.ExitCode == 0 && w.Run.Limit == ""
	if w.history == "" {
		r.lacksHistory, err = askedForHistory(ctx, w.Box)
	}
	return cmp.Or(err, w.noteChanges(ctx, r))
}

// rerun runs the chosen tests again.
func (e *Engine) rerun(ctx context.Context, w *Workspace, r *Result) error {
	if r.Rerun = (&judge.Rerun{}); w.Run.Phase != "" {
		r.Rerun.Stopped = "failed in its " + string(w.Run.Phase)
		return nil
	}
	selection := *w.trial.Rerun
	confirmation, err := runners.Rerun(ctx, w.Box, w.runnerRequest(ctx), selection)
	if err != nil {
		return err
	}
	r.Rerun.Rounds, r.Rerun.Unplaced, r.AsBefore = confirmation.Rounds, confirmation.Unplaced, confirmation.AsBefore
	if limit := confirmation.Exit.Limit; limit != "" {
		r.Rerun.Stopped = "hit the `" + string(limit) + "` limit"
	}
	for _, canary := range confirmation.Canaries {
		r.Rerun.Canaries = append(r.Rerun.Canaries,
			judge.Canary{Suite: canary.Suite, Assertion: canary.Assertion, Status: canary.Status})
	}
	for _, round := range confirmation.Rounds {
		if len(round.Unread) > 0 && r.Rerun.Stopped == "" {
			r.Rerun.Stopped = "gave results that we cannot read: " + round.Unread[0]
		}
		r.count(round.Tests)
	}
	// The canary makes the command fail, and is not the user's failure.
	r.Summary.Green = r.Summary.Failed == 0 && r.Rerun.Stopped == "" && (selection.Canary || confirmation.Exit.OK())
	if !selection.Canary {
		r.Summary.ExitCode = confirmation.Exit.Code
	} else if r.Summary.Green && confirmation.Bench != nil {
		r.Bench = &openBench{Bench: confirmation.Bench, engine: e, workspace: w}
		w.log.Close()
	}
	return nil
}
