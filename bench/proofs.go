package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
)

// pair is a red commit and its repair.
type pair struct {
	*bench
	title, repo, base, head string
	// flags go to every verification.
	flags []string
	// plain is the job as a script. It defaults to the steps that we replay.
	plain string
	// attempt gives the repair for a round. Each is new to a generated project's compiler.
	attempt func(round int) string
	want    report.Verdict
	times   times
	// profiles say where the time of each case went, in its last round.
	profiles map[string]string
}

func (b *bench) newPair(title, repo, base, head string) *pair {
	return &pair{bench: b, title: title, repo: repo, base: base, head: head, want: report.Verified,
		times: times{}, profiles: map[string]string{}, attempt: func(int) string { return head }}
}

// proofs times a cold and a warm proof beside the plain job, and leaves our cache warm.
func (p *pair) proofs() error {
	var peak int64
	for round := 1; round <= p.rounds; round++ {
		cold, coldErr := p.cold()
		if coldErr != nil {
			return coldErr
		}
		warm, err := p.warm(p.attempt(round))
		if err != nil {
			return err
		}
		peak = max(peak, cold.peak, warm.peak)
	}
	m := p.times.median
	// A hosted runner starts as cold for one commit as for the other.
	ratio(p.title+", cold", m("cold"), "the plain job, twice,", 2*m("plain"), 0.75, p.profiles["cold"])
	allowed := m("bare")*11/10 + m("reruns") + m("experiments")
	row(p.title+", warm", seconds(m("warm")), fmt.Sprintf("the bare job %s, reruns %s, experiments %s",
		seconds(m("bare")), seconds(m("reruns")), seconds(m("experiments"))), seconds(allowed), m("warm") <= allowed, p.profiles["warm"])
	row(p.title+", memory", mebibytes(peak), "", mebibytes(memoryLimit), peak < memoryLimit, "")
	return nil
}

// prove verifies a repair, and records its time. The image is left out, as the plain job is given its toolchain.
func (p *pair) prove(name, head string) (verification, error) {
	v, err := p.verify(p.repo, p.want, append(p.flags, "--base", p.base, "--head", head)...)
	if err == nil {
		p.times.add(name, v.took-v.spent("image"))
		p.profiles[name] = v.profile()
	}
	return v, err
}

// cold starts both sides with no cache.
func (p *pair) cold() (verification, error) {
	if err := errors.Join(p.dropCache(), remove(p.plainCaches())); err != nil {
		return verification{}, err
	}
	v, err := p.prove("cold", p.head)
	if err != nil {
		return v, err
	}
	var steps []string
	for _, check := range v.Checks {
		steps = append(steps, check.Command)
	}
	p.plain = cmp.Or(p.plain, strings.Join(steps, "\n"))
	return v, p.runPlainly("plain", p.head)
}

func (p *pair) warm(head string) (verification, error) {
	v, err := p.prove("warm", head)
	if err != nil {
		return v, err
	}
	p.times.add("reruns", v.reruns())
	p.times.add("experiments", v.spent("experiments"))
	return v, p.runPlainly("bare", head)
}

func (p *pair) plainCaches() string { return filepath.Join(p.scratch, "plain") }

// runPlainly times the job on this machine, as a hosted runner would run it: in a new checkout, and in no container.
// Go is told to run the tests, and not to print the results that it remembers.
func (p *pair) runPlainly(name, commit string) error {
	const runner = `unset CGO_ENABLED
export CI=true GOCACHE=$1/go GOMODCACHE=$1/mod GOFLAGS=-count=1 npm_config_cache=$1/npm PIP_CACHE_DIR=$1/pip
export XDG_CACHE_HOME=$1/cache XDG_DATA_HOME=$1/data CARGO_HOME=$1/cargo CARGO_TARGET_DIR=$1/target
export MAVEN_OPTS=-Dmaven.repo.local=$1/maven PATH=$2.venv/bin:$PATH
`
	checkout := filepath.Join(p.scratch, "checkout")
	_, err := shell(p.scratch, `git clone -q --shared --no-checkout "$1" "$2"
git -C "$2" checkout -q --detach "$(git -C "$1" rev-parse "$3")"; python3 -m venv "$2.venv"`, p.repo, checkout, commit)
	if err == nil {
		err = p.times.take(name, func() error {
			_, err := shell(checkout, runner+p.plain, p.plainCaches(), checkout)
			return err
		})
	}
	return errors.Join(err, remove(checkout), remove(checkout+".venv"))
}
