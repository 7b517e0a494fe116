package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/scaffold"
	"github.com/repair-verify/repair-verify/internal/support/usage"
)

type initOptions struct {
	repo          string
	force, dryRun bool
}

func newInitCommand() *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the recommended workflow",
		Long: `Write .github/workflows/repair-verify.yml, which verifies a pull request after its CI has run.
It needs no policy: the checks are your CI's jobs.`,
		Example: `  repair-verify init
  repair-verify init --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	cmd.Flags().StringVar(&options.repo, "repo", ".", "a `folder` of the repository")
	cmd.Flags().BoolVar(&options.force, "force", false, "replace the workflow if it exists")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "print the workflow and write nothing")
	return cmd
}

func (o initOptions) run(ctx context.Context, out io.Writer) error {
	repo, err := git.Open(ctx, o.repo, git.Options{})
	if err != nil {
		return err
	}
	defer repo.Close()
	root, err := os.OpenRoot(repo.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	branch, _ := repo.DefaultBranch(ctx) // a new repository has none yet
	if _, name, onRemote := strings.Cut(branch, "/"); onRemote {
		branch = name
	}
	file, notes, err := scaffold.Propose(root.FS(), cmp.Or(branch, "main"))
	switch {
	case err != nil:
		return err
	case o.dryRun:
		fmt.Fprintf(out, "--- # %s\n%s\n# %s\n", file.Path, file.Text, strings.Join(notes, "\n# "))
	case file.State == scaffold.Same:
		fmt.Fprintf(out, "%s is up to date\n", file.Path)
	case file.State == scaffold.Different && !o.force:
		return usage.Errorf("%q exists and differs; see the proposal with --dry-run, or replace it with --force", file.Path)
	default:
		if err := file.Write(root); err != nil {
			return err
		}
		fmt.Fprintf(out, "Wrote %s\n- %s\n", file.Path, strings.Join(notes, "\n- "))
		fmt.Fprintln(out, "\nNext, run `repair-verify doctor`, then commit. The workflow starts to work once it is on the default branch.")
	}
	return nil
}
