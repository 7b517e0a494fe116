# Commits a project, given the functions and steps of one of the other scripts here.
#   main    has 30 modules of 10 tests each, and a workflow with the steps
#   red     adds the module "pages", with a bug and a failing test; fix-N repair it
#   slow    adds to red a test that takes 30 s; slow-N do not repair it
git init -q -b main
start
for n in $(seq 30); do module "$n"; done
mkdir -p .github/workflows
cat >.github/workflows/ci.yml <<YAML
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
$(sed 's/^/      - /' <<<"$setup")
$(sed 's/^/      - run: /' <<<"$steps")
YAML
git add -A && git -c user.name=bench -c user.email=bench@example.test commit -qm main
git checkout -q --detach
pages 'items / size' 0 && commit red
for n in $(seq 0 "$1"); do git checkout -q red && pages '(items + size - 1) / size' "$n" && commit "fix-$n"; done
git checkout -q red && slow && commit slow
for n in $(seq 0 "$1"); do git checkout -q slow && pages 'items / size' "$((n + 100))" && commit "slow-$n"; done
