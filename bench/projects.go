package main

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/repair-verify/repair-verify/internal/report"
)

//go:embed projects
var scripts embed.FS

// ecosystems name the scripts that generate a project each.
var ecosystems = []string{"go", "javascript", "python", "rust", "java"}

// generated makes an ecosystem's repository, as projects/history.sh describes it, and times it.
func (b *bench) generated(ecosystem string) error {
	own, err := scripts.ReadFile("projects/" + ecosystem + ".sh")
	if err != nil {
		return err
	}
	history, _ := scripts.ReadFile("projects/history.sh") // embedded, so it can be read
	p := b.newPair(ecosystem, filepath.Join(b.scratch, ecosystem), "red", "fix-0")
	p.attempt = func(round int) string { return fmt.Sprint("fix-", round) }
	if err := os.Mkdir(p.repo, 0o755); err != nil {
		return err
	}
	if _, err := shell(p.repo, string(own)+string(history), fmt.Sprint(b.rounds)); err != nil {
		return err
	} else if err := p.proofs(); err != nil {
		return err
	}
	return p.unrepaired()
}

// unrepaired times a repair that mends nothing, in the least suite that counts as slow.
func (p *pair) unrepaired() error {
	p.base, p.want = "slow", report.Failed
	for round := range p.rounds + 1 {
		name := "failing"
		if round == 0 {
			name = "with the base's run still to make"
		}
		if _, err := p.prove(name, fmt.Sprint("slow-", round)); err != nil {
			return err
		}
	}
	p.plain = "{\n" + p.plain + "\n} || true" // it is meant to fail
	if err := p.runPlainly("bare failing", "slow-1"); err != nil {
		return err
	}
	ratio(p.title+", warm, still failing", p.times.median("failing"), "the bare job", p.times.median("bare failing"), 0.2,
		p.profiles["failing"])
	return nil
}
