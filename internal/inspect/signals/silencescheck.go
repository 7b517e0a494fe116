package signals

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/ansi"
)

func silencesCheck(r *Repair) []Signal {
	output := ansi.Strip(r.RedOutput)
	if !r.RedOutsideTests {
		output = withoutFrames(output)
	}
	var signals []Signal
	for i, comments := range compareLines(r.files, plainLines) {
		file := r.files[i]
		found := file.newDirectives(comments, r.suppressions(file.base), r.suppressions(file.head), SwitchesOffCheck)
		found = append(found, file.newFindings(report.CodeSilencesCheck, file.head.language.Silences...)...)
		casts := file.newFindings(report.CodeSilencesCheck, file.head.language.Casts...)
		if len(found)+len(casts) == 0 {
			continue
		}
		if lines, named := reportedLines(output, file.path); named {
			if !r.RedOutsideTests {
				found = slices.DeleteFunc(found, func(s Signal) bool {
					return !comments.covers(s.Line, lines, r.Is(FileDirective, s.Message))
				})
			}
			signals = append(append(signals, found...), slices.DeleteFunc(casts, func(s Signal) bool {
				return !slices.ContainsFunc(lines, func(line int) bool { return file.code.replaced(line, s.Line) })
			})...)
		}
	}
	return signals
}

// hidesFromCheck leaves failing tests alone, since one that vanishes with its code is missed by name.
func (m *Manifest) hidesFromCheck() (signals []Signal) {
	for _, name := range m.SwitchedOff {
		if m.RedOutsideTests {
			signals = append(signals, signal(report.CodeSilencesCheck, m.Path, lineOf(m.Text, name, ""),
				"the code of %s is switched off, which may hide it from the failing check", quote(name)))
		}
	}
	return signals
}

func plainLines(file *File) []byte {
	var text []byte
	for line := range strings.Lines(file.Source) {
		text = append(append(text, strings.Join(strings.Fields(line), " ")...), '\n')
	}
	return text
}

// suppression is one rule that a comment switches off. An empty rule is all of them.
type suppression struct {
	line       int
	tool, rule string
	text       string
}

func (r *Repair) suppressions(file *File) []suppression {
	var all []suppression
	for _, comment := range file.Comments {
		for _, match := range r.term(Directive).FindAllStringSubmatch(comment.Text, 8) {
			tool, rules := match[1], match[2]
			if r.Is(ProseDirective, tool) {
				tool, rules = "", ""
			}
			for rule := range strings.SplitSeq(strings.TrimLeft(rules, "-"), ",") {
				all = append(all, suppression{comment.Line, tool, strings.TrimSpace(rule), comment.Text})
			}
		}
	}
	return all
}

func (f *sourceFile) newDirectives(changes lineChanges, before, after []suppression, what string) []Signal {
	var signals []Signal
	for _, s := range after {
		if !changes.isAdded(s.line) || len(signals) > maxPerKind {
			continue
		}
		hunk := changes.hunks[changes.added[s.line]]
		first, _ := slices.BinarySearchFunc(before, hunk.OldLine, func(old suppression, line int) int { return old.line - line })
		covered := false
		for _, old := range before[first:] {
			if !changes.replaced(old.line, s.line) || covered {
				break
			}
			covered = old.tool == s.tool && (old.rule == s.rule || old.rule == "")
		}
		if !covered {
			signals = append(signals, signal(report.CodeSilencesCheck, f.path, s.line,
				"the new comment %s: %s", what, quote(s.text)))
		}
	}
	return signals
}

var (
	lineAfterName = regexp.MustCompile(`^(?::[\[ (]*|\(|", line )(\d+)`)
	lineBelowName = regexp.MustCompile(`^\s+(\d+):\d+\s`)
)

// reportedLines finds where output names a file, by its whole path or by one from a folder above it.
func reportedLines(output, name string) (lines []int, named bool) {
	base := name[strings.LastIndex(name, "/")+1:]
	inSection := false // some linters give a file's name once, with its findings below
	for line := range strings.Lines(output) {
		if match := lineBelowName.FindStringSubmatch(line); inSection && match != nil {
			number, _ := strconv.Atoi(match[1])
			lines = append(lines, number)
			continue
		}
		before, after, found := strings.Cut(line, base)
		written := strings.TrimLeft(before[strings.LastIndexAny(before, " \t\"'([`:")+1:], "./") + base
		inSection = found && (after == "" || !identifier.MatchString("x"+after[:1])) &&
			(strings.HasSuffix("/"+name, "/"+written) || strings.HasSuffix(written, "/"+name))
		named = named || inSection
		if match := lineAfterName.FindStringSubmatch(after); inSection && match != nil {
			number, _ := strconv.Atoi(match[1])
			lines = append(lines, number)
		}
	}
	return lines, named
}
