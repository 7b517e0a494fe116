package replay

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Defaults narrows a plan to the legs that run when nobody names one. Of legs
// that differ only in a toolchain's version or in their runner, that is the
// newest stable one, and any other that has a check of its own.
func (p Plan) Defaults() Plan {
	why := make([]string, len(p.Jobs))
	siblings := map[[2]string][]int{}
	for i, job := range p.Jobs {
		if job.Optional {
			why[i] = "it may fail (continue-on-error)"
			continue
		}
		key := [2]string{job.Workflow, job.ID}
		siblings[key] = append(siblings[key], i)
	}
	for _, legs := range siblings {
		slices.SortStableFunc(legs, func(a, b int) int { return slices.Compare(p.Jobs[b].rank(), p.Jobs[a].rank()) })
		jobs := make([]Job, len(legs))
		for n, i := range legs {
			jobs[n] = p.Jobs[i]
		}
		for n, reason := range passedOver(jobs) {
			why[legs[n]] = reason
		}
	}
	picked := Plan{LeftOut: slices.Clone(p.LeftOut)}
	for i, job := range p.Jobs {
		if why[i] == "" {
			picked.Jobs = append(picked.Jobs, job)
		} else {
			picked.LeftOut = append(picked.LeftOut, LeftOut{job.Label, why[i]})
		}
	}
	return picked
}

// passedOver gives a reason for each leg that need not run. The best legs come first.
func passedOver(legs []Job) []string {
	why := make([]string, len(legs))
	first, covered := map[string]string{}, map[string][]string{}
	incidental := incidentalKeys(legs)
	mask := masker(legs, incidental)
	for i, job := range legs {
		rest := job.choices()
		maps.DeleteFunc(rest, func(key string, _ any) bool { return incidental[key] })
		kind := fmt.Sprint(rest) // prints in the order of the keys
		all := union(covered[kind], strings.Split(mask(strings.Join(job.recipe.commands, "\n")), "\n"))
		switch chosen, seen := first[kind]; {
		case seen && (len(all) == len(covered[kind]) || !job.stable()):
			why[i] = fmt.Sprintf("it differs from %q only in its toolchain's version or its runner", chosen)
		case legs[0].stable() && !job.stable():
			why[i] = "its toolchain is not a stable release, and another leg's is"
		default:
			first[kind], covered[kind] = cmp.Or(chosen, job.Name), all
		}
	}
	return why
}

// masker takes out of a command what only spells a leg's toolchain or runner.
func masker(legs []Job, incidental map[string]bool) func(string) string {
	var spellings []string
	for _, job := range legs {
		for key, value := range job.choices() {
			if incidental[key] {
				spellings = append(spellings, regexp.QuoteMeta(strings.ToValidUTF8(text(value), "")))
			}
		}
	}
	pattern := regexp.MustCompile(strings.Join(append(spellings, `\d+`), "|"))
	pattern.Longest()
	return func(command string) string { return pattern.ReplaceAllString(command, "") }
}

// choices are what tells a leg from its siblings: its matrix values, and its caller's inputs.
func (j Job) choices() object {
	all := object{}
	maps.Copy(all, j.recipe.matrix)
	maps.DeleteFunc(all, func(key string, _ any) bool { return slices.Contains(j.recipe.captions, key) })
	for name, value := range j.recipe.contexts["inputs"].(object) {
		all["inputs."+name] = value
	}
	return all
}

var matrixKey = regexp.MustCompile(`(?i)\bmatrix\b(?:\.([\w-]+))?|\bstrategy\.`)

// captions lists the keys of a job's matrix that its name reads, and nothing else can.
func captions(job node) (keys []string) {
	for _, match := range matrixKey.FindAllStringSubmatch(job.Get("name").Text(), -1) {
		keys = append(keys, match[1])
	}
	for field, value := range job.Pairs() {
		for _, match := range matrixKey.FindAllStringSubmatch(strings.Join(leaves(value), " "), -1) {
			keys = slices.DeleteFunc(keys, func(key string) bool {
				return field != "name" && (match[1] == "" || strings.EqualFold(match[1], key))
			})
		}
	}
	return keys
}

// incidentalKeys finds the keys that only spell a leg's toolchain or its runner.
func incidentalKeys(legs []Job) map[string]bool {
	keys := map[string]bool{}
	for _, job := range legs {
		for key := range job.choices() {
			keys[key] = false
		}
	}
	for key := range keys {
		keys[key] = spells(legs, key, func(j Job) []string { return []string{j.recipe.runner} }) ||
			spells(legs, key, Job.versions)
	}
	return keys
}

// spells reports whether a key's value goes with a fact in every leg, and reads like it, as "py312" does "3.12".
func spells(legs []Job, key string, facts func(Job) []string) bool {
	plain := strings.NewReplacer(".", "", "-", "").Replace
	valueOf := map[string]string{}
	for _, job := range legs {
		given, ok := job.choices()[key]
		if !ok {
			continue
		}
		value, fact := plain(fmt.Sprint(given)), fmt.Sprint(facts(job))
		if other, seen := valueOf[fact]; seen && other != value {
			return false
		}
		valueOf[fact] = value
		if _, nested := given.(object); nested || !slices.ContainsFunc(facts(job), func(f string) bool {
			return f != "" && value != "" && (strings.Contains(plain(f), value) || strings.Contains(value, plain(f)))
		}) {
			return false
		}
	}
	return true
}

func (j Job) versions() (all []string) {
	for _, t := range j.Toolchains {
		all = append(all, t.Version)
	}
	return all
}

func (j Job) stable() bool {
	return !slices.ContainsFunc(j.versions(), func(v string) bool { return !known().Versions.Stable.MatchString(v) })
}

var digits = regexp.MustCompile(`\d+`)

// rank orders legs: stable first, then newest. A part that a version leaves open is its newest.
func (j Job) rank() []float64 {
	rank := []float64{number(j.stable())}
	for _, version := range j.versions() {
		parts := []float64{math.Inf(-1), math.Inf(1), math.Inf(1)}
		if known().Versions.Newest.MatchString(version) {
			parts[0] = math.Inf(1)
		}
		for i, part := range digits.FindAllString(version, len(parts)) {
			parts[i] = number(part)
		}
		rank = append(rank, parts...)
	}
	return rank
}

// Where leaves out, for one reason, the jobs that are not kept.
func (p Plan) Where(why string, keep func(Job) bool) Plan {
	kept := Plan{LeftOut: slices.Clone(p.LeftOut)}
	for _, job := range p.Jobs {
		if keep(job) {
			kept.Jobs = append(kept.Jobs, job)
		} else {
			kept.LeftOut = append(kept.LeftOut, LeftOut{job.Label, why})
		}
	}
	return kept
}

// Has reports whether a leg is among the plan's jobs.
func (p Plan) Has(job Job) bool {
	return slices.ContainsFunc(p.Jobs, func(other Job) bool { return other.recipe == job.recipe })
}

// Labels names the plan's jobs, and what it leaves out.
func (p Plan) Labels() (all []Label) {
	for _, job := range p.Jobs {
		all = append(all, job.Label)
	}
	for _, out := range p.LeftOut {
		all = append(all, out.Label)
	}
	return all
}
