package runners

import (
	"regexp"
	"slices"
	"strings"
)

// jsAssertion is an assertion call with arguments that must fail it.
type jsAssertion struct {
	shown string
	// code has @ for the value that the call starts from, and A and B for two different strings.
	code string
	// That value is the test's argument, or else loaded from a module, or else a name in scope.
	onReceiver bool
	from       jsBinding
	local      string
}

// table maps each of the names in a row, which are separated by spaces, to the row's value.
func table(rows map[string]string) map[string]string {
	byName := map[string]string{}
	for names, value := range rows {
		for name := range strings.FieldsSeq(names) {
			byName[name] = value
		}
	}
	return byName
}

// failingArguments serves node:assert, Chai's assert, AVA, tape and their like.
var failingArguments = table(map[string]string{
	"equal equals strictEqual strictEquals is isEqual looseEqual include includes":                    "A, B",
	"deepEqual deepEquals deepStrictEqual partialDeepStrictEqual deepLooseEqual same strictSame like": "{ key: A }, { key: B }",
	"notEqual notStrictEqual not isNot notDeepEqual notDeepStrictEqual notSame notInclude":            "A, A",
	"ok true truthy isTrue isOk assert":                                                               "false",
	"notOk false falsy isFalse isNotOk isNull isUndefined notExists":                                  "true",
	"match regex":                    "A, /B/",
	"doesNotMatch notRegex notMatch": "A, /A/",
	"throws":                         "function () {}",
	"doesNotThrow notThrows":         "function () { throw new Error(A); }",
	"rejects throwsAsync":            "Promise.resolve(A)",
	"doesNotReject notThrowsAsync":   "function () { return Promise.reject(new Error(A)); }",
	"ifError error":                  "new Error(A)",
	"lengthOf":                       "[A], 2",
	"fail":                           "A",
})

// failingMatchers gives "actual|arguments" for the last word of an expect or should chain.
var failingMatchers = table(map[string]string{
	"toBe equal equals eq exactly toContain toMatch include includes contain contains string toHaveProperty property": "A|B",
	"toEqual toStrictEqual toMatchObject eql eqls deepEqual":                                                          "{ key: A }|{ key: B }",
	"toContainEqual members containEql":                                                                               "[A]|[B]",
	"toBeTruthy ok true toBeTrue":                                                                                     "false|",
	"toBeFalsy false toBeFalse toBeNull null toBeUndefined undefined toBeNaN NaN empty":                               "A|",
	"toBeDefined exist":                                              "undefined|",
	"toHaveLength length lengthOf":                                   "[A]|2",
	"toThrow toThrowError throw throws":                              "function () {}|",
	"toBeGreaterThan toBeGreaterThanOrEqual above least toBeCloseTo": "1|9",
	"toBeLessThan toBeLessThanOrEqual below most":                    "9|1",
	"toBeInstanceOf instanceof instanceOf":                           "A|Date",
	"match":                                                          "A|/B/",
	"toHaveBeenCalled toBeCalled":                                    "A|",
	"toHaveBeenCalledWith toBeCalledWith toHaveBeenLastCalledWith toHaveBeenCalledTimes": "A|B",
})

// failingNegations is the same for chains with "not".
var failingNegations = table(map[string]string{
	"toBe toEqual toStrictEqual toContain toMatch equal equals eq eql include contain": "A|A",
	"toBeNull null":                     "null|",
	"toBeUndefined undefined":           "undefined|",
	"toThrow toThrowError throw throws": "function () { throw new Error(A); }|",
})

var (
	chainWords = strings.Fields("to be been is that which has have with at of a an same deep not does still resolves rejects eventually")
	// jsCall matches a dotted name that is called, also as a compiler writes it: (0, name.member)(...).
	jsCall   = regexp.MustCompile(`(\(0, )?([\w$]+)((?:\s*\.[\w$]+){0,4})\)?\s*\(`)
	jsChain  = regexp.MustCompile(`^((?:\s*\.[\w$]+){1,8})(\s*\()?`)
	jsShould = regexp.MustCompile(`\.should\b`)
	// jsOwn matches the definition of a function that has the name of a well-known one.
	jsOwn         = regexp.MustCompile(`\bfunction\s+(expect|assert)\b|\b(expect|assert)\s*=\s*(?:async\b|function\b|[({]|[\w$]+\s*=>)`)
	assertModules = regexp.MustCompile(`^((node:)?assert(/strict)?|chai|power-assert|uvu/assert|expect|expect\.js|vitest|bun:test|@jest/globals)$`)
)

func isNodeAssert(module string) bool {
	return strings.HasSuffix(strings.TrimSuffix(module, "/strict"), "assert") && module != "uvu/assert"
}

// jsAssertions finds the distinct assertions of a suite and of the files that it imports. Those that
// follow the tests' titles come first. A wrong guess that throws does no harm, since the canary then
// fails; so a call is imitated only if it cannot be one that accepts our arguments.
func jsAssertions(site canarySite, receiver bool) []jsAssertion {
	const mostHelpers = 20
	found := scanJS(site.source, titleOffset(site), receiver, false)
	helpers := jsImportedFiles(site.files, site.suite, site.source)
	for i := 0; i < min(len(helpers), mostHelpers); i++ {
		source, _ := readSource(site.files, helpers[i])
		found = append(found, scanJS(source, 0, receiver, true)...)
		for _, next := range jsImportedFiles(site.files, helpers[i], source) {
			if len(helpers) < mostHelpers && !slices.Contains(helpers, next) {
				helpers = append(helpers, next)
			}
		}
	}
	var distinct []jsAssertion
	for _, a := range found {
		if len(distinct) < maxCanariesPerSuite && !slices.Contains(distinct, a) {
			distinct = append(distinct, a)
		}
	}
	return distinct
}

