#!/usr/bin/env bash
# Says where the cache lives, and whether this run may restore and save it.
set -euo pipefail

# Every job on a branch or pull request can write that ref's caches, and a
# restore prefers them. Only the default branch's are out of a repair's reach.
trusted=false
case $GITHUB_EVENT_NAME in
  workflow_run | pull_request_target | issue_comment | push | schedule | workflow_dispatch)
    if [[ $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" && ${INPUT_CACHE,,} != false && ${INPUT_MODE,,} != publish ]]; then
      trusted=true
    fi
    ;;
esac

name=$(printf %s "${INPUT_KEY:-$INPUT_CHECK}" | sha256sum)
cat >>"$GITHUB_OUTPUT" <<END
trusted=$trusted
dir=${INPUT_CACHE_DIR:-$RUNNER_TEMP/repair-verify-cache}
prefix=repair-verify-$(uname -m)-${name:0:12}-
ref=$REPAIR_VERIFY_REF
repository=$REPAIR_VERIFY_REPOSITORY
END
