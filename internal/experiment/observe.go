package experiment

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/ansi"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// variant is a copy of a test with other values, and how it ended on each commit.
type variant struct {
	// texts holds the new text of some tokens.
	texts map[int]string
	// part is set if that alone was changed.
	part         string
	base, repair outcome
}

// outcome has no status for a copy that did not run.
type outcome struct {
	status results.Status
	// message is free of what differs between copies, and line counts from the copy's start.
	message string
	line    int
}

func (o outcome) failed() bool { return o.status == results.Failed }
func (o outcome) passed() bool { return o.status == results.Passed }

// value is what a literal says in a variant.
func (s *sample) value(v *variant, i int) string {
	text, changed := v.texts[i]
	if !changed {
		return s.file.Value(i)
	} else if s.file.At(i).Kind == syntax.String {
		return s.file.Language.Unquote(text)
	}
	return text
}

// shown gives the values in which a variant differs from the test.
func (s *sample) shown(v *variant) string {
	var values []string
	for _, i := range s.literals {
		if _, changed := v.texts[i]; changed && len(values) < 3 {
			values = append(values, s.show(i, s.value(v, i)))
		}
	}
	return strings.Join(values, ", ")
}

func (s *sample) show(i int, value string) string {
	if s.file.At(i).Kind == syntax.String {
		return quote(value)
	}
	return value
}

// observe runs the variants on both commits, in one run for each. It gives an unchanged copy, and false if
// that one does not behave like the test.
func (l *lab) observe(s *sample, variants []*variant) (*variant, bool, error) {
	if l.left() < 2*l.took {
		return nil, false, errBudget
	}
	all := append([]*variant{{}}, variants...)
	var reports [2][][]outcome
	// Where the tests lie in the changed file, the copies go into each version of it.
	for side, edits := range [][]git.Edit{revert(l.hunks), nil} {
		source := s.source
		if i := slices.IndexFunc(edits, func(e git.Edit) bool { return e.Path == s.Path }); i >= 0 {
			source, edits = edits[i], slices.Delete(edits, i, i+1)
		}
		unit := s.Unit.Bytes(s.file)
		end := strings.Index(string(source.Data), unit.Of(s.file.Source))
		if end < 0 {
			return nil, false, nil
		} else if string(source.Data) == s.file.Source {
			end = unit.Start
		}
		end += unit.End - unit.Start
		text, tests, lines := string(source.Data[:end]), []results.Test{s.test}, []int{}
		for number, v := range all {
			table, test := s.copy(v, number)
			text += table
			lines, text = append(lines, strings.Count(text, "\n")), text+test
			tests = append(tests, s.named(number))
		}
		ran, _, err := l.try(append(edits, with(source, text+string(source.Data[end:]))), tests)
		if err != nil {
			return nil, false, err
		}
		if side == 0 && l.bitten == nil && find(ran, s.test).Status == results.Passed {
			if err := l.control(); err != nil {
				return nil, false, err
			}
			return l.observe(s, variants)
		}
		for number := range all {
			reports[side] = append(reports[side], s.outcomes(ran, number, lines[number]))
		}
	}
	// A table gives a result for each row, in the same order in every copy.
	base, repair := reports[0], reports[1]
	for row := range min(len(base[0]), len(repair[0])) {
		if !base[0][row].failed() || !repair[0][row].passed() || !s.isOwnRow(base[0], row) {
			continue
		}
		for i, v := range all {
			if len(base[i]) == len(base[0]) && len(repair[i]) == len(repair[0]) {
				v.base, v.repair = base[i][row], repair[i][row]
			}
		}
		return all[0], true, nil
	}
	return nil, false, nil
}

// isOwnRow tells the test's own row from others that failed, by its words.
func (s *sample) isOwnRow(rows []outcome, row int) bool {
	own := slices.IndexFunc(rows, func(o outcome) bool { return o.message == s.clean(s.test.Message) })
	return own < 0 || own == row
}

func (s *sample) indent() string {
	start := s.file.At(s.Unit.Start).Start
	return s.file.Source[start-max(s.file.Column(s.Unit.Start), 0) : start]
}

func (s *sample) title(number int) string { return fmt.Sprintf(s.language.Title, s.word(number)) }

// copy gives the test under another title, after its table under another name.
func (s *sample) copy(v *variant, number int) (table, test string) {
	rewrite := func(tokens testside.Span) string {
		whole := tokens.Bytes(s.file)
		var edits []testside.Replacement
		for i := tokens.Start; i < tokens.End; i++ {
			t, text := s.file.At(i), v.texts[i]
			switch {
			case i == s.UnitTitle.Start:
				edits = append(edits, Replace(t.Start-whole.Start, s.UnitTitle.Bytes(s.file).End-whole.Start, s.title(number)))
				i = s.UnitTitle.End - 1
				continue
			case t.Text == s.tableName && !s.file.Has(i-1, "."):
				text = t.Text + strings.ToUpper(s.word(number))
			}
			if text != "" {
				edits = append(edits, Replace(t.Start-whole.Start, t.End()-whole.Start, text))
			}
		}
		return s.language.Separator + "\n" + s.indent() + testside.Splice(whole.Of(s.file.Source), edits)
	}
	if s.tableName != "" {
		table = rewrite(s.table)
	}
	return table, rewrite(s.Unit)
}

// named gives the test as a runner will know one of its copies.
func (s *sample) named(number int) results.Test {
	test, old, title := s.test, s.file.Value(s.UnitTitle.Start), strings.Trim(s.title(number), `"`)
	test.Name, test.Occurrence = title, 0
	if i := strings.LastIndex(s.test.Name, old); i >= 0 && s.UnitTitle.End == s.UnitTitle.Start+1 {
		test.Name = s.test.Name[:i] + title + s.test.Name[i+len(old):]
	}
	return test
}

func (s *sample) outcomes(ran results.Set, number, line int) (rows []outcome) {
	for _, test := range results.Leaves(ran.Tests) {
		if strings.Contains(test.Name, s.word(number)) {
			o := outcome{status: test.Status, message: s.clean(test.Message)}
			if test.File == s.Path {
				o.line = test.Line - line + 1
			}
			rows = append(rows, o)
		}
	}
	return rows
}

// incidental matches places, addresses, threads and the names of copies.
var incidental = regexp.MustCompile(`(?m)[\w./-]+\.\w+:\d+(:\d+)?:?|0x[0-9a-f]{6,}|^\s+at .*|\S*Rv\d+x\d+x\S*|^thread .*|^note: .*`)

func (s *sample) clean(message string) string {
	return strings.Join(strings.Fields(incidental.ReplaceAllString(ownWords(s.language, message), "")), " ")
}

func ownWords(language *Language, message string) string {
	if message = ansi.Strip(message); language.OwnWords != nil && language.OwnWords.MatchString(message) {
		return strings.Join(language.OwnWords.FindAllString(message, -1), "\n")
	}
	return message
}

func sameAs(test results.Test) func(results.Test) bool {
	return func(t results.Test) bool { return t.Suite == test.Suite && t.Name == test.Name }
}

// find gives a test's result, which is empty if it did not run.
func find(ran results.Set, test results.Test) results.Test {
	if i := slices.IndexFunc(ran.Tests, sameAs(test)); i >= 0 {
		return ran.Tests[i]
	}
	return results.Test{}
}
