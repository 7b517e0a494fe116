package subject

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// Plan is a check, and the project that it finds in each commit.
type Plan struct {
	Check config.Check
	// Need is what the trusted commit asks of the image.
	Need       toolchain.Need
	Base, Head *project.Project
	// Job is nil unless the check replays one.
	Job *Job
	// WarmUp is set for a job, and for a project whose build fetches what it needs as it goes.
	WarmUp *WarmUp

	subject *Subject
	// plannable says that the trusted commit has a project for the check.
	plannable bool
}

// WarmUp is a check's one run with access to the registries.
type WarmUp struct {
	// Needs are the job's toolchains, and that of the project in its folder.
	Needs []toolchain.Need
	// Reviewed is the commit that it runs on. Its Hash is empty if there is none.
	Reviewed Commit
}

// Plan plans a check. It needs no engine, so that usage errors come first.
func (r *Repair) Plan(check config.Check) (*Plan, error) {
	s := r.Subject
	shared, err := s.plans.Get(check.Name+"\x00"+check.WorkingDirectory, func() (p *Plan, err error) {
		p = &Plan{Check: check, subject: s}
		if job := r.jobs[check.Name]; job != nil {
			return p, p.planJob(job)
		}
		if trusted, err := s.project(s.Trusted.Tree, check); err == nil {
			p.Need, p.plannable = trusted.Need, true
		}
		p.Base, err = p.Project(s.Base.Tree)
		return p, err
	})
	if err != nil {
		return nil, err
	}
	p := *shared
	if p.Head, err = p.Project(r.Head.Tree); err == nil && p.Head.NoTest && p.Base.NoTest {
		err = usage.Errorf("the %s project in %q has no test command; give one with --test or the policy's `test` key",
			p.Head.Manager, p.Head.Dir)
	}
	for _, found := range []*project.Project{p.Base, p.Head} {
		if err == nil && found.WarmsUp {
			p.WarmUp = &WarmUp{Needs: []toolchain.Need{found.Need}}
			p.WarmUp.Reviewed, err = s.reviewed()
		}
	}
	return &p, err
}

// Project recognises a tree's project. What is wrong with one commit alone is
// that commit's refusal; what is wrong with the trusted one too is a usage error.
func (p *Plan) Project(tree *git.Tree) (*project.Project, error) {
	if p.Job != nil {
		return p.Base, nil
	}
	found, err := p.subject.project(tree, p.Check)
	if usage.Is(err) && (p.plannable || tree == p.subject.Base.Tree) {
		isBroken := errors.Is(err, project.ErrNoProject) && (p.plannable || p.hadProject())
		return &project.Project{Refusal: err.Error(), Unsupported: !isBroken, Need: p.Need}, nil
	}
	return found, fault.Git(err)
}

// hadProject tells a base that lost its manifest from one that CI runs without any.
func (p *Plan) hadProject() bool {
	parent, err := p.subject.Commit(p.subject.Base.Unmerged().Hash + "^")
	if err == nil {
		_, err = p.subject.project(parent.Tree, p.Check)
	}
	return err == nil
}

// Command is the check's command on the repair, as a person would type it.
func (p *Plan) Command() string { return cmp.Or(p.Check.Test, strings.Join(p.Head.Test.Args, " ")) }

func (s *Subject) project(tree *git.Tree, check config.Check) (*project.Project, error) {
	return project.Plan(ecosystem.Packagings(), project.Request{Files: tree, Trusted: s.Trusted.Tree, Check: check})
}

// Words splits, at spaces, all that a tree's command is made of or, for a job, that its step of this name is.
func (p *Plan) Words(tree *git.Tree, step string) (words []string) {
	if p.Job == nil {
		return wordsOf(p.Head)
	}
	withoutRun := func(words []string) []string { return slices.DeleteFunc(slices.Clone(words), project.Named("run")) }
	for _, s := range p.Job.Steps {
		if s.Name != step {
			continue
		}
		own := strings.Fields(s.Script)
		// A step such as `npm test` is the script that it names.
		found, err := p.subject.project(tree, config.Check{WorkingDirectory: s.Dir})
		if err == nil && found.Script != "" && slices.Equal(withoutRun(own), withoutRun(found.Test.Args)) {
			own = wordsOf(found)
		}
		words = append(words, own...)
	}
	return words
}

func wordsOf(p *project.Project) []string {
	if p.Script != "" {
		return strings.Fields(p.Pretest + " " + p.Script)
	}
	return p.Test.Args
}
