package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
)

const memoryLimit = 150 << 20

func row(name, ours, other, target string, met bool, stages string) {
	answer := map[bool]string{true: "yes", false: "**no**"}[met]
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", name, ours, other, target, answer, stages)
}

func ratio(name string, ours time.Duration, what string, other time.Duration, most float64, stages string) {
	got := ours.Seconds() / other.Seconds()
	row(name, seconds(ours), fmt.Sprintf("%s %s: %.2fx", what, seconds(other), got), fmt.Sprint(most, "x"), got <= most, stages)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func mebibytes(bytes int64) string { return fmt.Sprint(bytes>>20, " MiB") }

// times collects the durations of each case.
type times map[string][]time.Duration

func (t times) add(name string, d time.Duration) { t[name] = append(t[name], d) }

func (t times) median(name string) time.Duration {
	sorted := slices.Sorted(slices.Values(t[name]))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (t times) take(name string, work func() error) error {
	began := time.Now()
	err := work()
	t.add(name, time.Since(began))
	return err
}

// shell runs a script, in which `commit` commits the work tree and tags it, and returns its trimmed output.
func shell(dir, script string, args ...string) (string, error) {
	const commit = `commit() { git add -A; git -c user.name=bench -c user.email=bench@example.test commit -qm "$1"; git tag "$1"; }` + "\n"
	cmd := exec.Command("bash", append([]string{"-ec", commit + script, "bench"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// remove deletes a folder, though Go's module cache in it is read-only.
func remove(folder string) error {
	_, err := shell(".", `[ ! -e "$1" ] || { chmod -R u+w "$1"; rm -rf "$1"; }`, folder)
	return err
}

// verification is one run of the command. Peak is its resident size in bytes.
type verification struct {
	*report.Report
	took time.Duration
	peak int64
}

// verify runs the command, from the tag "red" unless the arguments say otherwise, and wants a verdict.
func (b *bench) verify(repo string, want report.Verdict, args ...string) (v verification, err error) {
	path := filepath.Join(b.scratch, "report.json")
	common := []string{"run", "--repo", repo, "--base", "red", "--image", "local", "--cache-dir", b.cache(), "--json", path}
	cmd := exec.Command(b.binary, append(common, args...)...)
	began := time.Now()
	out, _ := cmd.CombinedOutput() // the exit status is judged next
	if v.took = time.Since(began); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != want.ExitCode() {
		return v, fmt.Errorf("want the verdict %s, got %v:\n%s", want, cmd.ProcessState, out)
	}
	v.peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	v.Report, err = report.Read(path)
	return v, err
}

// spent adds up the stages of a name, over all checks.
func (v verification) spent(name string) (total time.Duration) {
	for _, stage := range v.Stages {
		if strings.HasSuffix(stage.Name, name) {
			total += time.Duration(stage.Seconds * float64(time.Second))
		}
	}
	return total
}

// reruns adds up the runs of the fixed tests. One that began early takes longer than its stage.
func (v verification) reruns() (total time.Duration) {
	for _, check := range v.Checks {
		for _, run := range check.Runs {
			if !run.Cached && (run.Name == report.RunConfirmation || run.Name == report.RunRedRerun) {
				total += time.Duration(run.Seconds * float64(time.Second))
			}
		}
	}
	return total
}

// profile lists the stages that took any time. Some overlap.
func (v verification) profile() string {
	var stages []string
	for _, stage := range v.Stages {
		if stage.Seconds >= 0.5 {
			stages = append(stages, fmt.Sprintf("%s %.1f", stage.Name, stage.Seconds))
		}
	}
	return strings.Join(stages, ", ")
}

func (b *bench) cache() string { return filepath.Join(b.scratch, "cache") }

func (b *bench) dropCache() error {
	_, err := shell(".", `"$1" cache clean --cache-dir "$2"`, b.binary, b.cache())
	return err
}
