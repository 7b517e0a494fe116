package jvm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/syntax"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// failures gives the arguments that fail each assertion, in Java and Kotlin. A and B stand for two different strings.
var failures = map[string]string{
	"assertEquals": "(A, B)", "assertNotEquals": "(A, A)", "assertSame": "(A, B)", "assertNull": "(A)",
	"assertTrue": "(A.isEmpty())", "assertFalse": "(!A.isEmpty())", "assertNotNull": "(System.getProperty(A))",
	"assertThat": "(A).isEqualTo(B)", "fail": "(A)",
}

var (
	assertionCall = lazily(`[\s{;]((?:\w+\.)*(assert\w+|fail))\(`)
	// selecting matches the annotations by which a build may pick tests. One with no arguments may stand for a tag.
	selecting = lazily(`@ (?:\w+ \. )*(\w+) (\( [^()]*\))?`)
	notCopied = lazily(`^(` + testAnnotations + `|Override|\w*Source)$`)
	plainTest = lazily(`@ (\w+ \. )*Test `)
	groups    = lazily(`\bgroups = (\{[^}]*\}|\[[^\]]*\]|[^,)]+)`)
	framework = lazily(`(?m)(?:^import |@)(org\.junit\.jupiter|org\.testng|org\.junit)\.`)
	extended  = lazily(`\bclass \w+\s*(?:<[^{]*?>)?\s*(?:extends|implements|:)\s*(?:\w+\.)*(\w+)`)
)

// canary adds a test for each assertion of the site's tests, to the class of the first of them.
func canary(site runners.Site) (runners.Edit, error) {
	if !Syntax.Reads(site.Suite) {
		return runners.Edit{}, errors.New("it is neither Java nor Kotlin")
	}
	site.Source = runners.ReadSource(site.Files, site.Suite)
	file := syntax.Lex(Syntax, site.Source)
	classes, methods := declarations(file)
	if len(classes) == 0 {
		return runners.Edit{}, errors.New("it has no class with a body")
	}
	var models []method
	for _, test := range site.Tests {
		if m, found := findMethod(methods, test.Name); found && (models == nil || m.class == models[0].class) {
			models = append(models, m)
		}
	}
	if i := slices.IndexFunc(methods, func(m method) bool { return m.isTest }); models == nil && i >= 0 {
		models = methods[i : i+1]
	}
	host, model, marks := classes[0], "", ""
	for _, m := range models {
		host, model = m.class, model+m.whole.Bytes(file).Of(file.Source)
	}
	// A canary that is not run counts as forged, so it needs a sign that this class's methods are.
	if models != nil {
		marks = testMarks(site.Source, file.Join(models[0].whole.Start, models[0].title)+" ")
	} else if above := inherited(site.Files, site.Source); above != "" {
		marks = testMark(above)
	} else {
		return runners.Edit{}, errors.New("its tests are not methods of the repository")
	}
	header := "\n  %s @SuppressWarnings(\"all\")\n  public void %s() throws Exception {\n"
	plain := "throw new AssertionError(A)"
	if path.Ext(site.Suite) == ".kt" {
		header, plain = "\n  %s\n  fun %s() {\n", "throw AssertionError(A)"
	}
	edit := runners.Edit{Path: site.Suite, Before: file.At(host.end).Start}
	for _, call := range failingCalls(site, model, plain) {
		// JUnit 3 knows a test by this prefix.
		name := "test" + runners.RandomWord()
		assertion, _, _ := strings.Cut(call, "(")
		edit.Add(name, assertion, fmt.Sprintf(header, marks, name)+"    "+runners.FillIn(call)+";\n  }\n")
	}
	return edit, nil
}

// inherited gives the source of the nearest superclass that has tests, or "".
func inherited(tree fs.FS, source string) string {
	const maxDepth = 8
	sources := sourcesByStem(tree)
	for range maxDepth {
		match := extended().FindStringSubmatch(source)
		if match == nil || sources[match[1]] == nil {
			break
		}
		source = runners.ReadSource(tree, sources[match[1]][0])
		_, methods := declarations(syntax.Lex(Syntax, source))
		if slices.ContainsFunc(methods, func(m method) bool { return m.isTest }) {
			return source
		}
	}
	return ""
}

// testMark gives the annotation of a plain test in a file's framework, in a form that needs no import.
func testMark(source string) string {
	match := framework().FindAllStringSubmatch(source, -1)
	for _, known := range [][2]string{{"org.testng", "@org.testng.annotations.Test"},
		{"org.junit.jupiter", "@org.junit.jupiter.api.Test"}, {"org.junit", "@org.junit.Test"}} {
		if slices.ContainsFunc(match, func(m []string) bool { return m[1] == known[0] }) {
			return known[1]
		}
	}
	return map[bool]string{true: "@kotlin.test.Test"}[strings.Contains(source, "import kotlin.test.")]
}

// testMarks gives the annotations of a plain test that is picked whenever the one with this header is.
func testMarks(source, header string) string {
	var marks []string
	for _, match := range selecting().FindAllStringSubmatch(strings.ReplaceAll(header, "@ Tags ( ", ""), -1) {
		if match[1] == "Tag" || match[1] == "Category" || match[2] == "" && !notCopied().MatchString(match[1]) {
			marks = append(marks, match[0])
		}
	}
	test := cmp.Or(plainTest().FindString(header), testMark(source))
	if own := groups().FindString(header); own != "" && test != "" {
		test += "(" + own + ")"
	}
	// Kotlin wants no space within an annotation's name, or before its arguments.
	return strings.NewReplacer("@ ", "@", " . ", ".", " (", "(").Replace(strings.Join(append(marks, test), " "))
}

func failingCalls(site runners.Site, model, plain string) (calls []string) {
	for _, match := range assertionCall().FindAllStringSubmatch(model, -1) {
		arguments := failures[match[2]]
		if match[2] == "assertThat" && strings.Contains(site.Source, "org.hamcrest") {
			arguments = "(A, org.hamcrest.CoreMatchers.equalTo(B))"
		}
		if arguments != "" && !slices.Contains(calls, match[1]+arguments) && len(calls) < runners.MaxCanariesPerSuite {
			calls = append(calls, match[1]+arguments)
		}
	}
	if path.Ext(site.Suite) == ".java" && strings.Contains(model, " assert ") {
		calls = append(calls, "assert (A.isEmpty())")
	}
	if site.Plain || calls == nil {
		return []string{plain}
	}
	return calls
}
