# This runs from the default branch, so a repair cannot edit it. It serves forks too.
name: Verify repairs

on:
  workflow_run:
    workflows: [CI]
    types: [completed]
  issue_comment:
    types: [created]

permissions:
  actions: read
  checks: write
  contents: read
  pull-requests: write
  statuses: read

jobs:
  verify-repair:
    if: github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/repair-verify')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: repair-verify/repair-verify/cached@main
        with:
          # The check run carries the verdict. This job is listed under the default branch.
          fail-on: error
