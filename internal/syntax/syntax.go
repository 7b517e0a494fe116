// Package syntax cuts source into tokens: enough to tell code from strings and
// comments, and to pair brackets. It knows no language; the caller passes one.
// Tokens must do, since parsers for every language need cgo or a committed binary.
// It imports no other package of ours.
package syntax

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Language says how one family of syntax is read.
type Language struct {
	Extensions []string // of its files, each with its dot
	// Scanners are tried in order. The first that fits the whole source is used, or else the last.
	Scanners []Scanner
	// Unquote gives what a String or a Regex says.
	Unquote func(literal string) string
}

// Reads reports whether a file is of this language, by its name. A nil Language reads none.
func (l *Language) Reads(name string) bool {
	return l != nil && slices.Contains(l.Extensions, path.Ext(name))
}

// Scanner reports the literals and comments of a source by their offsets, in order, until found returns
// false. It may leave out the code between them, which is cut into tokens in the same way for all languages.
type Scanner func(source string, found func(kind Kind, start, end int) bool)

// What a Scanner may report besides the kinds of token.
const (
	Code      Kind = iota + Comment + 1
	Prose          // cut like code, but its brackets pair with nothing
	Continued      // more of the token before
	Invalid        // cut like code, and sets File.Err
	unread         // the rest of the source
)

// ErrTooLong is a File's Err if the search for literals and comments gave up, and the rest was cut like code.
var ErrTooLong = errors.New("it has too many strings and comments")

const byteOrderMark = "\ufeff"

// Lex cuts source into tokens. It takes any bytes. With a nil language, all of them are code.
func Lex(language *Language, source string) *File {
	scanners := []Scanner{func(string, func(Kind, int, int) bool) {}}
	if language != nil {
		scanners = language.Scanners
	}
	text := strings.TrimPrefix(source, byteOrderMark)
	skipped := len(source) - len(text)
	var b builder
	for i, scan := range scanners {
		b = builder{File: &File{Language: language, Source: source, Balanced: true}, at: skipped, line: 1}
		scan(text, func(kind Kind, start, end int) bool {
			b.add(kind, skipped+start, skipped+end)
			return b.Err == nil || i == len(scanners)-1
		})
		if b.Err == nil || errors.Is(b.Err, ErrTooLong) {
			break
		}
	}
	b.cut(len(source), true)
	b.Balanced = b.Balanced && len(b.open) == 0
	return b.File
}

// builder fills a File up to an offset.
type builder struct {
	*File
	at, line int
	open     []int // the tokens of unclosed brackets
}

func (b *builder) add(kind Kind, start, end int) {
	if kind == Code {
		return
	}
	b.cut(start, true)
	switch kind {
	case unread:
		b.Err = ErrTooLong
	case Invalid:
		if b.Err == nil {
			b.Err = fmt.Errorf("line %d cannot be read as code", b.line)
		}
	case Prose:
		b.cut(end, false)
	case Continued:
		last := &b.Tokens[len(b.Tokens)-1]
		last.Text = b.Source[last.Start:end]
		b.advance(end)
	default:
		b.emit(kind, end)
	}
}

func (b *builder) advance(end int) {
	b.at, b.line = end, b.line+strings.Count(b.Source[b.at:end], "\n")
}

func (b *builder) emit(kind Kind, end int) {
	token := Token{Kind: kind, Text: b.Source[b.at:end], Start: b.at, Line: b.line, Partner: len(b.Tokens)}
	if kind == Comment {
		b.Comments = append(b.Comments, token)
	} else {
		b.Tokens = append(b.Tokens, token)
	}
	b.advance(end)
}

var operators = strings.Fields(`=== !== ... ??= ||= &&= == != <= >= => -> :: := && || ?? ?.
	+= -= *= /= %= |= &= ^= ++ --`)

// cut makes words, numbers and punctuation of the source up to end.
func (b *builder) cut(end int, pairs bool) {
	for b.at < end {
		switch rest := b.Source[b.at:end]; {
		case rest[0] <= ' ':
			b.advance(b.at + 1)
		case isDigit(rest[0]):
			length := wordLength(rest)
			if length+1 < len(rest) && rest[length] == '.' && isDigit(rest[length+1]) {
				length += 1 + wordLength(rest[length+1:])
			}
			b.emit(Number, b.at+length)
		case isWordByte(rest[0]):
			b.emit(Word, b.at+wordLength(rest))
		case pairs && strings.IndexByte("([{}])", rest[0]) >= 0:
			b.bracket(rest[0])
		default:
			length := 1
			starts := func(operator string) bool { return operator[0] == rest[0] && strings.HasPrefix(rest, operator) }
			if i := slices.IndexFunc(operators, starts); i >= 0 {
				length = len(operators[i])
			}
			b.emit(Punct, b.at+length)
		}
	}
}

func (b *builder) bracket(c byte) {
	this, last := len(b.Tokens), len(b.open)-1
	b.emit(Punct, b.at+1)
	switch closes := strings.IndexByte(")]}", c); {
	case closes < 0:
		b.open = append(b.open, this)
	case last < 0 || b.Tokens[b.open[last]].Text[0] != "([{"[closes]:
		b.Balanced = false
	default:
		b.Tokens[b.open[last]].Partner, b.Tokens[this].Partner = this, b.open[last]
		b.open = b.open[:last]
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

func wordLength(text string) (length int) {
	for length < len(text) && isWordByte(text[length]) {
		length++
	}
	return length
}
