package signals

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/ansi"
	"github.com/repair-verify/repair-verify/internal/support/files"
)

// newNames is what the repair's source defines, and what its tests name.
type newNames struct {
	*Repair
	defined, named map[string]bool
	index          *testside.Index
	lexed          map[string]*File
}

// Failure is a failed test, as the repair writes it.
type Failure struct {
	Message string
	File    *File
	// Used are the words of the test, and Blamed those of the message and of the line on which it failed.
	Used, Blamed map[string]bool
}

// NeedingNewNames reads red, the results of the repair's tests on the base's source. If they are red only for want
// of symbols and modules that the repair defines, which proves no fix, it returns those names, sorted.
// in.RedOutput is that run's output, where some runners leave the reason why a suite did not load.
func NeedingNewNames(in Input, red results.Set) ([]string, error) {
	r, err := load(in)
	if err != nil {
		return nil, err
	}
	n := gatherNewNames(r)
	var names []string
	suites, isOtherFault := map[string]bool{"": true}, false
	note := func(suite string, lacked []string) {
		names, suites[suite], isOtherFault = append(names, lacked...), true, isOtherFault || len(lacked) == 0
	}
	failed := slices.DeleteFunc(slices.Clone(red.Tests), func(t results.Test) bool { return t.Status != results.Failed })
	for _, test := range results.Leaves(failed) {
		note(test.Suite, n.lackedBy(test))
	}
	for _, problem := range red.Broken {
		note(problem.Suite, n.missingIn(problem.Message+"\n"+in.RedOutput))
	}
	if isOtherFault || slices.ContainsFunc(red.CutShort, func(p results.Problem) bool { return !suites[p.Suite] }) {
		return nil, r.err
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), r.err
}

func gatherNewNames(r *Repair) *newNames {
	n := &newNames{r, map[string]bool{}, map[string]bool{}, r.Rules.Index(r.Head), map[string]*File{}}
	for _, file := range r.files {
		for i, token := range file.head.Tokens {
			isUse := file.head.Has(i-1, ".") && !file.head.Has(i+1, "=")
			if file.code.isAdded(token.Line) && !isUse {
				n.defined[strings.Trim(token.Text, `"'`)] = true
			}
		}
	}
	source := r.Rules.Source(r.Head)
	for _, name := range r.Changed {
		if !r.Rules.Is(name) && files.Exists(r.Head, name) && !files.Exists(r.Base, name) {
			for part := range strings.SplitSeq(name, "/") {
				n.defined[r.lastName(part)] = true
			}
		}
		if r.languageOf(name) == nil {
			continue
		}
		// What is blank in a file's source is its test side.
		text := []byte(r.Read(r.Head, name))
		own, err := source(name)
		r.err = cmp.Or(r.err, err)
		own = strings.TrimPrefix(own, "\ufeff")
		for i := range min(len(own), len(text)) {
			if own[i] == text[i] {
				text[i] = ' '
			}
		}
		maps.Copy(n.named, wordsOf(string(text)))
		maps.Copy(n.named, Words(strings.Join(dashed.FindAllString(string(text), -1), " ")))
	}
	return n
}

func (n *newNames) lackedBy(test results.Test) []string {
	message := ansi.Strip(test.Message)
	body, _ := n.index.Body(test)
	// An error that comes out of old code is a fault of that code, unless the test itself asked for the name.
	names, used := n.missingIn(message), wordsOf(body.Source)
	if n.passesThroughSource(message) {
		names = slices.DeleteFunc(names, func(name string) bool { return !used[name] })
	}
	name := cmp.Or(body.Path, test.Suite)
	language := n.languageOf(name)
	if len(names) > 0 || language == nil || language.ReadsMissing == nil {
		return names
	}
	if n.lexed[name] == nil {
		n.lexed[name] = lex(language, n.Read(n.Head, name))
	}
	blamed, lines := message, strings.Split(body.Source, "\n")
	if at := test.Line - body.Line; test.File == body.Path && test.Line > 0 && at >= 0 && at < len(lines) {
		blamed += " " + lines[at]
	}
	failure := Failure{message, n.lexed[name], used, wordsOf(blamed)}
	for _, file := range n.files {
		names = append(names, language.ReadsMissing(failure, file.base.File, file.head.File)...)
	}
	return names
}

// missingIn returns the names that a message says are missing, if the tests use them and the repair defines them.
func (n *newNames) missingIn(message string) []string {
	var names []string
	for _, l := range n.Languages {
		if l.MissingName == nil {
			continue
		}
		for _, match := range l.MissingName.FindAllStringSubmatch(ansi.Strip(message), maxPerKind) {
			if name := n.lastName(strings.Join(match[1:], "")); n.defined[name] && n.named[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

var (
	word   = regexp.MustCompile(`[\w$]+`)
	dashed = regexp.MustCompile(`[\w$-]+`)
	place  = regexp.MustCompile(`([\w./-]+\.\w+)(?::|", line )\d`)
)

func (n *newNames) passesThroughSource(message string) bool {
	for _, match := range place.FindAllStringSubmatch(message, maxPerKind) {
		for name, more := match[1], true; more; _, name, more = strings.Cut(name, "/") {
			if files.Exists(n.Base, name) && !n.Rules.Is(name) {
				return true
			}
		}
	}
	return false
}

// lastName returns the last part of a qualified name or of a module's path.
func (r *Repair) lastName(text string) string {
	if r.languageOf(text) != nil || r.Is(DataModule, text) {
		text = strings.TrimSuffix(text, path.Ext(text))
	}
	return text[strings.LastIndexAny(text, "./:")+1:]
}

func wordsOf(text string) map[string]bool {
	return Words(strings.Join(word.FindAllString(text, -1), " "))
}
