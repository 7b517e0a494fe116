package verify

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
)

const retryPause = time.Second

// stages times the steps of the pipeline.
type stages struct {
	progress Progress
	// prefix tells one candidate's stages from another's in the progress.
	prefix string

	mu   sync.Mutex
	done []timedStage
}

type timedStage struct {
	report.Stage
	began time.Time
}

// begin starts a stage, and returns the function that ends it.
func (s *stages) begin(name string) func(outcome string, saved time.Duration) {
	began := time.Now()
	if s.progress != nil {
		s.progress.Start(s.prefix + name)
	}
	return func(outcome string, saved time.Duration) {
		stage := report.Stage{Name: name, Outcome: outcome, Seconds: roundSeconds(time.Since(began)), Saved: roundSeconds(saved)}
		s.mu.Lock()
		s.done = append(s.done, timedStage{stage, began})
		s.mu.Unlock()
		if stage.Name = s.prefix + name; s.progress != nil {
			s.progress.Done(stage)
		}
	}
}

// of lists the shared stages and one candidate's, as they began.
func (s *stages) of(candidate *stages) []report.Stage {
	s.mu.Lock()
	all := slices.Concat(s.done, candidate.done)
	s.mu.Unlock()
	slices.SortStableFunc(all, func(a, b timedStage) int { return cmp.Compare(a.began.UnixNano(), b.began.UnixNano()) })
	list := make([]report.Stage, len(all))
	for i, stage := range all {
		list[i] = stage.Stage
	}
	return list
}

func roundSeconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

// pause waits, and reports whether it was let finish.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
