package verify

import (
	"slices"
	"sync"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/inspect"
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/support/usage"
)

// candidate is one repair under verification.
type candidate struct {
	session *session
	repair  *subject.Repair
	stages  *progress.Stages
	proofs  []*proof
}

// verify fills the repair's report in.
func (c *candidate) verify() error {
	defer c.closeBenches()
	began, done := time.Now(), c.stages.Begin("gate")
	passed, outcome, err := c.repair.Gate()
	if done(outcome, 0); err != nil || !passed {
		return err
	}
	uncommitted := sync.OnceValue(c.repair.Uncommitted)
	c.session.background.Go(func() error { uncommitted(); return nil })
	defer func() { c.repair.Report.Notes = append(uncommitted(), c.repair.Report.Notes...) }()
	if err := c.repair.Audit(); err != nil {
		return fault.Git(err)
	}
	selection, err := c.repair.Checks()
	if err != nil {
		return err
	}
	proofs, err := c.prove(selection.Run, false)
	if err != nil {
		return err
	}
	// A bystander's trouble is in its proof.
	_, _ = c.prove(c.repair.Widen(&selection, slices.ContainsFunc(proofs, (*proof).isDecisive)), true)
	r := c.repair.Report
	r.Required, r.Notes = selection.Required, append(r.Notes, selection.Notes()...)
	r.Reasons = append(r.Reasons, selection.Reasons...)
	var checks []*inspect.Check
	for _, p := range c.proofs {
		if p.addTo(r); p.inspection != nil {
			checks = append(checks, p.inspection)
		}
	}
	if err := inspect.FindUnchecked(c.repair, checks); err != nil {
		return fault.Git(err)
	}
	return c.experiment(time.Since(began))
}

// prove gathers the evidence on each check. Only a usage error, in a check that is no bystander, stops them all.
func (c *candidate) prove(checks []config.Check, bystanders bool) ([]*proof, error) {
	proofs := make([]*proof, len(checks))
	c.session.several.CompareAndSwap(false, len(checks) > 1)
	var work parallel.Group
	for i, check := range checks {
		p := &proof{session: c.session, repair: c.repair, stages: c.stages,
			evidence: judge.Evidence{Check: check, Bystander: bystanders}}
		proofs[i], c.proofs = p, append(c.proofs, p)
		work.Go(func() error {
			if p.err = parallel.Guard(p.gather); usage.Is(p.err) && !bystanders {
				c.session.cancel()
				return p.err
			}
			return nil
		})
	}
	return proofs, work.Wait()
}
