package verify

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/trial"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// session is the work that the candidates of one verification share.
type session struct {
	// ctx ends all work, shared work too, which outlives the candidate that asked for it.
	ctx     context.Context
	cancel  context.CancelFunc
	subject *subject.Subject
	stages  *progress.Stages
	// connect dials on first use, since the gate needs no engine. It sets executor.
	connect    func() error
	executor   trial.Executor
	baselines  parallel.Memo[string, *baseline]
	background parallel.Group
	// several is set once a repair has more than one check, whose stages must then be told apart.
	several atomic.Bool
}

// openSession makes a session, which must be closed even after an error.
func openSession(ctx context.Context, options Options, connect func(*subject.Subject) (trial.Executor, error)) (s *session, err error) {
	s = &session{stages: &progress.Stages{Listener: options.Progress}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.connect = sync.OnceValue(func() error {
		executor, err := connect(s.subject)
		if err == nil {
			s.executor = executor
		}
		return err
	})
	if s.subject, err = subject.Open(s.ctx, subject.Options(options)); err != nil {
		return s, err
	}
	return s, s.subject.RequireRepair()
}

func (s *session) verifyAll() ([]*Report, error) {
	reports := make([]*Report, len(s.subject.Heads))
	var work parallel.Group
	for i, head := range s.subject.Heads {
		c := &candidate{session: s, repair: s.subject.Repair(head), stages: &progress.Stages{Listener: s.stages.Listener}}
		if reports[i] = c.repair.Report; len(reports) > 1 {
			c.stages.Prefix = head.Hash[:7] + " "
		}
		work.Go(func() error {
			err := parallel.Guard(c.verify)
			if usage.Is(err) {
				s.cancel()
				return err
			} else if err != nil {
				reports[i].Reasons = append(reports[i].Reasons, fault.Reason(s.ctx, err))
			}
			reports[i].Stages = progress.List(s.stages, c.stages)
			return nil
		})
	}
	return reports, work.Wait()
}

// close ends what is still running, removes what we made, and adds the cache's warnings to the reports.
func (s *session) close(ctx context.Context, reports []*Report) error {
	s.cancel()
	// Whoever needed background work has had its error.
	_ = s.background.Wait()
	if s.executor == nil {
		return s.subject.Close()
	}
	warnings, err := s.executor.Close(ctx)
	for _, r := range reports {
		if len(r.Checks) > 0 {
			r.OutputDir = s.executor.OutputDir()
		}
		r.Notes = append(r.Notes, report.Notes(report.CodeCacheNote, "", warnings...)...)
	}
	return errors.Join(err, s.subject.Close())
}

// place says where a stage of a check is reported and logged.
func (s *session) place(stages *progress.Stages, check config.Check, folder, name string) trial.Place {
	place := trial.Place{Stages: stages, Stage: name, Log: path.Join(strings.ReplaceAll(check.Name, "/", "+"), folder, name+".log")}
	if policy := s.subject.Policy; check.Name != policy.Name || len(policy.Checks) > 0 || s.several.Load() {
		place.Stage = check.Name + ": " + name
	}
	return place
}

// repeatFailure runs a red trial again: its failing tests or, with none, its whole command.
func (s *session) repeatFailure(t trial.Trial, red *trial.Result, failing []results.Test, rounds int) (*trial.Result, error) {
	if len(failing) > 0 {
		t.Rerun = &runners.Selection{Recipe: red.Recipe, Tests: failing, Repeat: rounds, All: red.Run.Results.Tests}
		return s.executor.Run(s.ctx, t)
	}
	for round := 1; ; round++ {
		if t.Remember != "" {
			t.Remember += " again"
		}
		r, err := s.executor.Run(s.ctx, t)
		if err != nil {
			return nil, err
		}
		if round >= rounds || r.Summary.Green && len(r.Run.Scripts) < max(len(red.Run.Scripts), 1) {
			again := *r
			again.Run, again.Rerun = nil, &judge.Rerun{Whole: r.Run}
			return &again, nil
		}
	}
}
