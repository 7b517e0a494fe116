package lexer

import (
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

var operators = []string{
	"===", "!==", "...", "??=", "||=", "&&=", "==", "!=", "<=", ">=", "=>", "->", "::", ":=", "&&", "||", "??", "?.",
	"+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "++", "--",
}

type scanner struct {
	*File
	at, line int
	open     []int        // the tokens of unclosed brackets
	holes    map[int]bool // which of them open a template's ${...}
	// unclosed holds, for a delimiter, the offset up to which a search for its pair
	// has failed. Searching again from within would take quadratic time.
	unclosed [256]int
}

// Lex cuts source into tokens. What it cannot make sense of becomes punctuation.
func Lex(language Language, source string) *File {
	s := scanner{File: &File{Language: language, Source: source, Balanced: true}, line: 1, holes: map[int]bool{}}
	s.at = len(source) - len(strings.TrimPrefix(source, byteOrderMark))
	for s.at < len(source) {
		switch c := source[s.at]; {
		case c == '\n':
			s.line++
			s.at++
		case c <= ' ':
			s.at++
		default:
			s.token(c)
		}
	}
	s.Balanced = s.Balanced && len(s.open) == 0
	return s.File
}

func (s *scanner) token(c byte) {
	if end := s.comment(); end > 0 {
		s.emit(Comment, end)
	} else if end := s.quoted(); end > 0 {
		s.emit(String, end)
	} else if end := s.regex(); end > 0 {
		s.emit(Regex, end)
	} else {
		s.plain(c)
	}
}

func (s *scanner) plain(c byte) {
	switch {
	case c == '`' && s.Language == JavaScript:
		s.template(s.at + 1)
	case isDigit(c):
		end := s.wordEnd(s.at)
		if end+1 < len(s.Source) && s.Source[end] == '.' && isDigit(s.Source[end+1]) {
			end = s.wordEnd(end + 1)
		}
		s.emit(Number, end)
	case isWordByte(c), c == '\'' && s.Language == Rust:
		s.emit(Word, s.wordEnd(s.at+1))
	case c == '(' || c == '[' || c == '{':
		s.openBracket()
	case c == ')' || c == ']' || c == '}':
		s.closeBracket(c)
	default:
		length := 1
		if i := slices.IndexFunc(operators, s.sees); i >= 0 {
			length = len(operators[i])
		}
		s.emit(Punct, s.at+length)
	}
}

func (s *scanner) sees(text string) bool { return strings.HasPrefix(s.Source[s.at:], text) }

func (s *scanner) emit(kind Kind, end int) {
	token := Token{Kind: kind, Text: s.Source[s.at:end], Start: s.at, Line: s.line, Partner: len(s.Tokens)}
	if kind == Comment {
		s.Comments = append(s.Comments, token)
	} else {
		s.Tokens = append(s.Tokens, token)
	}
	s.at, s.line = end, s.line+strings.Count(token.Text, "\n")
}

func (s *scanner) openBracket() {
	s.open = append(s.open, len(s.Tokens))
	s.emit(Punct, s.at+1)
}

func (s *scanner) closeBracket(c byte) {
	s.emit(Punct, s.at+1)
	last := len(s.open) - 1
	if last < 0 || s.Tokens[s.open[last]].Text[0] != "([{"[strings.IndexByte(")]}", c)] {
		s.Balanced = false
		return
	}
	opener, closer := s.open[last], len(s.Tokens)-1
	s.open = s.open[:last]
	s.Tokens[opener].Partner, s.Tokens[closer].Partner = closer, opener
	if s.holes[opener] {
		s.template(s.at)
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

func (s *scanner) wordEnd(from int) int {
	for from < len(s.Source) && isWordByte(s.Source[from]) {
		from++
	}
	return from
}

// past returns the offset after the next closer, or the end of the source.
func (s *scanner) past(closer string, from int) int {
	if i := strings.Index(s.Source[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(s.Source)
}

// comment returns the end of the comment that starts here, or 0.
func (s *scanner) comment() int {
	python := s.Language == Python
	switch {
	case python && s.sees("#"), !python && s.sees("//"), s.at == 0 && s.sees("#!/"):
		return s.at + len(strings.TrimRight(s.Source[s.at:s.past("\n", s.at)], "\r\n"))
	case python || !s.sees("/*"):
		return 0
	case s.Language != Rust:
		return s.past("*/", s.at+2)
	}
	for i, depth := s.at, 0; i+1 < len(s.Source); i++ {
		switch s.Source[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s.Source)
}
