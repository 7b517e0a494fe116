package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/nektos/act/pkg/exprparser"
	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

const (
	maxExpressionBytes = 21000 // GitHub's limit
	maxTextBytes       = 1 << 20
)

var errTooLong = errors.New("an expression gives more than 1 MiB")

// parse reads the expression that source starts with, up to its "}}".
func parse(source string) (expr actionlint.ExprNode, rest string, err error) {
	lexer := actionlint.NewExprLexer(source[:min(len(source), maxExpressionBytes)])
	expr, fault := actionlint.NewExprParser().Parse(lexer)
	if fault != nil {
		written, _, _ := strings.Cut(source, "}}")
		return nil, "", fmt.Errorf("the expression %.80q is malformed", strings.TrimSpace(written))
	}
	return expr, source[lexer.Offset():], nil
}

// sole parses a template that is one expression and nothing else.
func sole(template string) (actionlint.ExprNode, bool) {
	source, ok := strings.CutPrefix(strings.TrimSpace(template), "${{")
	if !ok {
		return nil, false
	}
	expr, rest, err := parse(source)
	return expr, err == nil && rest == ""
}

// filler fills in the templates of one job or step, and keeps the first error.
type filler struct {
	scope
	err error
}

func (f *filler) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *filler) known(expr actionlint.ExprNode) any {
	value, err := f.eval(expr)
	f.fail(err)
	u, open := value.(unknown)
	switch {
	case !open:
		return value
	case u.reach == untilRun:
		return workflow.Unknown
	case u.reach != openGate:
		f.fail(u)
	}
	return ""
}

func (f *filler) text(template scalar) string {
	var out strings.Builder
	for rest := string(template); out.Len() <= maxTextBytes; {
		before, source, found := strings.Cut(rest, "${{")
		if out.WriteString(before); !found {
			return out.String()
		}
		expr, after, err := parse(source)
		if err != nil {
			f.fail(err)
			return ""
		}
		out.WriteString(text(f.known(expr)))
		rest = after
	}
	f.fail(errTooLong)
	return ""
}

// node fills in a value of any shape. A sole expression keeps its type.
func (f *filler) node(n node) node {
	if n.Raw == nil {
		return n
	}
	filled := *n.Raw
	filled.Content = nil
	for _, child := range n.Raw.Content {
		filled.Content = append(filled.Content, f.node(workflow.Follow(child)).Raw)
	}
	if !strings.Contains(filled.Value, "${{") {
		return node{Raw: &filled}
	}
	expr, ok := sole(filled.Value)
	if !ok {
		filled.Value = f.text(scalar(filled.Value))
		return node{Raw: &filled}
	}
	value := f.known(expr)
	// Legs are named in the order of their keys, which only the JSON's text has.
	if call, ok := expr.(*actionlint.FuncCallNode); ok && f.err == nil && strings.EqualFold(call.Callee, "fromJSON") {
		var ordered node
		if decode([]byte(text(f.known(call.Args[0]))), &ordered) == nil && ordered.Raw != nil {
			return ordered
		}
	}
	if s, ok := value.(string); ok {
		return node{Raw: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}}
	}
	f.fail(filled.Encode(value))
	return node{Raw: &filled}
}

// env lays a mapping over the inherited variables, which its values can read.
func (f *filler) env(inherited map[string]string, mapping node) map[string]string {
	f.scope = f.with("env", objectOf(inherited))
	all := map[string]string{}
	maps.Copy(all, inherited)
	maps.Copy(all, textsOf(f.node(mapping)))
	f.scope = f.with("env", objectOf(all))
	return all
}

func textsOf(mapping node) map[string]string {
	all := map[string]string{}
	for name, value := range mapping.Pairs() {
		all[name] = value.Text()
	}
	return all
}

func objectOf(texts map[string]string) object {
	all := make(object, len(texts))
	for name, value := range texts {
		all[name] = value
	}
	return all
}

// holds evaluates an `if`. One that hangs on an unknown value holds, up to a reach.
func (s scope) holds(condition scalar, upTo reach) (bool, error) {
	source := cmp.Or(strings.TrimSpace(string(condition)), "success()")
	expr, ok := sole(source)
	if !ok {
		if strings.Contains(source, "${{") { // text round an expression is a string, and so true
			return !s.failed, nil
		}
		var err error
		if expr, _, err = parse(source + "}}"); err != nil {
			return false, err
		}
	}
	asksStatus := false
	actionlint.VisitExprNode(expr, func(n, _ actionlint.ExprNode, _ bool) {
		if call, ok := n.(*actionlint.FuncCallNode); ok {
			_, isStatus := statuses(false)[strings.ToLower(call.Callee)]
			asksStatus = asksStatus || isStatus
		}
	})
	if s.failed && !asksStatus {
		return false, nil
	}
	value, err := s.eval(expr)
	if u, open := value.(unknown); open {
		if u.reach > upTo {
			return false, u
		}
		return true, nil
	}
	return exprparser.IsTruthy(value), err
}
