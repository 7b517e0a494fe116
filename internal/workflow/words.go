package workflow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Words splits a command line, such as a service's options, as a shell would.
func Words(line string) []string {
	var words []string
	if tooComplex(line) {
		return nil
	}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			break
		}
		words = append(words, literal(word.Parts, line))
	}
	return words
}

// literal drops a word's quotes, and keeps any expansion as it is written.
func literal(parts []syntax.WordPart, source string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts, source))
		case *syntax.Lit:
			text.WriteString(unescape.Replace(part.Value))
		default:
			if start, end := int(part.Pos().Offset()), int(part.End().Offset()); start <= end && end <= len(source) {
				text.WriteString(source[start:end])
			}
		}
	}
	return text.String()
}

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, `\ `, ` `)
