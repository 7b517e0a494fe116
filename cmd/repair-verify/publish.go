package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newPublishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish REPORT...",
		Short: "Post saved reports from a GitHub workflow",
		Long: `Post saved reports as one comment and one check run, worst verdict first, so
that one job can verify with a read-only token and another can post.

It runs in a GitHub workflow, with the token in GITHUB_TOKEN. Reports are
untrusted input: one that is missing, is about another commit, or could have
been forged by the repair gives the verdict error.`,
		Example: "  repair-verify publish 'reports/*/report.json'\n  repair-verify publish --pull-request 12 --key linux report.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, reports []string) error {
			// Each flag has the name of the Action's input.
			inputs := map[string]string{"mode": "publish", "reports": strings.Join(reports, "\n")}
			cmd.Flags().Visit(func(flag *pflag.Flag) { inputs[flag.Name] = flag.Value.String() })
			return runStep(cmd, inputs)
		},
	}
	flags := cmd.Flags()
	flags.String("repo", "", "the checkout's `folder` (default: the job's workspace)")
	flags.Int("pull-request", 0, "the pull request's `number`, when the event names none")
	flags.String("key", "", "a `name` that gives this job its own comment and check run")
	flags.String("fail-on", "", "the `verdicts` that fail the command, or none (default: all but verified)")
	flags.Bool("comment", true, "post the comment as well as the check run")
	return cmd
}