// titleOffset is where the first test's title is, going by the longest end of its full name that is a string in the source.
func titleOffset(site canarySite) int {
	if len(site.tests) == 0 {
		return 0
	}
	for name, more := site.tests[0].Name, true; more; _, name, more = strings.Cut(name, " ") {
		for _, quote := range []string{`"`, "'", "`"} {
			if at := strings.Index(site.source, quote+name+quote); at >= 0 {
				return at
			}
		}
	}
	return 0
}

// jsScanner reads the assertions of one file.
type jsScanner struct {
	masked   string
	bindings map[string]jsBinding
	own      map[string]bool
	receiver bool
	helper   bool
}

// scanJS lists the assertions from start to the end of the source, and then the earlier ones.
func scanJS(source string, start int, receiver, helper bool) []jsAssertion {
	const mostCalls = 50_000
	s := jsScanner{masked: maskJS(source), own: map[string]bool{}, receiver: receiver, helper: helper}
	s.bindings = jsBindings(source, s.masked)
	for _, m := range jsOwn.FindAllStringSubmatch(s.masked, -1) {
		s.own[m[1]+m[2]] = true
	}
	var found []jsAssertion
	for _, part := range [][2]int{{start, len(source)}, {0, start}} {
		text := s.masked[part[0]:part[1]]
		for _, at := range jsCall.FindAllStringSubmatchIndex(text, mostCalls) {
			if at[4] == 0 || text[at[4]-1] != '.' {
				found = append(found, s.call(text[at[4]:at[5]], squeeze(text[at[6]:at[7]]), part[0]+at[1])...)
			}
		}
		// In a file that we only import, "should" may be anything.
		for _, at := range jsShould.FindAllStringIndex(text, mostCalls) {
			if a, ok := chainAssertion("(%).should", "should", text[at[1]:], true); ok && !helper {
				found = append(found, a)
			}
		}
	}
	return found
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// call recognises root.members(, whose arguments begin at offset.
func (s jsScanner) call(root, members string, offset int) []jsAssertion {
	binding, bound := s.bindings[root]
	trusted := bound && assertModules.MatchString(binding.module)
	// The words lead to the function from its module, or from the name itself where we know no module.
	words := strings.Split(root+members, ".")
	if trusted {
		words = strings.Split(binding.member+members, ".")[1:]
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "default" || word == "strict" })
	a := jsAssertion{shown: root + members, local: root}
	if trusted && (binding.nested || s.helper) {
		a.from, a.local = binding, ""
	}
	last := "ok" // the module itself is called
	if len(words) > 0 {
		last = words[len(words)-1]
	}
	switch isExpect := last == "expect" || len(words) == 0 && strings.HasPrefix(binding.module, "expect"); {
	case s.own[root]:
		return nil
	case isExpect && len(words) <= 1, isExpect && words[0] == "chai":
		chain, ok := chainAssertion("@"+members+"(%)", a.shown+"()", s.masked[closingParenthesis(s.masked, offset):], trusted || !bound)
		if !ok {
			return nil
		}
		a.shown, a.code = chain.shown, chain.code
		return []jsAssertion{a}
	case failingArguments[last] == "":
		return nil
	case trusted && (isNodeAssert(binding.module) || binding.module == "uvu/assert" || slices.Contains(words, "assert")):
	case s.receiver && (!bound || binding.module == "tap") && len(words) == 2 && (len(root) <= 2 || root == "assert" || root == "test"),
		!bound && len(words) == 3 && words[1] == "assert" && root != "chai":
		a.onReceiver, a.local = true, ""
	case !trusted && len(words) == 2 && root == "assert" && !s.helper:
	default:
		return nil
	}
	a.code = "return @" + members + "(" + failingArguments[last] + ");"
	return []jsAssertion{a}
}

// closingParenthesis returns the offset just past the parenthesis that closes the one before offset, if that is near.
func closingParenthesis(masked string, offset int) int {
	const mostBytes = 4000
	for i, depth := offset, 1; i < min(len(masked), offset+mostBytes); i++ {
		switch masked[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(masked)
}

// chainAssertion imitates the chain at the start of text, such as .to.deep.equal(...). start has % for the actual value.
// A negation is imitated only where the library is known, since a home-made one might accept it.
func chainAssertion(start, shown, text string, known bool) (jsAssertion, bool) {
	m := jsChain.FindStringSubmatch(text[:min(len(text), 400)])
	if m == nil {
		return jsAssertion{}, false
	}
	chain := squeeze(m[1])
	words := strings.Split(chain, ".")[1:]
	last, words := words[len(words)-1], words[:len(words)-1]
	values := failingMatchers[last]
	if i := slices.Index(words, "not"); i >= 0 {
		if values = failingNegations[last]; !known || slices.Contains(words[i+1:], "not") {
			values = ""
		}
	}
	actual, arguments, ok := strings.Cut(values, "|")
	if !ok || slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(chainWords, word) }) || m[2] == "" && arguments != "" {
		return jsAssertion{}, false
	}
	switch {
	case slices.Contains(words, "rejects"):
		actual = "Promise.resolve(A)"
	case slices.Contains(words, "resolves") || slices.Contains(words, "eventually"):
		actual = "Promise.resolve(" + actual + ")"
	}
	code := strings.Replace(start, "%", actual, 1) + chain
	if m[2] != "" {
		return jsAssertion{shown: shown + chain, code: "return " + code + "(" + arguments + ");"}, true
	}
	// Chai asserts when the property is read. In other libraries that does nothing, and must not pass for forgery.
	return jsAssertion{shown: shown + chain, code: "var result = " + code + `; if (typeof result != "object") throw new Error(A); return result;`}, true
}
