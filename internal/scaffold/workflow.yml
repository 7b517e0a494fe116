name: repair-verify

# Both triggers run this file as it is on the default branch, so a repair cannot edit it.
on:
  workflow_run:
    workflows: [CI]
    types: [completed]
  issue_comment:
    types: [created]

permissions:
  contents: read
  actions: read
  checks: write
  pull-requests: write

jobs:
  verify:
    if: >-
      github.event_name == 'workflow_run' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/repair-verify'))
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: repair-verify/repair-verify@v1
