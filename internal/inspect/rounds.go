package inspect

import (
	"regexp"
	"slices"

	"github.com/repair-verify/repair-verify/gitwork"
	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/idiom"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/subject"
)

// WaryRounds is the default number of reruns when a failure looks as if it could be chance.
const WaryRounds = 5

const maxReadTests = 1000

var (
	chance      = regexp.MustCompile(`(?i)` + ecosystem.Pattern(idiom.Chance))
	commentLine = regexp.MustCompile(`^\s*($|//|#|/\*|\*)`)
)

// Rounds says how often the failing tests are rerun. Unless someone chose the number,
// it rises when they or the changed code use chance, threads or the clock, or no code changed.
func Rounds(r *subject.Repair, check config.Check, failing []results.Test) int {
	usual := r.Subject.Policy.Repeat
	if usual > 1 || r.Subject.Options.Overrides.Repeat > 0 || len(failing) == 0 {
		return usual
	}
	index := subject.Rules(check).Index(r.Base.Tree)
	for _, test := range failing[:min(len(failing), maxReadTests)] {
		if definition, _ := index.Body(test); chance.MatchString(definition.Source) {
			return WaryRounds
		}
	}
	inert := len(r.Measured()) == len(r.Changed)
	for _, name := range slices.DeleteFunc(r.Measured(), subject.IsProse) {
		if before, _ := subject.Text(r.Base.Tree, name); chance.Match(before) && !subject.Rules(check).Is(name) {
			return WaryRounds
		}
		hunks, small := r.Hunks(name)
		inert = inert && small && !slices.ContainsFunc(hunks, func(hunk gitwork.Hunk) bool {
			return slices.ContainsFunc(slices.Concat(hunk.Old, hunk.New),
				func(line string) bool { return !commentLine.MatchString(line) })
		})
	}
	if inert {
		return WaryRounds
	}
	return usual
}
