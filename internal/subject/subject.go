// Package subject works out, from git alone, what is to be verified: the commits as they would be merged, the
// policy, what the gate says, and the checks to run. It may import ansi, config, ecosystem, fault, gate, git, gitwork,
// idiom, parallel, progress, project, replay, report, sandbox, testside, toolchain, usage and workflow.
package subject

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/replay"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/support/parallel"
	"github.com/repair-verify/repair-verify/internal/support/progress"
	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

const maxCandidates = 64

// Options has the fields of verify.Options, which explains them.
type Options struct {
	Repo, Base          string
	Heads               []string
	Worktree            bool
	Target, Trusted     string
	Token, ServerURL    string
	BaseChoice          *report.BaseChoice
	Overrides           config.Overrides
	Check               string
	Jobs                []string
	AsOf                time.Time
	CacheDir, OutputDir string
	CacheSize           int64
	Progress            progress.Listener
}

// Commit is a resolved revision and its files.
type Commit struct {
	Hash string
	Tree *git.Tree
	// named is the commit that was asked for, if this one is its merge with another.
	named *Commit
}

// Unmerged gives the commit that was asked for.
func (c Commit) Unmerged() Commit { return *cmp.Or(c.named, &c) }

// Subject is what the candidates of one verification share.
type Subject struct {
	Options               Options
	Repo                  *git.Repo
	Base, Trusted, Target Commit
	Heads                 []Commit
	Policy                config.Policy

	ctx context.Context
	ci  *CI
	// branch is the one whose merge base is the base, if no base was named.
	branch string
	// checkedOut is the commit that uncommitted work is verified on top of.
	checkedOut         string
	plans              parallel.Memo[string, *Plan]
	projectNeeds       parallel.Memo[string, toolchain.Need] // by folder, for all the jobs that work there
	jobs, reviewedJobs func() replay.Plan
	reviewed           func() (Commit, error)
}

// Open resolves the commits and reads the policy. Even after an error, the subject can make a report and must be closed.
func Open(ctx context.Context, options Options) (*Subject, error) {
	s := &Subject{Options: options, ctx: ctx, ci: CIOf(ctx)}
	s.jobs = sync.OnceValue(func() replay.Plan { return s.readJobs(s.Trusted, *s.ci) })
	s.reviewed, s.reviewedJobs = sync.OnceValues(s.findReviewed), sync.OnceValue(s.readReviewedJobs)
	if len(options.Heads) > maxCandidates {
		return s, usage.Errorf("%d candidates are more than the limit of %d; verify them in batches",
			len(options.Heads), maxCandidates)
	}
	if err := s.resolve(); err != nil {
		return s, fault.Git(err)
	}
	return s, s.LoadPolicy(s.Trusted.Tree)
}

// LoadPolicy reads the policy from files, and applies the overrides.
func (s *Subject) LoadPolicy(files fs.FS) error {
	policy, err := config.Load(files, ecosystem.Vocabulary())
	if err != nil {
		return fault.Git(err)
	}
	s.Policy, err = policy.With(s.Options.Overrides, ecosystem.Vocabulary())
	return err
}

func (s *Subject) resolve() (err error) {
	o := s.Options
	if s.Repo, err = git.Open(s.ctx, cmp.Or(o.Repo, "."), git.Options{Token: o.Token, ServerURL: o.ServerURL}); err != nil {
		return err
	}
	if o.Heads, err = s.headRevisions(); err != nil {
		return err
	}
	for _, revision := range o.Heads {
		head, err := s.Commit(revision)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(s.Heads, func(c Commit) bool { return c.Hash == head.Hash }) {
			s.Heads = append(s.Heads, head)
		}
	}
	if o.Base == "" {
		if o.Base, err = s.defaultBase(); err != nil {
			return err
		}
	}
	if s.Base, err = s.Commit(o.Base); err != nil {
		return err
	}
	if s.Trusted, err = s.Commit(cmp.Or(o.Trusted, o.Target, s.Base.Hash)); err != nil || o.Target == "" {
		return err
	}
	if s.Target, err = s.Commit(o.Target); err == nil {
		s.Base, err = s.onTarget(s.Base)
	}
	return err
}

// defaultBase finds where all the candidates left the target, or else the default branch.
func (s *Subject) defaultBase() (base string, err error) {
	if s.branch = s.Options.Target; s.branch == "" {
		if s.branch, err = s.Repo.DefaultBranch(s.ctx); err != nil {
			return "", err
		}
	}
	base = s.branch
	for _, head := range s.Heads {
		if base, err = s.Repo.MergeBase(s.ctx, base, head.Hash); err != nil {
			return "", err
		}
	}
	s.Options.BaseChoice = cmp.Or(s.Options.BaseChoice, &report.BaseChoice{Why: "the merge base with " + s.branch})
	return base, nil
}

// RequireRepair is a usage error if the base was left to us, and turns out to be the head.
func (s *Subject) RequireRepair() error {
	if s.branch == "" || len(s.Heads) > 1 || s.Base.Unmerged().Hash != s.Heads[0].Hash {
		return nil
	}
	cure := ", or verify uncommitted work with --worktree"
	if s.Options.Worktree {
		cure = ", since nothing is uncommitted"
	}
	return usage.Errorf("the repair is already on the default branch %q, so it is its own merge base; "+
		"name the red commit, as in --base HEAD~1%s", s.branch, cure)
}

// Commit resolves a revision.
func (s *Subject) Commit(revision string) (Commit, error) {
	hash, err := s.Repo.Resolve(s.ctx, revision)
	if err != nil {
		return Commit{}, err
	}
	tree, err := s.Repo.Tree(s.ctx, hash)
	return Commit{Hash: hash, Tree: tree}, err
}

// NewReport starts the report on a head: by default the first, if it is known.
func (s *Subject) NewReport(head string) *report.Report {
	r := report.New()
	r.Base, r.Head, r.Trusted, r.BaseChoice = s.Base.Unmerged().Hash, head, s.Trusted.Hash, s.Options.BaseChoice
	if head == "" && len(s.Heads) > 0 {
		r.Head = s.Heads[0].Hash
	}
	r.UncommittedOn = s.checkedOut
	r.Notes = report.Notes(report.CodePolicyNote, "", s.Policy.Warnings...)
	if r.Base != "" && r.Head != "" {
		r.Replay = s.command(r.Head, s.Options.Jobs)
	}
	return r
}

// Close removes what reading the repository made.
func (s *Subject) Close() error {
	if s.Repo == nil {
		return nil
	}
	return s.Repo.Close()
}
