package verify

import (
	"cmp"
	"context"
	"sync"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/trial"
)

// proof gathers the evidence on one check of one candidate.
type proof struct {
	session    *session
	repair     *subject.Repair
	stages     *progress.Stages
	plan       *subject.Plan
	baseline   *baseline
	evidence   judge.Evidence
	inspection *inspect.Check
	err        error

	// install makes the repair's environment, once.
	install     func() error
	environment *trial.Environment
	// rounds is the number of rounds in each rerun.
	rounds int
	early  *earlyConfirmation
	// stopRepair ends the repair's whole run.
	stopRepair context.CancelCauseFunc
	// testFiles are the changed files that have a test-side change.
	testFiles []string

	mu      sync.Mutex
	results map[string]*trial.Result
}

// gather makes the runs of the proof, each as soon as what it depends on is known.
func (p *proof) gather() (err error) {
	s, r, e := p.session, p.repair, &p.evidence
	if p.plan, err = r.Plan(e.Check); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	p.baseline, p.install, p.results = s.baseline(p.plan), sync.OnceValue(p.installRepair), map[string]*trial.Result{}
	base, err := p.baseline.environment()
	if err != nil {
		return err
	}
	e.Check, e.ReviewedSteps = base.Excusing(e.Check), base.Reviewed
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	p.stopRepair = stop
	var work parallel.Group
	work.Go(p.runRed)
	work.Go(func() error { return p.runRepair(ctx) })
	if err := work.Wait(); err != nil {
		return err
	}
	// A run that was cut short has had its retries.
	if ctx.Err() == nil {
		if err := p.retryChanceFailures(p.repairTrial()); err != nil {
			return err
		}
	}
	e.SameDependencies = base.Inputs == p.environment.Inputs
	p.inspection = inspect.NewCheck(s.ctx, r, p.plan, e, p.result(report.RunRed).Run, p.result(report.RunRepair).Run)
	original, err := p.inspection.Rules.Swap(r.Head.Tree, r.Base.Tree, r.Changed)
	if err != nil {
		return fault.Git(err)
	}
	for _, edit := range original {
		p.testFiles = append(p.testFiles, edit.Path)
	}
	if e.TestSideChanged = len(original) > 0; !e.Green(e.Repair) || e.Bystander && !e.WasRed() {
		return nil
	}
	return p.probe(original)
}

// isDecisive reports whether the check showed anything but green on both commits.
func (p *proof) isDecisive() bool {
	return p.err != nil || p.evidence.Reproduction() != nil || !p.evidence.Green(p.evidence.Repair)
}

// probe makes the runs that only a green repair deserves.
func (p *proof) probe(original []git.Edit) error {
	e := &p.evidence
	var work parallel.Group
	var originalTests trial.Trial
	if e.TestSideChanged {
		originalTests = p.swapped(report.RunOriginal, p.environment, p.repair.Head.Tree.With(original))
		work.Go(func() error { return p.run(originalTests) })
	}
	work.Go(p.runEarlierTests)
	if err := p.runNewTests(); err != nil {
		return cmp.Or(work.Wait(), err)
	} else if err := p.rerunBoth(&work, p.rounds); err != nil {
		return err
	} else if err := p.retryOriginalTests(originalTests); err != nil {
		return err
	}
	e.Original = p.inspection.Narrow(p.result(report.RunOriginal).Run)
	e.Earlier = p.inspection.Narrow(p.result(report.RunMergeBase).Run)
	e.EarlierChanged = e.Earlier != nil
	if err := p.lookPastFlakes(); err != nil {
		return err
	}
	return p.runOriginalSuites(original)
}

// rerunBoth repeats the failure and the fix and reads the diff, beside other work that changes nothing of these.
func (p *proof) rerunBoth(work *parallel.Group, rounds int) error {
	soFar := p.inspection.Judge()
	work.Go(func() error { return p.confirm(soFar.ToConfirm, rounds) })
	work.Go(func() error { return p.rerunFailure(rounds) })
	err := fault.Git(p.inspection.ReadDiff(soFar.Suspects, p.reproduction().Tail))
	if err := cmp.Or(work.Wait(), err); err != nil {
		return err
	}
	p.evidence.Confirmation, p.evidence.RedRerun = p.result(report.RunConfirmation).Rerun, p.result(report.RunRedRerun).Rerun
	return nil
}

