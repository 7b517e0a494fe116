package rust

import (
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// item is a Rust item, or the file itself.
type item struct {
	testside.Span                 // with its documentation and attributes
	from, to      int             // its tokens
	name          string          // "fn slug", "mod tests", or the head of an item that has no name
	key           string          // name, numbered among the siblings on its own side
	docs          []testside.Span // the outer documentation
	inner         []testside.Span // the documentation within: //!
	body          testside.Span   // between the braces, if it holds items
	children      []*item         // nil unless it holds items
	path          string          // of #[path = "..."]
	isTest        bool            // #[test] and its like
	testOnly      bool            // isTest, or #[cfg(test)]
}

func (it *item) holdsItems() bool { return it.children != nil }

type itemParser struct{ *syntax.File }

func parseItems(file *syntax.File) *item {
	root := &item{Span: testside.Span{Start: 0, End: len(file.Source)}, to: len(file.Tokens)}
	itemParser{file}.fill(root, root.Span, 0, len(file.Tokens), 0)
	return root
}

// fill parses tokens from..to-1 as the items of parent.
func (p itemParser) fill(parent *item, body testside.Span, from, to, depth int) {
	parent.body, parent.children = body, []*item{}
	at := from
	for ; p.Has(at, "#", "!", "["); at = p.Next(at + 2) {
		parent.testOnly = parent.testOnly || p.Has(at+3, "cfg", "(") && p.needsTest(at+5, 0)
	}
	end := body.End
	if at < to {
		end = p.At(at).Start
	}
	parent.inner = p.docsWithin(testside.Span{Start: body.Start, End: end}, "//!", "/*!")
	seen := map[string]int{}
	for at < to {
		child := p.item(at, to, depth)
		counted := child.name + strconv.FormatBool(child.testOnly)
		seen[counted]++
		child.key = child.name + "#" + strconv.Itoa(seen[counted])
		parent.children, at = append(parent.children, child), child.to
	}
}

func (p itemParser) item(from, limit, depth int) *item {
	it := &item{from: from}
	head := from
	for ; p.Has(head, "#", "[") && p.Next(head+1) < limit; head = p.Next(head + 1) {
		p.readAttribute(it, head+2)
	}
	it.docs = p.docsWithin(testside.Span{Start: p.At(from - 1).End(), End: p.At(head).Start}, "///", "/**")
	keyword := p.skipQualifiers(head)
	// These may hold braces before their semicolon.
	needsSemicolon := slices.Contains([]string{"use", "const", "static", "type"}, p.At(keyword).Text)
	last := head
	for p.Next(last) < limit && !p.Has(last, ";") && (needsSemicolon || !p.Has(last, "{")) {
		last = p.Next(last)
	}
	it.to = p.Next(last)
	it.Span = testside.Span{Start: from, End: it.to}.Bytes(p.File)
	if len(it.docs) > 0 {
		it.Start = min(it.Start, it.docs[0].Start)
	}
	it.name = p.nameOf(keyword, last)
	isScope := slices.Contains([]string{"mod", "impl", "trait"}, p.At(keyword).Text) || p.Has(last-1, "!")
	if isScope && p.Has(last, "{") && it.to-1 > last && depth < testside.MaxNesting {
		p.fill(it, testside.Span{Start: p.At(last).End(), End: p.At(it.to - 1).Start}, last+1, it.to-1, depth+1)
	}
	return it
}

func (p itemParser) skipQualifiers(at int) int {
	for {
		switch text := p.At(at).Text; {
		case p.Has(at, "pub", "("):
			at = p.Next(at + 1)
		case slices.Contains([]string{"pub", "async", "unsafe", "default", "extern"}, text), p.At(at).Kind == syntax.String,
			text == "const" && !p.Has(at+2, ":"):
			at++
		default:
			return at
		}
	}
}

func (p itemParser) nameOf(keyword, last int) string {
	switch p.At(keyword).Text {
	case "fn", "mod", "struct", "enum", "union", "trait", "type", "const", "static":
		return p.Join(keyword, keyword+2)
	}
	return p.Join(keyword, last)
}

var testAttribute = testside.OneOf(`test bench rstest test_case quickcheck proptest \w+_test`)

// readAttribute notes what the attribute whose first word is at says of tests.
func (p itemParser) readAttribute(it *item, at int) {
	for p.Has(at+1, "::") {
		at += 2
	}
	switch {
	case testAttribute.MatchString(p.At(at).Text):
		it.isTest, it.testOnly = true, true
	case p.Has(at, "cfg", "(") && p.needsTest(at+2, 0):
		it.testOnly = true
	case p.Has(at, "path", "="):
		it.path = p.Value(at + 2)
	}
}

// needsTest reports whether a cfg predicate can hold only in a test build.
func (p itemParser) needsTest(at, depth int) bool {
	if p.Has(at, "test") || p.Has(at, "doctest") {
		return true
	}
	if !p.Has(at, "all", "(") && !p.Has(at, "any", "(") || depth > testside.MaxNesting {
		return false
	}
	var operands []bool
	for i := at + 2; i < p.At(at+1).Partner; i = p.Next(i) {
		if i == at+2 || p.Has(i-1, ",") {
			operands = append(operands, p.needsTest(i, depth+1))
		}
	}
	return slices.Contains(operands, true) && (p.Has(at, "all") || !slices.Contains(operands, false))
}

func (p itemParser) docsWithin(within testside.Span, line, block string) []testside.Span {
	var docs []testside.Span
	first := sort.Search(len(p.Comments), func(i int) bool { return p.Comments[i].Start >= within.Start })
	for _, comment := range p.Comments[first:] {
		if comment.Start >= within.End {
			break
		}
		if strings.HasPrefix(comment.Text, line) && !strings.HasPrefix(comment.Text, "////") ||
			strings.HasPrefix(comment.Text, block) {
			docs = append(docs, testside.Span{Start: comment.Start, End: comment.End()})
		}
	}
	return docs
}

func rootItem(x *testside.Index, name string) *item {
	return testside.Memo(x, "items", name, func() *item { return parseItems(syntax.Lex(Syntax, x.Text(name))) })
}

// onlyForTests reports whether a file is compiled in test builds alone.
func onlyForTests(x *testside.Index, name string) bool {
	return testside.Memo(x, "only for tests", name, func() bool {
		forTests, forSource := moduleDeclarations(x, name)
		return forTests && !forSource || rootItem(x, name).testOnly
	})
}

// isDeclared reports whether source has a file for a module, which no path or import then shows.
func isDeclared(x *testside.Index, name string) bool {
	_, forSource := moduleDeclarations(x, name)
	return forSource
}

// moduleDeclarations follows `mod x;` to a file.
func moduleDeclarations(x *testside.Index, name string) (forTests, forSource bool) {
	module := strings.TrimSuffix(strings.TrimSuffix(name, "/mod.rs"), ".rs")
	dir := path.Dir(module)
	// By custom, x_tests.rs is declared with #[path] in x.rs.
	sibling := strings.TrimSuffix(strings.TrimSuffix(module, "_tests"), "_test") + ".rs"
	in := func(file string) string { return path.Join(dir, file) }
	for _, parent := range []string{dir + ".rs", in("mod.rs"), in("lib.rs"), in("main.rs"), sibling} {
		if parent == name {
			continue
		}
		for _, child := range rootItem(x, parent).children {
			byName := child.path == "" && child.name == "mod "+path.Base(module) && !child.holdsItems()
			if byName || child.path != "" && path.Join(path.Dir(parent), child.path) == name {
				gated := child.testOnly || onlyForTests(x, parent)
				forTests, forSource = forTests || gated, forSource || !gated
			}
		}
	}
	return forTests, forSource
}
