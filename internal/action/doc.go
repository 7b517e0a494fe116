// Package action runs repair-verify as a step of a GitHub workflow. From the
// event it finds the repair and its red commit, has them verified or collects
// saved reports, and posts the verdict. It may import any package of ours, and
// only the command imports it.
//
// # Nothing to repair
//
// A pull request passes with no container, and its report has gate_only: true, if all of this holds:
//
//   - CI failed on none of its commits (at most 50), even those that a forced push removed.
//     It may still be running only on the head.
//   - CI failed on neither the merge base nor the target branch's tip. The head's jobs passed when
//     that branch last ran them, within 10 commits, and so did its workflows, within 90 days.
//   - No other job of the Action's own workflow failed, and no rerun was cancelled.
//   - Nobody asked for a verdict, by a /repair-verify comment, a dispatch or an input.
//   - The policy has no applies-to, and leaves require-red on.
//   - The verifying job's token reads actions, checks and statuses.
//
// # The red commit
//
// We walk back through at most 50 commits to the latest streak of failed CI, and take its first
// commit. Only a pass of a failing job ends a streak; missing or cancelled CI does not. If the
// streak reaches the merge base and the same job failed there, that is the base. With no CI history
// it is the merge base too, or for a push the previous commit.
//
// The base is never older than the last merge from the target branch. If the head is such a merge
// and leaves the pull request's files alone, its parent's verified stands in for a failure.
//
// # Publishing
//
// A job that publishes needs no access to CI's history. It gives error if a needed report is
// missing, is about another commit, claims more than its reasons allow, or omits a protected path.
// An API call is tried 4 times (twice if it stalls), and a rate limit is waited out for up to 2 minutes.
package action
