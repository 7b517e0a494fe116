package workflow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Parts splits a step into one for each of its top-level statements and each
// link of an && chain. A script that cannot be split stays whole.
func (s Step) Parts() []Step {
	if tooNested(s.Run) {
		return []Step{s}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(s.Run), "")
	if err != nil {
		return []Step{s}
	}
	var parts []Step
	var split func(statement *syntax.Stmt)
	split = func(statement *syntax.Stmt) {
		if chain, ok := statement.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt && !statement.Negated && !statement.Background {
			split(chain.X)
			split(chain.Y)
			return
		}
		var text strings.Builder
		_ = syntax.NewPrinter(syntax.Indent(2)).Print(&text, statement) // a Builder takes every write
		part := s
		part.Run = strings.TrimSpace(text.String())
		parts = append(parts, part)
	}
	for _, statement := range file.Stmts {
		split(statement)
	}
	return parts
}
