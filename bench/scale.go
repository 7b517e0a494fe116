package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
)

// gate times the rejection of a workflow edit in a repository of 100,000 files.
func (b *bench) gate() error {
	repo := filepath.Join(b.scratch, "large")
	_, err := shell(b.scratch, `git init -q large; cd large
awk 'function commit(name) { printf "commit refs/heads/%s\ncommitter bench <bench@example.test> 0 +0000\ndata 0\n", name }
function file(path, text) { printf "M 644 inline %s\ndata %d\n%s\n", path, length(text), text }
BEGIN {
  commit("red"); for (i = 0; i < 100000; i++) file("src/d" i % 1000 "/f" i ".js", "// " i); file(".github/workflows/ci.yml", "on: push")
  commit("edit"); print "from refs/heads/red"; file(".github/workflows/ci.yml", "on: pull_request"); file("src/d1/f1.js", "// fixed")
}' | git fast-import --quiet`)
	t := times{}
	for range 4 * b.rounds {
		diff := exec.Command("git", "-C", repo, "diff-tree", "-r", "red", "edit")
		err = errors.Join(err, t.take("git", diff.Run), t.take("ours", func() error {
			_, err := b.verify(repo, report.Rejected, "--head", "edit")
			return err
		}))
	}
	if err != nil {
		return err
	}
	milliseconds := func(d time.Duration) string { return fmt.Sprint(d.Milliseconds(), " ms") }
	budget := 2*t.median("git") + 100*time.Millisecond
	row("Rejecting a workflow edit, 100,000 files", milliseconds(t.median("ours")),
		"`git diff-tree -r` "+milliseconds(t.median("git")), milliseconds(budget), t.median("ours") <= budget, "")
	return nil
}

// memory measures our peak resident size over a whole proof, cold and warm.
func (b *bench) memory() error {
	const project = `cd "$(mktemp -d -p .)"; git init -q
printf 'module example.test/pages\n\ngo 1.22\n' >go.mod
printf 'package pages\n\nfunc Pages(items, size int) int { return items / size }\n' >pages.go
printf 'package pages\nimport ("fmt"; "testing")
func TestRounds(t *testing.T) { if Pages(21, 10) != 3 { t.Error("wrong count") } }
func TestMany(t *testing.T) { for i := range %s { t.Run(fmt.Sprint("case ", i), func(*testing.T) {}) } }\n' "$1" >pages_test.go
commit red; sed -i 's|items / size|(items + size - 1) / size|' pages.go; commit fix; pwd`
	// go test holds a package's output in its own memory, so the flood comes from the command.
	for _, c := range []struct{ name, subtests, test string }{
		{"1 GiB of test output", "1", `yes "$(seq -s ' ' 40)" | head -c 1073741824; go test ./...`},
		{"200,000 tests", "200000", "go test ./..."},
	} {
		repo, err := shell(b.scratch, project, c.subtests)
		if err != nil {
			return err
		}
		var peaks [2]int64
		for i := range peaks {
			v, err := b.verify(repo, report.Verified, "--head", "fix", "--test", c.test)
			if err != nil {
				return err
			}
			peaks[i] = v.peak
		}
		row("Our memory, "+c.name, mebibytes(peaks[0])+" cold, "+mebibytes(peaks[1])+" warm", "", mebibytes(memoryLimit),
			slices.Max(peaks[:]) < memoryLimit, "")
	}
	return nil
}

// growth verifies a small project, and one with ten times its jobs, its matrix entries or its hunks.
func (b *bench) growth() error {
	const project = `cd "$(mktemp -d -p .)"; git init -q -b main; mkdir -p .github/workflows
{ echo 'on: pull_request'; echo 'jobs:'; for job in $(seq "$1"); do echo "  test$job:
    runs-on: ubuntu-latest
    strategy: {matrix: {part: [$(seq -s , "$2")]}}
    steps: [{uses: actions/checkout@v4}, {run: 'node --test # $job \${{ matrix.part }}'}]"; done; } >.github/workflows/ci.yml
for n in $(seq "$3"); do printf 'exports.add%s = (a, b) => a - b;\n\n\n\n' "$n"; done >sums.js
{ echo "const test = require('node:test'), assert = require('node:assert'), sums = require('./sums');"
  for n in $(seq "$3"); do echo "test('adds $n', () => assert.strictEqual(sums.add$n($n, 3), $((n + 3))));"; done; } >sums.test.js
commit red; git checkout -q --detach; sed -i 's/a - b/a + b/' sums.js; commit fix; pwd`
	measure := func(sizes ...string) (verification, error) {
		repo, err := shell(b.scratch, project, sizes...)
		if err = errors.Join(err, b.dropCache()); err != nil {
			return verification{}, err
		}
		v, err := b.verify(repo, report.Verified, "--head", "fix")
		if err == nil {
			v.took -= v.spent("image")
		}
		return v, err
	}
	small, err := measure("1", "1", "3")
	if err != nil {
		return err
	}
	for _, c := range [][]string{{"jobs", "10", "1", "3"}, {"matrix entries", "1", "10", "3"}, {"hunks", "1", "1", "30"}} {
		large, err := measure(c[1:]...)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("Ten times the %s (%s)", c[0], report.Count(len(large.Checks), "check"))
		ratio(name, large.took, "the small project", small.took, 10, "")
		row(name+", memory", mebibytes(large.peak), mebibytes(small.peak), "10x", large.peak <= 10*small.peak, "")
	}
	return nil
}
