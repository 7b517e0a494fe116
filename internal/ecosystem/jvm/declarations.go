package jvm

import (
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

const testAnnotations = `Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory|Property`

// class is one with a body. End is the token that closes it.
type class struct {
	// names are those of the classes around it, and its own.
	names []string
	end   int
}

// method is one with a body. Whole has its annotations too.
type method struct {
	class  *class
	name   string
	whole  testside.Span
	title  int
	isTest bool
}

var (
	modifier = lazily(`^(public|protected|private|internal|static|final|synchronized|default|open|override|suspend|` +
		`void|fun)$`)
	isMarked = lazily(`@ (\w+ \. )*(` + testAnnotations + `) |\bvoid test\w* $`)
	skipMark = lazily(`@ (\w+ \. )*(Disabled|Ignore) (\( [^()]*\) )?`)
)

// declarations lists a file's classes, and their methods.
func declarations(file *syntax.File) (classes []*class, methods []method) {
	var read func(from int, within *class)
	read = func(from int, within *class) {
		for i := from; i < within.end && len(within.names) < testside.MaxNesting; i = file.Next(i) {
			body := bodyAfter(file, i+1)
			switch name := file.At(i); {
			case name.Kind != syntax.Word || body == 0:
			case slices.Contains([]string{"class", "interface", "object", "record"}, file.At(i-1).Text) &&
				!file.Has(i-2, ".") && !file.Has(i-2, "::"):
				inner := &class{append(slices.Clip(within.names), name.Text), file.At(body).Partner}
				classes = append(classes, inner)
				read(body+1, inner)
				i = body
			case file.Has(i+1, "(") && within.names != nil &&
				(file.At(i-1).Kind == syntax.Word && !file.Has(i-1, "new") || file.Has(i-1, ">") || file.Has(i-1, "]")):
				m := method{class: within, name: strings.Trim(name.Text, "`"), title: i}
				m.whole = testside.Span{Start: declarationStart(file, i), End: file.Next(body)}
				if line := lineStart(file, i); file.Has(body, "=") {
					m.whole.End = min(file.BlockEnd(line), within.end)
				}
				m.isTest = isMarked().MatchString(file.Join(m.whole.Start, i+1) + " ")
				methods, i = append(methods, m), max(body, m.whole.End-1)
			}
		}
	}
	read(0, &class{end: len(file.Tokens)})
	return classes, methods
}

// bodyAfter finds the brace, or Kotlin's equals sign, that a declaration's header leads to, or gives 0.
func bodyAfter(file *syntax.File, i int) int {
	for steps := 0; steps < testside.MaxNesting && file.At(i).Partner >= i; steps, i = steps+1, file.Next(i) {
		switch file.At(i).Text {
		case "{":
			return i
		case "=":
			return map[bool]int{true: i}[file.Has(i-1, ")") || file.Has(i-2, ":")]
		case ";", "class", "fun", "val", "var":
			return 0
		case "@":
			if file.Column(i) >= 0 {
				return 0
			}
		}
	}
	return 0
}

func lineStart(file *syntax.File, i int) int {
	for i > 0 && file.Column(i) < 0 && !file.Has(i-1, "{") && !file.Has(i-1, "}") && !file.Has(i-1, ";") {
		i = min(i-1, file.At(i-1).Partner)
	}
	return i
}

// declarationStart goes back from a name over the lines of modifiers and annotations.
func declarationStart(file *syntax.File, name int) int {
	isProperty := func(t syntax.Token) bool { return t.Text == "val" || t.Text == "var" }
	start := lineStart(file, name)
	for start > 0 && !slices.Contains([]string{"{", "}", ";"}, file.At(start-1).Text) {
		above := lineStart(file, min(start-1, file.At(start-1).Partner))
		if !file.Has(above, "@") && !modifier().MatchString(file.At(above).Text) ||
			slices.ContainsFunc(file.Tokens[above:start], isProperty) {
			break
		}
		start = above
	}
	return start
}

// findMethod prefers a test to a helper of the same name, and the class that the result names to another.
func findMethod(methods []method, result string) (best method, found bool) {
	classes, name := splitName(result)
	rank := func(m method) int {
		return map[bool]int{true: 2}[slices.Equal(m.class.names, classes)] + map[bool]int{true: 1}[m.isTest]
	}
	for _, m := range methods {
		if m.name == name && (!found || rank(m) > rank(best)) {
			best, found = m, true
		}
	}
	return best, found
}

func methodsIn(x *testside.Index, name string) []method {
	return testside.Memo(x, "methods", name, func() []method {
		_, methods := declarations(x.Lex(name))
		return methods
	})
}

func (m method) define(x *testside.Index, name string) testside.Definition {
	return x.Define(name, m.whole, testside.Span{Start: m.title, End: m.title + 1})
}

func testBody(x *testside.Index, name string, test results.Test) testside.Definition {
	if m, found := findMethod(methodsIn(x, name), test.Name); found {
		return m.define(x, name)
	}
	return testside.Definition{}
}

func testsIn(x *testside.Index, name string) (tests []testside.WrittenTest) {
	for _, m := range methodsIn(x, name) {
		if m.isTest {
			found := m.define(x, name)
			tests = append(tests, testside.WrittenTest{Definition: found, Title: m.name,
				Own: testside.WholeWord(m.name), Name: strings.Join(m.class.names, "$") + "." + m.name,
				Unmarked: skipMark().ReplaceAllString(found.Text, "")})
		}
	}
	return tests
}
