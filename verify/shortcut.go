package verify

import (
	"context"
	"errors"
	"time"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/trial"
)

// slowSuite is how long a check must take for its run to be cut short. A quicker one is worth its full account.
const slowSuite = 10 * time.Second

// unrepaired ends the repair's whole run, and holds the early rerun that stands for it.
type unrepaired struct{ result *trial.Result }

func (unrepaired) Error() string { return "the failing tests fail as they did" }

// cutShortIfUnrepaired stops a slow run of the repair once every failing test has failed again in the same words.
func (p *proof) cutShortIfUnrepaired(red, early *trial.Result) {
	e := &p.evidence
	// For these, the verdict or the user wants more of the run than that it is red.
	wantsWhole := e.Bystander || p.plan.Job != nil && p.repair.PassedInCI(p.plan.Job) || len(e.Check.Artifacts) > 0
	if !early.AsBefore || wantsWhole || red.Run.Took < slowSuite || len(red.Run.Gaps)+len(red.Run.Scripts) > 0 ||
		!red.Recipe.IsAllOf(p.plan.Words(p.repair.Head.Tree, red.Run.JobStep), ecosystem.Runners()) {
		return
	}
	round := early.Rerun.Rounds[0]
	p.stopRepair(unrepaired{&trial.Result{
		Run: &judge.Run{Phase: judge.PhaseTest, Code: 1, JobStep: red.Run.JobStep, Results: round},
		Summary: report.Run{Name: report.RunRepair, ExitCode: 1, Failed: len(round.Tests), Log: early.Summary.Log,
			Seconds: early.Summary.Seconds},
		Tail: early.Tail,
		Notes: report.Notes(report.CodeCutShort, e.Check.Name,
			"the other tests were not run on the repair, since those that fail on the base fail here in the same way"),
	}})
}

// runUnlessUnrepaired makes the repair's whole run, or gives what made it needless.
func (p *proof) runUnlessUnrepaired(ctx context.Context, t trial.Trial) (*trial.Result, error) {
	r, err := p.session.executor.Run(ctx, t)
	if cause, ok := errors.AsType[unrepaired](context.Cause(ctx)); ok && err != nil {
		return cause.result, nil
	}
	return r, err
}
