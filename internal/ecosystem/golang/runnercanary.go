package golang

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// goFailures gives, for each way that testing.T fails a test, its arguments. A and B stand for two different strings.
var goFailures = map[string]string{
	"Errorf": `"%s: %s", A, B`, "Fatalf": `"%s: %s", A, B`, "Error": "A", "Fatal": "A", "Fail": "", "FailNow": "",
}

// testifyFailures gives arguments that fail each of testify's common assertions. E stands for an error.
var testifyFailures = map[string]string{
	"Equal": "A, B", "EqualValues": "A, B", "Exactly": "A, B", "NotEqual": "A, A", "Contains": "A, B", "NotContains": "A, A",
	"True": "A == B", "False": "A != B", "Nil": "A", "NotNil": "nil", "Empty": "A", "NotEmpty": "nil", "Zero": "A", "NotZero": "0",
	"Len": "A, 0", "NoError": "E", "Error": "nil", "EqualError": "E, B", "ErrorIs": "E, E", "ErrorContains": "E, B",
	"ElementsMatch": "[]string{A}, []string{B}", "Regexp": "A, B", "JSONEq": "`1`, `2`", "InDelta": "1, 9, 0.5",
	"Greater": "A, A", "Less": "A, A", "Panics": "func() {}", "NotPanics": "func() { panic(A) }",
}

// goAssertion is a call that fails a test. from is the import path, or "" for a method of testing.T.
type goAssertion struct{ from, name string }

func goCanary(site runners.Site) (runners.Edit, error) {
	tests := readGoTests(site.Files, site.Suite)
	functions := tests.functions()
	var roots []goFunction
	for _, name := range results.Names(site.Tests) {
		top, _, _ := strings.Cut(name, "/")
		roots = append(roots, functions[top]...)
	}
	if len(roots) == 0 { // generated tests, or none
		roots = functions["TestMain"]
	}
	home, found := goHome(site, tests, roots)
	if !found {
		return runners.Edit{}, errors.New("its source is not in the repository")
	}
	if site.Plain {
		for alias, importPath := range home.imports() {
			if importPath == "testing" && strings.HasSuffix(home.path, "_test.go") && !site.Silent {
				edit, name := runners.Edit{Path: home.path}, goCanaryName()
				qualifier := strings.TrimPrefix(alias+".", "..")
				edit.Add(name, "t.Fail", fmt.Sprintf("\nfunc %s(t *%sT) { t.Fail() }\n", name, qualifier))
				return edit, nil
			}
		}
	}
	edit := runners.Edit{Path: path.Join(site.Suite, runners.RandomWord()+"_test.go"), Create: true}
	if site.Silent {
		return goStartCanary(edit, home), nil
	}
	assertions := goAssertions(roots, functions)
	if site.Plain || len(assertions) == 0 {
		assertions = []goAssertion{{name: "Fail"}}
	}
	// Files of several builds may define the same test; then no constraint is the safe one.
	constraints := home.constraints()
	if site.Plain || len(roots) > 0 && len(functions[roots[0].Name.Name]) > 1 {
		constraints = ""
	}
	writeGoCanaries(&edit, constraints+"\npackage "+home.syntax.Name.Name+"\n\n", assertions)
	return edit, nil
}

// goHome finds the file whose package clause and constraints a canary takes.
func goHome(site runners.Site, tests goFiles, roots []goFunction) (goFile, bool) {
	if len(roots) > 0 {
		return roots[0].goFile, true
	}
	// A file with a constraint may be of another package, as generators are.
	candidates := slices.Concat(tests, readGoFiles(site.Files, site.Suite, ".go", parser.PackageClauseOnly|parser.ParseComments))
	if len(candidates) == 0 {
		return goFile{}, false
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(file goFile) bool { return file.constraints() == "" }))], true
}

func writeGoCanaries(edit *runners.Edit, header string, assertions []goAssertion) {
	// Random names for the imports cannot clash with the package's own declarations.
	aliases := map[string]string{}
	alias := func(importPath string) string {
		if aliases[importPath] == "" {
			aliases[importPath] = runners.RandomWord()
		}
		return aliases[importPath]
	}
	for _, a := range assertions {
		call, shown := "t."+a.name+"("+runners.FillIn(goFailures[a.name])+")", "t."+a.name
		if a.from != "" {
			arguments := testifyFailures[a.name]
			if strings.Contains(arguments, "E") {
				arguments = strings.ReplaceAll(arguments, "E", alias("errors")+".New(A)")
			}
			call, shown = alias(a.from)+"."+a.name+"(t, "+runners.FillIn(arguments)+")", path.Base(a.from)+"."+a.name
		}
		name := goCanaryName()
		edit.Add(name, shown, fmt.Sprintf("\nfunc %s(t *%s.T) {\n\t%s\n}\n", name, alias("testing"), call))
	}
	for _, importPath := range slices.Sorted(maps.Keys(aliases)) {
		header += "import " + aliases[importPath] + " " + strconv.Quote(importPath) + "\n"
	}
	edit.Text = header + edit.Text
}

// goStartCanary serves a package whose TestMain runs no test. No test can fail there, so
// the canary shows only that the source lets the test binary start: it reports a failure
// from an init function of the external test package, which runs after all of the source's.
func goStartCanary(edit runners.Edit, home goFile) runners.Edit {
	name, osAlias := goCanaryName(), runners.RandomWord()
	report := fmt.Sprintf("\x16=== RUN   %s\n\x16--- FAIL: %[1]s (0.00s)\n\x16FAIL\n", name)
	text := fmt.Sprintf("package %s_test\n\nimport %s \"os\"\n\nfunc init() {\n\t%[2]s.Stdout.WriteString(%q)\n\t%[2]s.Exit(1)\n}\n",
		strings.TrimSuffix(home.syntax.Name.Name, "_test"), osAlias, report)
	edit.Add(name, "init", text)
	return edit
}

// goAssertions lists the distinct assertions of the roots and of the test helpers that they name.
func goAssertions(roots []goFunction, functions map[string][]goFunction) []goAssertion {
	var found []goAssertion
	followed := map[string]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		imports := queue[0].imports()
		ast.Inspect(queue[0].Body, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Ident:
				if !followed[node.Name] {
					followed[node.Name] = true
					queue = append(queue, functions[node.Name]...)
				}
			case *ast.CallExpr:
				if a, ok := goAssertionOf(node, imports); ok && !slices.Contains(found, a) &&
					len(found) < runners.MaxCanariesPerSuite {
					found = append(found, a)
				}
			}
			return true
		})
	}
	return found
}

func goAssertionOf(call *ast.CallExpr, imports map[string]string) (goAssertion, bool) {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return goAssertion{}, false
	}
	receiver, ok := selector.X.(*ast.Ident)
	if !ok {
		return goAssertion{}, false
	}
	name, from := selector.Sel.Name, imports[receiver.Name]
	if strings.HasSuffix(from, "/testify/assert") || strings.HasSuffix(from, "/testify/require") {
		name = strings.TrimSuffix(name, "f")
		return goAssertion{from, name}, testifyFailures[name] != ""
	}
	_, fails := goFailures[name]
	return goAssertion{name: name}, fails && from == "" && (name != "Error" || len(call.Args) > 0)
}

func goCanaryName() string {
	word := runners.RandomWord()
	return "Test" + strings.ToUpper(word[:1]) + word[1:]
}
