package lexer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var stringPrefixes = map[Language]string{Python: "rRbBfFuUtT", Rust: "rbc"}

// quoted returns the end of the string or character literal that starts here, or 0.
func (s *scanner) quoted() int {
	from := s.at
	for from < min(s.at+2, len(s.Source)) && strings.IndexByte(stringPrefixes[s.Language], s.Source[from]) >= 0 {
		from++
	}
	rest := s.Source[from:]
	switch {
	case rest == "":
		return 0
	case s.Language == Rust:
		return s.rustLiteral(from)
	case s.Language == Go && rest[0] == '`':
		return s.past("`", from+1)
	case s.Language == Python && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")):
		return s.delimited(from, rest[:3], true)
	case rest[0] == '"' || rest[0] == '\'':
		return s.delimited(from, rest[:1], false)
	}
	return 0
}

func (s *scanner) rustLiteral(from int) int {
	rest := s.Source[from:]
	if from > s.at && s.Source[from-1] == 'r' {
		hashes := len(rest) - len(strings.TrimLeft(rest, "#"))
		if strings.HasPrefix(rest[hashes:], `"`) {
			return s.past(`"`+rest[:hashes], from+hashes+1)
		}
	}
	switch rest[0] {
	case '"':
		return s.delimited(from, `"`, true)
	case '\'':
		// 'a' is a character and 'a a lifetime.
		_, size := utf8.DecodeRuneInString(rest[1:])
		if strings.HasPrefix(rest[1:], `\`) || strings.HasPrefix(rest[1+size:], "'") {
			return s.delimited(from, "'", false)
		}
	}
	return 0
}

// delimited gives 0 for a one-line string that never closes, such as an apostrophe in JSX text.
func (s *scanner) delimited(from int, delimiter string, multiline bool) int {
	if !multiline && from < s.unclosed[delimiter[0]] {
		return 0
	}
	i := from + len(delimiter)
	for ; i < len(s.Source) && (multiline || s.Source[i] != '\n'); i++ {
		switch rest := s.Source[i:]; {
		case strings.HasPrefix(rest, "\\\r\n"):
			i += 2
		case rest[0] == '\\':
			i++
		case strings.HasPrefix(rest, delimiter):
			return i + len(delimiter)
		}
	}
	if multiline {
		return len(s.Source)
	}
	s.unclosed[delimiter[0]] = i
	return 0
}

// template emits a template's text up to its end, or up to the "$" of a hole, whose code is lexed as any other.
func (s *scanner) template(from int) {
	for i := from; i < len(s.Source); i++ {
		switch {
		case s.Source[i] == '\\':
			i++
		case s.Source[i] == '`':
			s.emit(String, i+1)
			return
		case strings.HasPrefix(s.Source[i:], "${"):
			s.emit(String, i+1)
			s.holes[len(s.Tokens)] = true
			s.openBracket()
			return
		}
	}
	if s.at < len(s.Source) {
		s.emit(String, len(s.Source))
	}
}

var wordsBeforeValue = []string{"return", "case", "typeof", "in", "of", "void", "yield", "await", "else", "do", "throw"}

// regex returns the end of the regular expression that starts here, or 0 for a division or a JSX tag.
func (s *scanner) regex() int {
	if s.Language != JavaScript || !s.sees("/") || s.at < s.unclosed['/'] || !s.expectsValue() {
		return 0
	}
	i, inClass := s.at+1, false
	for ; i < len(s.Source) && s.Source[i] != '\n'; i++ {
		switch s.Source[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return s.wordEnd(i + 1)
			}
		}
	}
	s.unclosed['/'] = i
	return 0
}

func (s *scanner) expectsValue() bool {
	switch last := s.At(len(s.Tokens) - 1); last.Kind {
	case Word:
		return slices.Contains(wordsBeforeValue, last.Text)
	case Punct:
		if last.Text == ")" {
			return s.Has(last.Partner-1, "if")
		}
		return !slices.Contains([]string{"]", "}", "<", "++", "--"}, last.Text)
	default:
		return last.Kind == 0
	}
}

// Value is what a string says, a regular expression's pattern, or any other token's text.
func (f *File) Value(i int) string {
	text := f.At(i).Text
	switch f.At(i).Kind {
	case Regex:
		return text[1:strings.LastIndexByte(text, '/')]
	case String:
		if f.Language == JavaScript && (text[0] == '`' || f.Has(i-1, "}") && f.At(i-1).End() == f.At(i).Start) {
			return unescape(strings.TrimPrefix(text[:len(text)-1], "`"))
		}
		return f.unquote(text)
	default:
		return text
	}
}

func (f *File) unquote(text string) string {
	opening := strings.IndexAny(text, "\"'`")
	if opening < 0 {
		return text
	}
	prefix, quote := text[:opening], text[opening:opening+1]
	if triple := strings.Repeat(quote, 3); f.Language == Python && strings.HasPrefix(text[opening:], triple) {
		quote = triple
	}
	body := strings.TrimSuffix(text[opening+len(quote):], quote+strings.Repeat("#", strings.Count(prefix, "#")))
	if quote == "`" || strings.ContainsAny(prefix, "rR") {
		return body
	}
	return unescape(body)
}

func unescape(text string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !found || after == "" {
			return plain.String()
		}
		digits, _, closed := strings.Cut(after[:min(len(after), 10)], "}")
		if code, err := strconv.ParseUint(strings.TrimPrefix(digits, "u{"), 16, 21); err == nil && closed && after[0] == 'u' {
			plain.WriteRune(rune(code))
			text = after[len(digits)+1:]
		} else if r, _, tail, err := strconv.UnquoteChar(text[len(before):], 0); err == nil {
			plain.WriteRune(r)
			text = tail
		} else {
			plain.WriteByte(after[0])
			text = after[1:]
		}
	}
}
