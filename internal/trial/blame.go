package trial

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/install"
)

// control is what the warm-up showed of the job on reviewed code.
type control struct {
	Steps []judge.StepRun
	// Tests are those that failed, each with whether it wanted a network.
	Tests map[string]bool
}

// control takes the warm-up for a control run. What fails there too may be ours.
func (env *Environment) control(warm *install.Installed, base subject.Commit) error {
	var seen control
	job := env.check.job
	if err := json.Unmarshal(warm.Record, &seen); err != nil || job == nil {
		return err
	}
	env.isControl = job.Reviewed.Hash != base.Unmerged().Hash
	for _, name := range slices.Sorted(maps.Keys(seen.Tests)) {
		// In an excuse, a star would stand for other tests too.
		if (job.PassedReviewed || env.isControl && seen.Tests[name]) && !strings.Contains(name, "*") {
			env.Excused = append(env.Excused, name)
		} else if env.isControl {
			env.suspectTests = append(env.suspectTests, name)
		}
	}
	env.Reviewed = seen.Steps
	env.failed = slices.DeleteFunc(slices.Clone(seen.Steps), func(step judge.StepRun) bool { return !step.Failed })
	switch {
	case len(env.check.Excuse) > 0:
		// With a runner that we do not follow, the excused tests fail their step there too.
		env.isControl = false
	case !job.PassedReviewed:
	case job.Failure != nil && slices.ContainsFunc(env.failed,
		func(step judge.StepRun) bool { return step.Name == job.Failure.Step }):
		return fault.Mark(report.CodeDiffersFromCI, fmt.Errorf(
			"the step %s of %s, which was red in CI, fails here even on commit %.7s, where CI passed it; read warm-up.log",
			report.Names([]string{job.Failure.Step}), job.Name, job.Reviewed.Hash))
	case job.Failure == nil || job.Failure.Step != "":
		env.unchecked = env.failed
		for _, step := range env.failed {
			env.note(report.CodeJobLeftOut, fmt.Sprintf("the step %s of %s: it fails here on commit %.7s, where CI passed it",
				report.Names([]string{step.Name}), job.Name, job.Reviewed.Hash))
		}
	}
	return nil
}

// suspectedTests gives a gap if each test that fails a run fails on the reviewed commit too.
func (env *Environment) suspectedTests(run *judge.Run) []judge.Gap {
	failing := slices.DeleteFunc(results.Names(judge.Failures(run.Results)),
		func(name string) bool { return slices.Contains(env.Excused, name) })
	if len(failing) == 0 || slices.ContainsFunc(failing,
		func(name string) bool { return !slices.Contains(env.suspectTests, name) }) {
		return nil
	}
	return []judge.Gap{{What: "what " + report.Names(failing) + " may need, since the reviewed commit fails in the same way here",
		Cure: "read warm-up.log, and list under `excuse` the tests that cannot pass here", Silent: true}}
}

// blame notes which step failed a run, and what of ours may explain that.
func (f *stepFailure) blame(run *judge.Run, env *Environment) {
	if run.JobStep = f.Name; !run.Masked {
		run.Output = excerpt(f.output)
	}
	if f.gap != nil {
		run.Gaps = append(run.Gaps, *f.gap)
	}
	if hasStep(env.failed, f.Command) && (env.isControl || f.Installs || f.ReadsSecret) {
		run.Gaps = append(run.Gaps, judge.Gap{What: "what the step " + report.Names([]string{f.Name}) + " needs, " +
			"which fails on the reviewed commit too", Cure: "read warm-up.log", Silent: true})
	}
	blameDownloads(run, f.missed)
	if len(judge.Failures(run.Results)) == 0 && hasStep(env.failed, f.Command) {
		blameVersions(run, env.unmet)
	}
}

// blameVersions notes the toolchains that a failure asks for by the version which the image lacks.
func blameVersions(run *judge.Run, unmet []toolchain.Need) {
	for _, need := range unmet {
		name := need.Toolchain.Name
		asked := regexp.MustCompile(`(?i)` + regexp.QuoteMeta(name) + `\W{0,5}v?` + regexp.QuoteMeta(strings.ToValidUTF8(need.Version, "")) + `\b`)
		if words := asked.FindString(run.Output); words != "" {
			run.Gaps = append(run.Gaps, judge.Gap{What: name + " " + need.Version, Names: []string{words}, Silent: true,
				Cure: "install it on this machine, or use the image auto"})
		}
	}
}

// blameDownloads notes what a failed run asked the mirror for in vain.
func blameDownloads(run *judge.Run, all []string) {
	// Tests that want a network have a cure of their own. A runner that broke outside any suite may have been fetching.
	if slices.ContainsFunc(run.Results.Broken, func(p results.Problem) bool { return p.Suite != "" }) ||
		slices.ContainsFunc(run.Results.Tests, func(t results.Test) bool { return t.Status == results.Failed }) {
		return
	}
	for _, missed := range all {
		gap := judge.Gap{What: "the host " + missed, Names: []string{missed},
			Policy: "allow-hosts: [" + strconv.Quote(missed) + "]",
			Cure:   "list it under `allow-hosts`, for the warm-up to reach"}
		if address, err := url.Parse(missed); err == nil && address.Host != "" {
			file := strings.TrimSuffix(address.Path, "/info/refs") // git's errors name only the repository
			// Some tools give only the mirror's status, and their own name for the package.
			gap = judge.Gap{What: "the download " + file,
				Names: []string{path.Base(file), file, "403 Forbidden", "403: Forbidden", "403 (Forbidden", "Forbidden (403"},
				Cure:  "declare it in a manifest, or name with --trusted a reviewed commit whose job fetches it"}
		}
		run.Gaps = append(run.Gaps, gap)
	}
}
