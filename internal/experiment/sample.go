package experiment

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// maxSamples bounds the fixed tests whose inputs are varied.
const maxSamples = 3

// maxTableValues bounds a table in which a test's row is sought.
const maxTableValues = 2000

// sample is a fixed test that can be copied with other values.
type sample struct {
	testside.Definition
	test     results.Test
	language *Language
	source   git.Edit
	file     *syntax.File
	// literals are the tokens that hold its inputs and expectations.
	literals []int
	// table holds the tokens that declare its rows, if those lie outside it, and tableName their name.
	table     testside.Span
	tableName string
	// random is seeded by the test, so that a verdict repeats.
	random *rand.Rand
}

func (l *lab) sampled() []*sample {
	if l.samples != nil {
		return l.samples
	}
	l.samples = []*sample{}
	for _, test := range results.Leaves(l.Fixed) {
		definition, _ := l.index.Body(test)
		s := &sample{Definition: definition, test: test, language: l.language(definition.Path)}
		source, err := read(l.Head, definition.Path)
		if s.language == nil || err != nil || definition.Tokens.End == 0 {
			continue
		}
		seed := fnv.New64a()
		_, _ = seed.Write([]byte(definition.Source))
		s.source, s.file, s.random = source, l.index.Lex(s.Path), rand.New(rand.NewPCG(seed.Sum64(), 0))
		if s.language.Loop != nil {
			if loop, ok := s.language.Loop(s.file, s.Unit); ok {
				s.Unit, s.Tokens = loop, loop
			}
		}
		s.findTable()
		s.findLiterals(l.index.Of(s.Path), s.table)
		s.findLiterals(l.index.Of(s.Path), s.Tokens)
		s.keepOwnRow()
		s.keepNearest()
		if l.samples = append(l.samples, s); len(l.samples) == maxSamples {
			break
		}
	}
	return l.samples
}

// findTable finds the one declaration of several values that the test uses, before it in its file.
func (s *sample) findTable() {
	used := s.names()
	for i := s.Unit.Start - 1; i >= 0; i-- {
		name := i
		if slices.Contains([]string{"const", "let", "var", "static"}, s.file.At(i).Text) {
			name++
		}
		column := s.file.Column(i)
		if column < 0 || column > s.file.Column(s.Unit.Start) || !used[s.file.At(name).Text] ||
			!s.file.Has(name+1, "=") && !s.file.Has(name+1, ":") {
			continue
		}
		if end := s.file.BlockEnd(i); end <= s.Unit.Start &&
			slices.ContainsFunc(s.file.Tokens[name:end], func(t syntax.Token) bool { return t.Text == "[" }) {
			s.table, s.tableName = testside.Span{Start: i, End: end}, s.file.At(name).Text
			return
		}
	}
}

// names lists the words of the test's code.
func (s *sample) names() map[string]bool {
	names := map[string]bool{}
	for _, t := range s.file.Tokens[s.Unit.Start:s.Unit.End] {
		names[t.Text] = t.Kind == syntax.Word
	}
	return names
}

func (s *sample) findLiterals(language *testside.Language, within testside.Span) {
	names := s.names()
	isNoName := func(text string) bool { return !names[strings.TrimSpace(text)] }
	failure := ownWords(s.language, s.test.Message)
	var imports []string
	if language.PathImports {
		imports = language.Imports(s.Source)
	}
	for i := within.Start; i < within.End; i++ {
		value := s.file.Value(i)
		isQuoted := strings.Contains(failure, `"`+value+`"`) || strings.Contains(failure, `'`+value+`'`)
		switch kind := s.file.At(i).Kind; {
		case kind != syntax.String && kind != syntax.Number, language.IsMessage(s.file, i), slices.Contains(imports, value):
		case i < s.UnitTitle.Start && !slices.ContainsFunc(strings.Split(value, ","), isNoName):
			// The names of a table's columns.
		case s.Title.Start <= i && i < s.Title.End && (s.Title == s.UnitTitle || !isQuoted):
			// The name of a table's row may be its input.
		case !isQuoted && strings.Count(value, " ") > 1 && strings.Contains(failure, value):
			// An assertion's own message.
		default:
			s.literals = append(s.literals, i)
		}
	}
}

// keepOwnRow drops the other rows of a table that the test goes through. Its own is the one that its failure quotes most.
func (s *sample) keepOwnRow() {
	inTable := slices.DeleteFunc(slices.Clone(s.literals), func(i int) bool { return i > s.UnitTitle.Start })
	if names := s.names(); len(inTable) == 0 && s.Tokens == s.Unit && (names["for"] || names["forEach"]) {
		inTable = s.literals
	}
	if len(inTable) == 0 || len(inTable) > maxTableValues {
		return
	}
	// The table is the innermost bracket that holds most of them.
	open := inTable[len(inTable)/2]
	within := func(from, to int) []int {
		return slices.DeleteFunc(slices.Clone(inTable), func(i int) bool { return i < from || i > to })
	}
	for open >= 0 && (s.file.At(open).Partner <= open || 3*len(within(open, s.file.At(open).Partner)) <= 2*len(inTable)) {
		open--
	}
	end, said := s.file.At(open).Partner, s.test.Name+" "+s.clean(s.test.Message)
	var own []int
	most := 0
	for from, i := open, open+1; i <= end; i = s.file.Next(i) {
		if i < end && !s.file.Has(i, ",") {
			continue
		}
		row := within(from, i)
		quoted := 0
		for _, literal := range row {
			quoted += min(count(said, s.file.Value(literal)), 1) * len(s.file.Value(literal))
		}
		if from = i; quoted > most {
			own, most = row, quoted
		}
	}
	if own != nil {
		s.literals = slices.DeleteFunc(s.literals, func(i int) bool { return open < i && i < end && !slices.Contains(own, i) })
	}
}

// keepNearest narrows a test with too many values to those that lead up to the assertion that failed.
func (s *sample) keepNearest() {
	start := slices.IndexFunc(s.file.Tokens, func(t syntax.Token) bool { return t.Line == s.test.Line })
	if len(s.parts(s.literals)) <= maxParts || s.test.File != s.Path || start < s.Tokens.Start || start >= s.Tokens.End {
		return
	}
	end := s.file.BlockEnd(start)
	s.literals = slices.DeleteFunc(s.literals, func(i int) bool { return i >= end })
	s.literals = s.literals[max(len(s.literals)-4*maxParts, 0):]
	for len(s.literals) > 0 && s.literals[0] < start && len(s.parts(s.literals)) > maxParts {
		s.literals = s.literals[1:]
	}
}

func (s *sample) strings() []int {
	return slices.DeleteFunc(slices.Clone(s.literals), func(i int) bool { return s.file.At(i).Kind != syntax.String })
}

// word names a copy.
func (s *sample) word(number int) string { return fmt.Sprintf("Rv%dx%dx", s.Tokens.Start, number) }
