package code

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// TokenKind is the form of a token.
type TokenKind int8

// The kinds of token.
const (
	Mark   TokenKind = iota + 1 // an operator or punctuation
	Word                        // a name or a keyword
	Number                      // as written
	String                      // Text is its value
	Format                      // a string with expressions in it; Kids are Strings and Groups
	Regexp                      // Text is its pattern
	Group                       // Text is the opening bracket, and Kids are the tokens inside
)

// Token is a token of Python or JavaScript. Brackets nest, so a reader can step over what it does not understand.
type Token struct {
	Kind   TokenKind
	First  bool // on its line
	Indent int32
	Line   int
	Text   string
	Kids   Tokens
}

// Is reports whether t is the word, the mark or the bracket.
func (t Token) Is(text string) bool {
	return t.Text == text && (t.Kind == Mark || t.Kind == Word || t.Kind == Group)
}

// Quoted returns the token of a string that ends with this text. It is a Format if parts come before that.
func Quoted(parts Tokens, end string) Token {
	last := Token{Kind: String, Text: end}
	if parts == nil {
		return last
	}
	return Token{Kind: Format, Kids: append(parts, last)}
}

// Tokens is a run of tokens at one depth.
type Tokens []Token

// At returns the token at i, or the zero token outside the run.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Cut splits around the first text.
func (ts Tokens) Cut(text string) (before, after Tokens, found bool) {
	for i, t := range ts {
		if t.Is(text) {
			return ts[:i], ts[i+1:], true
		}
	}
	return ts, nil, false
}

// Split returns the runs between commas, less the empty ones.
func (ts Tokens) Split() (parts []Tokens) {
	for len(ts) > 0 {
		var part Tokens
		if part, ts, _ = ts.Cut(","); len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// SyntaxError is text that is not the language.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return "syntax error: " + e.Reason }

// Scanner is the part of a tokenizer that does not depend on the language.
type Scanner struct {
	Rest string
	Line int
	Err  *SyntaxError
	// Skip passes space and comments, and says whether it came to a new line, and at what indentation.
	Skip func() (first bool, indent int32)
	// Literal reads a string or regular expression, if one comes next after the tokens before.
	Literal func(before Tokens) (Token, bool)

	depth int
}

// Fail records the first error and ends the scan.
func (s *Scanner) Fail(line int, reason string) {
	if s.Err == nil {
		s.Err = &SyntaxError{line, reason}
	}
	s.Rest = ""
}

// Take consumes up to n bytes.
func (s *Scanner) Take(n int) string {
	n = min(n, len(s.Rest))
	text := s.Rest[:n]
	s.Rest = s.Rest[n:]
	s.Line += strings.Count(text, "\n")
	return text
}

// Eat consumes prefix if it comes next.
func (s *Scanner) Eat(prefix string) bool {
	return strings.HasPrefix(s.Rest, prefix) && s.Take(len(prefix)) != ""
}

// SkipLine consumes all before the next line break.
func (s *Scanner) SkipLine() {
	line, _, _ := strings.Cut(s.Rest, "\n")
	s.Take(len(line))
}

// Until reads tokens up to one of the bytes in ends, which it leaves, or with no ends to the end of the text.
func (s *Scanner) Until(ends string) (tokens Tokens) {
	opened := s.Line
	if s.depth++; s.depth > MaxDepth {
		s.Fail(s.Line, fmt.Sprintf("brackets are nested more than %d deep", MaxDepth))
	}
	defer func() { s.depth-- }()
	for {
		first, indent := s.Skip()
		if s.Rest == "" {
			if ends != "" {
				s.Fail(opened, "a bracket is never closed")
			}
			return tokens
		}
		if strings.IndexByte(ends, s.Rest[0]) >= 0 {
			return tokens
		}
		line := s.Line
		t := s.token(tokens)
		t.Line, t.First, t.Indent = line, first, indent
		tokens = append(tokens, t)
	}
}

func (s *Scanner) token(before Tokens) Token {
	if t, ok := s.Literal(before); ok {
		return t
	}
	c := s.Rest[0]
	switch bracket := strings.IndexByte("([{)]}", c); {
	case bracket >= 3:
		s.Fail(s.Line, fmt.Sprintf("unexpected %c", c))
		return Token{}
	case bracket >= 0:
		t := Token{Kind: Group, Text: s.Take(1)}
		t.Kids = s.Until(")]}"[bracket : bracket+1])
		s.Take(1)
		return t
	case isDigit(c) || c == '.' && len(s.Rest) > 1 && isDigit(s.Rest[1]):
		return Token{Kind: Number, Text: s.Take(numberLength(s.Rest))}
	case isLetter(c):
		n := 1
		for n < len(s.Rest) && (isLetter(s.Rest[n]) || isDigit(s.Rest[n])) {
			n++
		}
		return Token{Kind: Word, Text: s.Take(n)}
	}
	for _, mark := range [...]string{"...", "===", "!==", "=>", "->", "==", "!=", "<=", "+=", "|=", "**", "?.", "??", "||",
		"&&", "++", "--"} {
		if s.Eat(mark) {
			return Token{Kind: Mark, Text: mark}
		}
	}
	return Token{Kind: Mark, Text: s.Take(1)}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func numberLength(s string) int {
	n := 1
	for n < len(s) && (isDigit(s[n]) || isLetter(s[n]) || s[n] == '.' || (s[n] == '-' || s[n] == '+') && s[n-1]|0x20 == 'e') {
		n++
	}
	return n
}

// Escape reads what follows a backslash. It consumes nothing where that is no escape that both languages have.
func (s *Scanner) Escape() (string, bool) {
	if s.Rest == "" {
		return "", false
	}
	if s.Eat("\n") {
		return "", true
	}
	if i := strings.IndexByte(`ntrbfv0\'"`, s.Rest[0]); i >= 0 {
		s.Take(1)
		return "\n\t\r\b\f\v\x00\\'\""[i : i+1], true
	}
	r, ok := s.codePoint()
	if ok && utf16.IsSurrogate(r) && s.Eat(`\`) {
		low, _ := s.codePoint()
		r = utf16.DecodeRune(r, low)
	}
	return string(r), ok
}

func (s *Scanner) codePoint() (rune, bool) {
	from, to, after := 1, 0, 0
	switch {
	case strings.HasPrefix(s.Rest, "u{"):
		from, to, after = 2, strings.IndexByte(s.Rest[:min(len(s.Rest), 10)], '}'), 1
	case s.Rest != "":
		to = map[byte]int{'x': 3, 'u': 5, 'U': 9}[s.Rest[0]]
	}
	if to <= from || to > len(s.Rest) {
		return 0, false
	}
	n, err := strconv.ParseUint(s.Rest[from:to], 16, 31)
	if err != nil {
		return 0, false
	}
	s.Take(to + after)
	return rune(n), true
}
