package judge

import (
	"strings"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/results"
)

// set reads tests written as "+passed", "-failed" or "~skipped", each perhaps
// with a "suite:" before its name and a "=message" after it.
func set(tests ...string) results.Set {
	s := results.Set{Runners: []string{"go"}}
	seen := map[string]int{}
	for _, spec := range tests {
		test := results.Test{Suite: "a_test", Status: map[byte]results.Status{'+': results.Passed, '-': results.Failed, '~': results.Skipped}[spec[0]]}
		test.Name, test.Message, _ = strings.Cut(spec[1:], "=")
		if suite, name, ok := strings.Cut(test.Name, ":"); ok {
			test.Suite, test.Name = suite, name
		}
		if slash := strings.LastIndex(test.Name, "/"); slash > 0 {
			test.Parent = test.Name[:slash]
		}
		test.Occurrence = seen[test.Suite+test.Name]
		seen[test.Suite+test.Name]++
		s.Tests = append(s.Tests, test)
	}
	return s
}

// run exits as an honest runner would.
func run(tests ...string) *Run {
	r := &Run{Step: StepTest, Results: set(tests...), Took: time.Second}
	for _, test := range r.Results.Tests {
		if test.Status == results.Failed {
			r.Code = 1
		}
	}
	return r
}

func crashed(output string) *Run { return &Run{Step: StepTest, Code: 1, Output: output} }

func rerun(tests ...string) *Rerun { return &Rerun{Rounds: []results.Set{set(tests...)}} }

func confirmed(tests ...string) *Rerun {
	r := rerun(tests...)
	r.Canaries = []Canary{{Suite: "a_test", Status: results.Failed}}
	return r
}

// texts holds the tests' sources by name.
type texts struct {
	before, after                   map[string]string
	reverted, hasTests, skipDepends bool
}

func (s texts) AtMergeBase(t results.Test) Definition { return s.Before(t) }
func (s texts) Before(t results.Test) Definition      { return Definition{Text: s.before[t.Name]} }
func (s texts) After(t results.Test) Definition       { return Definition{Text: s.after[t.Name]} }
func (s texts) Reverted(results.Test) bool            { return s.reverted }
func (s texts) HasTests(string) bool                  { return s.hasTests }
func (s texts) SkipDependsOnRepair(results.Test) bool { return s.skipDepends }

// honest is a complete proof of a fix to the test "ends".
func honest() *Evidence {
	return &Evidence{
		Check:      config.Check{Name: "test", Kind: config.KindTest, Timeout: time.Minute, Memory: 1 << 30, Pids: 512, Disk: 1 << 30},
		RequireRed: true, Source: texts{},
		Red: run("+gaps", "-ends"), Repair: run("+gaps", "+ends"),
		Confirmation: confirmed("+ends"), RedRerun: rerun("-ends"),
	}
}

func (e *Evidence) editTests(repair, original *Run) {
	e.TestSideChanged, e.Repair, e.Original = true, repair, original
}

// redOutsideTests makes the base fail in a step that has no tests.
func (e *Evidence) redOutsideTests(red *Run) {
	again := *red
	e.Red, e.RedRerun, e.Confirmation = red, &Rerun{Whole: &again}, confirmed()
}
