# One machine for each check that .github/repair-verify.yml names, and one verdict.
name: Verify repairs

on:
  workflow_run:
    workflows: [CI]
    types: [completed]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  verify-repair:
    if: github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/repair-verify')
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        check: [test, lint]
    permissions:
      actions: read
      checks: read
      contents: read
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: verify
        uses: repair-verify/repair-verify/cached@main
        with:
          check: ${{ matrix.check }}
          post: false
          fail-on: none
      - if: ${{ !cancelled() && steps.verify.outputs.report != '' }}
        uses: actions/upload-artifact@v6
        with:
          name: repair-verify-${{ matrix.check }}
          path: ${{ steps.verify.outputs.output-dir }}
          overwrite: true

  publish-verdict:
    needs: verify-repair
    # It also runs after a failure: a missing report is the verdict error.
    if: ${{ !cancelled() && needs.verify-repair.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: repair-verify*
          path: ${{ runner.temp }}/reports
      - uses: repair-verify/repair-verify@main
        with:
          mode: publish
          reports: ${{ runner.temp }}/reports
          fail-on: error
