# When CI fails on the default branch, an agent commits a fix, which is pushed
# only if it is verified. The agent shares this job's machine and could tamper
# with the step after it, so verify the pull request again with workflow-run.yml.
name: Repair the default branch

on:
  workflow_run:
    workflows: [CI]
    types: [completed]
    branches: [main]

permissions:
  contents: write

jobs:
  repair:
    if: github.event.workflow_run.conclusion == 'failure' && github.event.workflow_run.event == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
          persist-credentials: false
      - name: Let the agent commit a fix
        run: ./scripts/your-agent
      - id: verify
        uses: repair-verify/repair-verify@main
        with:
          base: ${{ github.event.workflow_run.head_sha }}
          head: HEAD
          # GitHub does not have the commit yet.
          post: false
      - name: Show what the next attempt should know
        if: failure() && steps.verify.outputs.feedback != ''
        run: printf '%s\n' "$FEEDBACK"
        env:
          FEEDBACK: ${{ steps.verify.outputs.feedback }}
      - name: Push the verified repair
        run: |
          gh auth setup-git
          git push origin "$REPAIR:refs/heads/repair/$GITHUB_RUN_ID"
        env:
          GH_TOKEN: ${{ github.token }}
          REPAIR: ${{ steps.verify.outputs.head }}
