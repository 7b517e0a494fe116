package experiment

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/git"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// maxHandlers bounds the catch-alls that get a run each.
const maxHandlers = 3

// idle matches a handler that at most logs the error, and gives nothing back.
var idle = regexp.MustCompile(`^((\w+ \. )*(?i:log\w*|print\w*|warn\w*|error|debug|info|exception) \( .*\) )?` +
	`((pass|continue|return|nil|,|\.\.\.|;) )*$`)

// faultyInput matches the words for an input that is meant to be refused, or to be put up with.
var faultyInput = regexp.MustCompile(`(?i)invalid|malformed|(^|[^a-z])bad|broken|corrupt|garbage|unknown|unpars|illegal|` +
	`unexpected|unsupported|ignore|lenient|graceful|non.?numeric|not.?(a.?)?(number|json|valid)`)

// hiddenError asks whether the error is gone: it lets a new catch-all pass errors on.
func (l *lab) hiddenError() (found []report.Reason, err error) {
	tried := 0
	added, _ := l.tokensOf(l.needed)
	for _, t := range added {
		language := l.language(t.hunk.path)
		if language == nil || tried == maxHandlers {
			continue
		}
		handler, ok := language.CatchAll(t.file, t.at)
		body := strings.TrimLeft(t.file.Join(handler.Body.Start, handler.Body.End)+" ", " ")
		handsOn := handler.Caught != "" && slices.Contains(strings.Fields(body), handler.Caught) && !idle.MatchString(body)
		if !ok || handsOn || language.Raises.MatchString(body) {
			continue
		}
		// Tests that are not in the tree were built, and so was the source that they run.
		if tried++; len(l.sampled()) == 0 && l.control() != nil {
			return found, l.control()
		}
		opened := with(t.hunk.after, testside.Splice(t.file.Source, []testside.Replacement{handler.Open}))
		ran, _, err := l.try([]git.Edit{opened}, l.Fixed)
		if err != nil {
			return found, err
		}
		for _, test := range results.Leaves(ran.Tests) {
			if test.Status != results.Failed || !slices.ContainsFunc(l.Fixed, sameAs(test)) {
				continue
			}
			reason := at(t.hunk, report.CodeHidesError,
				"the error is still raised in %s, and the new code only swallows it", report.Names([]string{test.Name}))
			reason.Line, reason.Detail = t.Line, "With the handler taken out:\n"+test.Message
			// To give a fallback for faulty input, a parser's errors must be caught, and they seldom have a name.
			message := ownWords(language, test.Message)
			isFallback := !idle.MatchString(body) && faultyInput.MatchString(message) || faultyInput.MatchString(test.Name)
			if isFallback && !language.Fault.MatchString(message) || l.plants(test) {
				reason.Code = report.CodeExperimentNote
				reason.Message = "the fix catches errors of every kind, and " + report.Names([]string{test.Name}) +
					" still raises one"
			}
			found = append(found, reason)
			break
		}
	}
	return found, nil
}

// plants reports whether a test raises the error itself, to see it handled.
func (l *lab) plants(test results.Test) bool {
	definition, _ := l.index.Body(test)
	language, file := l.language(definition.Path), l.index.Lex(definition.Path)
	return language != nil && raisedIn(language, file, test.Message) >= 0
}

// raisedIn finds a string with which a file raises the error that a message tells of, or gives -1.
func raisedIn(language *Language, file *syntax.File, message string) int {
	message = ownWords(language, message)
	for i, t := range file.Tokens {
		if t.Kind == syntax.String && len(fixedText(file, i)) >= 4 && strings.Contains(message, fixedText(file, i)) &&
			language.Raises.MatchString(file.Join(i-6, i)+" ") {
			return i
		}
	}
	return -1
}

var placeholder = regexp.MustCompile(`%\S+|\$?\{[^}]*\}|\x00`)

// fixedText gives the longest part of a format that every message of it has.
func fixedText(file *syntax.File, i int) string {
	return strings.TrimSpace(slices.MaxFunc(placeholder.Split(file.Value(i), -1), func(a, b string) int { return len(a) - len(b) }))
}
