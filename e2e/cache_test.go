package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

func TestTheRedRunIsRememberedAndTheRepairNever(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles)
	p.ownCache()
	p.repair(fixNode)
	if r := p.verify().expect(report.CodeRepaired); r.run(report.RunRed).Cached {
		t.Error("an empty cache remembered a run")
	}
	r := p.verify().expect(report.CodeRepaired).says("the cache saved", "begun beside the repair run")
	if !r.run(report.RunRed).Cached || r.run(report.RunRepair).Cached || r.run(report.RunConfirmation).Cached {
		t.Errorf("got %+v", r.Checks[0].Runs)
	}
	if p.verify("--env", "A=1").run(report.RunRed).Cached {
		t.Error("a run under other settings was remembered")
	}

	err := filepath.WalkDir(p.cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, _ := entry.Info()
		return os.Truncate(path, info.Size()/2)
	})
	if err != nil {
		t.Fatal(err)
	}
	if p.verify().expect(report.CodeRepaired).run(report.RunRed).Cached {
		t.Error("a damaged record was believed")
	}

	for _, step := range [][2]string{{"status", "1 snapshot"}, {"clean", "removed 1 snapshot"}, {"status", "0 snapshots and 0 records; 0 volumes"}} {
		text, _ := output(t, exec.Command(binary, "cache", step[0], "--cache-dir", p.cache))
		contains(t, text, step[1])
	}
}

func TestWhatARepairWritesReachesNoOtherRun(t *testing.T) {
	t.Parallel()
	// Every run fails if it finds a mark, and one repair leaves them wherever it can write.
	const places = `"$HOME" "$(go env GOCACHE)" "$(go env GOMODCACHE)" /tmp "$PWD"`
	p := newProject(t, goFiles, map[string]string{"mark.sh": "true\n"},
		policy(`setup: 'for d in `+places+`; do test ! -e "$d/mark" || exit 1; done; sh mark.sh'`))
	marks := `echo 'set -e; for d in ` + places + `; do mkdir -p "$d"; touch "$d/mark"; done' > mark.sh; `
	first, second := p.repair(marks+fixGo), p.repair(fixGo)
	r := p.verify("--head", first, "--head", second).expect(report.CodeRepaired)
	if other, err := report.Read(strings.Replace(r.path, ".json", "."+first[:12]+".json", 1)); err != nil || other.Verdict != report.Verified {
		t.Fatalf("the marking repair met its own marks: %+v, %v", other, err)
	}
	// Other settings make the red commit run again, after the marks were made.
	later := p.verify("--head", second, "--timeout", "9m").expect(report.CodeRepaired)
	if red := later.run(report.RunRed); red.Cached || red.Failed != 1 {
		t.Errorf("the later red run is %+v", red)
	}
}

func TestCandidatesShareOneRedRunAndAreRanked(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles)
	p.ownCache()
	wrong, large, small := p.repair("echo >> src/pages.js"), p.repair(fixNode+"; seq 9 > notes.txt"), p.repair(fixNode)
	r := p.verify("--head", wrong, "--head", large, "--head", small).expect(report.CodeRepaired)
	r.says("1. "+small[:7]+"  verified", "2. "+large[:7]+"  verified", "3. "+wrong[:7]+"  failed")
	if runs := strings.Count(r.text, "] red ..."); runs != 1 || r.Head != small {
		t.Errorf("%d red runs, and the report is of %s:\n%s", runs, r.Head, r.text)
	}
}
