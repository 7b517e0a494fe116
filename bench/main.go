// Command bench times repair-verify beside the plain CI job, and prints medians. Run it with `make bench`.
// Of our packages it imports only report.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
)

// bench holds the command under test and a scratch folder.
type bench struct {
	binary, scratch string
	rounds          int
}

var (
	rounds = flag.Int("rounds", 1, "how many times each case is timed")
	only   = flag.String("only", "", "a comma-separated choice of "+strings.Join(ecosystems, ", ")+", gate, memory and growth")
	repo   = flag.String("repo", "", "time this repository instead; flags after -- go to `repair-verify run`")
	base   = flag.String("base", "", "its red commit")
	head   = flag.String("head", "", "its repair")
	want   = flag.String("verdict", string(report.Verified), "the verdict that the repair should get")
	plain  = flag.String("plain", "", "its job as a script, which runs on this machine with no sandbox (default: the job's steps)")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	if (*repo == "") != (*base == "") || (*repo == "") != (*head == "") {
		return errors.New("give -repo, -base and -head together")
	}
	parts := slices.Concat(ecosystems, []string{"gate", "memory", "growth"})
	if *only != "" {
		chosen := strings.Split(*only, ",")
		if slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(parts, name) }) {
			return fmt.Errorf("-only takes %s", strings.Join(parts, ", "))
		}
		parts = chosen
	}
	scratch, err := os.MkdirTemp("", "repair-verify-bench-")
	if err != nil {
		return err
	}
	b := &bench{filepath.Join(scratch, "repair-verify"), scratch, max(*rounds, 1)}
	defer func() { _, _ = b.dropCache(), remove(scratch) }()
	if _, err := shell(".", `CGO_ENABLED=0 go build -o "$1" ./cmd/repair-verify`, b.binary); err != nil {
		return err
	}
	fmt.Println("| Case | Ours | Compared with | Target | Met | Stages |\n| --- | --- | --- | --- | --- | --- |")
	if *repo != "" {
		return b.given()
	}
	for _, name := range parts {
		measure, known := map[string]func() error{"gate": b.gate, "memory": b.memory, "growth": b.growth}[name]
		if !known {
			measure = func() error { return b.generated(name) }
		}
		err = errors.Join(err, measure())
	}
	return err
}

// given times the repository that the flags name.
func (b *bench) given() error {
	path, err := filepath.Abs(*repo)
	if err != nil {
		return err
	}
	p := b.newPair(filepath.Base(path), path, *base, *head)
	p.flags, p.plain, p.want = flag.Args(), *plain, report.Verdict(*want)
	return p.proofs()
}
