package python

import (
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type lexer struct{ code.Scanner }

func tokenize(text string) (code.Tokens, *code.SyntaxError) {
	l := &lexer{code.Scanner{Rest: "\n" + text}}
	l.Skip, l.Literal = l.skip, l.literal
	tokens := l.Until("")
	return tokens, l.Err
}

func (l *lexer) skip() (first bool, indent int32) {
	for {
		switch {
		case l.Eat("\n"):
			first, indent = true, 0
		case l.Eat(" "):
			indent++
		case l.Eat("\t"):
			indent += 8 - indent%8
		case l.Eat("\\\n"), l.Eat("\f"):
		case l.Eat("#"):
			l.SkipLine()
		default:
			return first, indent
		}
	}
}

func (l *lexer) literal(code.Tokens) (code.Token, bool) {
	n := 0
	for n < 2 && n < len(l.Rest) && strings.IndexByte("rRbBuUfFtT", l.Rest[n]) >= 0 {
		n++
	}
	if n == len(l.Rest) || l.Rest[n] != '"' && l.Rest[n] != '\'' {
		return code.Token{}, false
	}
	prefix := strings.ToLower(l.Take(n))
	quote := l.Take(1)
	if l.Eat(quote + quote) {
		quote += quote + quote
	}
	return l.text(quote, strings.Contains(prefix, "r"), strings.ContainsAny(prefix, "ft")), true
}

func (l *lexer) text(quote string, raw, format bool) code.Token {
	opened := l.Line
	var text strings.Builder
	var parts code.Tokens
	for !l.Eat(quote) {
		switch {
		case l.Rest == "" || l.Rest[0] == '\n' && len(quote) == 1:
			l.Fail(opened, "a string is never closed")
			return code.Token{}
		case l.Eat(`\`):
			text.WriteString(l.escape(raw))
		case format && l.Eat("{{"):
			text.WriteByte('{')
		case format && l.Eat("}}"):
			text.WriteByte('}')
		case format && l.Eat("{"):
			parts = append(parts, code.Token{Kind: code.String, Text: text.String()}, l.field())
			text.Reset()
		default:
			text.WriteString(l.Take(1))
		}
	}
	return code.Quoted(parts, text.String())
}

func (l *lexer) escape(raw bool) string {
	if !raw {
		if s, ok := l.Escape(); ok {
			return s
		}
	}
	if strings.HasPrefix(l.Rest, "{") || strings.HasPrefix(l.Rest, "}") {
		return `\`
	}
	return `\` + l.Take(1)
}

// field reads an f-string's expression, and passes its format, which is not Python.
func (l *lexer) field() code.Token {
	t := code.Token{Kind: code.Group, Text: "{", Kids: l.Until(":}")}
	for open := 1; open > 0 && l.Rest != ""; {
		switch l.Take(1) {
		case "{":
			open++
		case "}":
			open--
		}
	}
	return t
}