func (p *proof) keep(r *trial.Result, err error) error {
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.results[r.Summary.Name] = r
	}
	return err
}

// result is empty for a run that was not made.
func (p *proof) result(name string) *trial.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.results[name], &trial.Result{})
}

// reproduction is the result that shows the failure, if any does.
func (p *proof) reproduction() *trial.Result {
	if p.evidence.WasRed() {
		return p.result(report.RunRed)
	}
	return p.result(report.RunNewTests)
}

func (p *proof) place(name string) trial.Place {
	return p.session.place(p.stages, p.evidence.Check, p.repair.Report.Head[:12], name)
}

func (p *proof) trial(name string, env *trial.Environment, tree *git.Tree) trial.Trial {
	return trial.Trial{Place: p.place(name), Name: name, Environment: env, Tree: tree}
}

func (p *proof) run(t trial.Trial) error { return p.keep(p.session.executor.Run(p.session.ctx, t)) }

func (p *proof) runRed() error {
	red, err := p.baseline.red()
	if err == nil {
		p.rerunEarly(red)
	}
	return p.keep(red, err)
}

func (p *proof) installRepair() error {
	base, err := p.baseline.environment()
	if err != nil {
		return err
	}
	setup := trial.Setup{Place: p.place("install-repair"), Plan: p.plan, Commit: p.repair.Head, Project: p.plan.Head, Base: base}
	p.environment, err = p.session.executor.Install(p.session.ctx, setup)
	return err
}

func (p *proof) runRepair(ctx context.Context) error {
	if err := p.install(); err != nil {
		return err
	}
	return p.keep(p.runUnlessUnrepaired(ctx, p.repairTrial()))
}

func (p *proof) repairTrial() trial.Trial {
	t := p.trial(report.RunRepair, p.environment, p.repair.Head.Tree)
	t.Artifacts = true
	return t
}

// swapped is a trial of one commit's source with another's tests, which also decide the command.
func (p *proof) swapped(name string, env *trial.Environment, tree *git.Tree) trial.Trial {
	t := p.trial(name, env, tree)
	if project, err := p.plan.Project(tree); err == nil && project.Refusal == "" && project.Manager == env.Project.Manager {
		t.Project = project
	}
	return t
}

// newTests gives the base's source with the repair's tests.
func (p *proof) newTests() (*git.Tree, error) {
	r := p.repair
	edits, err := p.inspection.Rules.Swap(r.Base.Tree, r.Head.Tree, r.Changed)
	return r.Base.Tree.With(edits), fault.Git(err)
}

func (p *proof) runNewTests() error {
	e := &p.evidence
	if e.WasRed() || !e.TestSideChanged || !e.RequireRed {
		return nil
	}
	tree, err := p.newTests()
	if err != nil || tree.ID() == p.repair.Head.Tree.ID() {
		return err
	}
	base, _ := p.baseline.environment()
	if err = p.run(p.swapped(report.RunNewTests, base, tree)); err != nil {
		return err
	}
	result := p.result(report.RunNewTests)
	return fault.Git(p.inspection.ReadNewTests(result.Run, result.Tail))
}

// runEarlierTests runs the merge base's tests on the repair, if the pull request changed them before its red commit.
func (p *proof) runEarlierTests() error {
	r, rules := p.repair, p.inspection.Rules
	if len(r.ChangedEarlier) == 0 {
		return nil
	}
	edits, err := rules.Swap(r.Base.Tree, r.Earlier.Tree, r.ChangedEarlier)
	if err != nil || len(edits) == 0 {
		return fault.Git(err)
	}
	if edits, err = rules.Swap(r.Head.Tree, r.Earlier.Tree, r.AllChanged()); err != nil {
		return fault.Git(err)
	}
	return p.run(p.swapped(report.RunMergeBase, p.environment, r.Head.Tree.With(edits)))
}
