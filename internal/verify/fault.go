package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"github.com/repair-verify/repair-verify/internal/gitwork"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/usage"
)

// fault is an error that knows which part of the world let us down.
type fault struct {
	code report.Code
	error
}

func (f fault) Unwrap() error { return f.error }

// blame gives an error a code, unless it has one.
func blame(code report.Code, err error) error {
	if err == nil || errors.As(err, new(fault)) {
		return err
	}
	return fault{code, err}
}

func reasonFor(ctx context.Context, err error) report.Reason {
	cause := fault{code: report.CodeInternal}
	if ctx.Err() != nil {
		return report.Reason{Code: report.CodeInterrupted, Message: "the verification was interrupted"}
	}
	if !errors.Is(err, gitwork.ErrTooLarge) {
		errors.As(err, &cause)
	}
	message, detail := splitFirstLine(err.Error())
	return report.Reason{Code: cause.code, Message: message, Detail: detail}
}

// twice gives a passing fault one more try. Git's faults do not pass.
func twice[T any](ctx context.Context, try func() (T, error)) (T, error) {
	value, err := try()
	var cause fault
	if err == nil || ctx.Err() != nil || usage.Is(err) || errors.As(err, &cause) && cause.code == report.CodeGit {
		return value, err
	}
	// An engine that restarts needs a moment before it answers again.
	if !pause(ctx, retryPause) {
		return value, err
	}
	return try()
}

// group runs work in parallel. A panic becomes an error, so that there is still a report and a clean-up.
type group struct{ errgroup.Group }

func (g *group) Go(work func() error) {
	g.Group.Go(func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("repair-verify crashed, which is a bug: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	})
}

// guarded is group's protection for work that is not parallel.
func guarded(work func() error) error {
	var g group
	g.Go(work)
	return g.Wait()
}
