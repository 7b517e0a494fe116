package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of a policy file. The last two are counted with aliases expanded.
const (
	maxFileBytes     = 1 << 20
	maxDepth         = 32
	maxValues        = 100_000
	maxExpandedBytes = 8 << 20
)

// mistake is an error at a line of the policy.
type mistake struct {
	line    int
	message string
}

func (m *mistake) Error() string { return m.message }

func at(node *yaml.Node, format string, args ...any) error {
	return &mistake{node.Line, fmt.Sprintf(format, args...)}
}

// quote keeps a value on one short line, whatever it holds.
func quote(value string) string {
	const most = 80
	if runes := []rune(value); len(runes) > most {
		value = string(runes[:most]) + "..."
	}
	return strconv.Quote(value)
}

// document returns the file's one document with its aliases resolved, or nil if it has none.
func document(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxMistake(err, data)
		}
		if len(next.Content) == 0 || isNull(next.Content[0]) {
			continue
		}
		if root != nil {
			return nil, at(&next, `a second YAML document begins here; remove the "---"`)
		}
		root = next.Content[0]
	}
	if root == nil {
		return nil, nil
	}
	return root, new(expansion).resolve(root, 1)
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

func syntaxMistake(err error, data []byte) error {
	line, cause := 0, err.Error()
	if match := syntaxError.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1]) // no line is line 0
		cause = match[2]
	}
	cure := `check the indentation, and quote values that hold ": " or start with *, @, [ or {`
	switch {
	case strings.Contains(cause, "UTF-"), strings.Contains(cause, "control characters"):
		return &mistake{line, "not valid YAML: " + cause + "; save the file as UTF-8 text"}
	case strings.Contains(cause, "max depth"):
		return &mistake{max(line, 1), tooDeep}
	case bytes.ContainsRune(data, '\u00a0'):
		cure = "replace the file's no-break spaces with plain ones"
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")):
		cure = "remove the Markdown fence around the policy"
	case bytes.Contains(data, []byte("\n\t")):
		cure = "indent with spaces, not tabs"
	}
	// The parser gives no line for a fault in the first, or for an unknown anchor.
	if _, anchor, ok := strings.Cut(cause, "unknown anchor '"); ok {
		anchor, _, _ = strings.Cut(anchor, "'")
		before, _, _ := bytes.Cut(data, []byte("*"+anchor))
		line = bytes.Count(before, []byte("\n")) + 1
	}
	return &mistake{max(line, 1), fmt.Sprintf("not valid YAML: %.200s; %s", cause, cure)}
}

var tooDeep = fmt.Sprintf("values nest more than %d deep; flatten them, and let no alias refer to itself", maxDepth)

// expansion counts what a document amounts to once its aliases are expanded.
type expansion struct{ values, bytes int }

func (e *expansion) resolve(node *yaml.Node, depth int) error {
	e.values++
	e.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return at(node, "%s", tooDeep)
	case e.values > maxValues, e.bytes > maxExpandedBytes:
		return at(node, "with its aliases expanded the policy holds more than %d values or %s; shorten it",
			maxValues, FormatSize(maxExpandedBytes))
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		return at(node, "%s is read as a YAML tag; quote the value", quote(node.Tag))
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := e.resolve(node.Content[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return quote(node.Value)
	}
}

// items returns a list's items, and takes any other value for a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return slices.DeleteFunc(slices.Clone(node.Content), isNull)
	}
	return []*yaml.Node{node}
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping in file order, followed by what its "<<" keys merge in.
func entries(node *yaml.Node) ([]entry, error) {
	if node.Kind != yaml.MappingNode {
		return nil, at(node, `found %s; write lines of the form "key: value"`, describe(node))
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		switch first, seen := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, at(key, "found %s in place of a key; quote a value that starts with [ or {", describe(key))
		case key.ShortTag() == "!!merge":
			for _, source := range items(value) {
				more, err := entries(source)
				if err != nil {
					return nil, err
				}
				merged = append(merged, more...)
			}
		case seen:
			return nil, at(key, "duplicate key %s, first set on line %d; keep one", quote(key.Value), first)
		default:
			lines[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, pair := range merged {
		if _, seen := lines[pair.key.Value]; !seen {
			lines[pair.key.Value] = pair.key.Line
			own = append(own, pair)
		}
	}
	return own, nil
}

// lookup finds a key that has a value.
func lookup(pairs []entry, name string) (entry, bool) {
	for _, pair := range pairs {
		if pair.key.Value == name && !isNull(pair.value) {
			return pair, true
		}
	}
	return entry{}, false
}

// withoutExtensions drops the "x-" keys, which exist to hold anchors.
func withoutExtensions(pairs []entry) []entry {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair entry) bool { return strings.HasPrefix(pair.key.Value, "x-") })
}
