package jvm

import (
	"regexp"

	"github.com/repair-verify/repair-verify/internal/experiment"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

// Experiments implements ecosystem.Language.
func (Ecosystem) Experiments() *experiment.Language {
	return &experiment.Language{
		Syntax: Syntax, Title: "test%s", Separator: "\n", CatchAll: catchAll,
		Raises: regexp.MustCompile(`\b(throw|\w*Exception \(|(error|require|check)\w* \() `),
		Fault:  regexp.MustCompile(`NullPointer|OutOfBounds|ClassCast|ArithmeticException|StackOverflow`),
	}
}

var anyError = lazily(`^(Exception|RuntimeException|Throwable)$`)

// catchAll finds `catch (Exception e) {` and Kotlin's `catch (e: Exception) {`.
func catchAll(file *syntax.File, i int) (experiment.CatchAll, bool) {
	open := file.Next(i + 1)
	if !file.Has(i, "catch", "(") || !file.Has(open, "{") {
		return experiment.CatchAll{}, false
	}
	kind, caught := file.At(open-3).Text, file.At(open-2).Text
	// The condition keeps the code after it reachable, and the wrapper spares the method a throws clause.
	rethrow := " if (" + caught + " != null) { throw new RuntimeException(" + caught + "); }"
	if kind == ":" {
		kind, caught = caught, file.At(open-4).Text
		rethrow = " throw " + caught + ";"
	}
	return experiment.CatchAll{Open: experiment.Insert(file.At(open).End(), rethrow), Caught: caught,
		Body: testside.Span{Start: open + 1, End: file.At(open).Partner}}, anyError().MatchString(kind)
}
