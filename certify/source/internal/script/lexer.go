package script

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type lexer struct{ code.Scanner }

func tokenize(text string) (code.Tokens, *code.SyntaxError) {
	l := &lexer{code.Scanner{Rest: text, Line: 1}}
	l.Skip, l.Literal = l.skip, l.literal
	if l.Eat("#!") {
		l.SkipLine()
	}
	tokens := l.Until("")
	return withoutTypeArguments(tokens), l.Err
}

func (l *lexer) skip() (first bool, indent int32) {
	for start := l.Line; ; {
		switch {
		case l.Eat(" "), l.Eat("\n"), l.Eat("\t"), l.Eat("\f"), l.Eat("\u00a0"):
		case l.Eat("//"):
			l.SkipLine()
		case l.Eat("/*"):
			if end := strings.Index(l.Rest, "*/"); end >= 0 {
				l.Take(end + 2)
			} else {
				l.Fail(l.Line, "a comment is never closed")
			}
		default:
			return l.Line > start, 0
		}
	}
}

func (l *lexer) literal(before code.Tokens) (code.Token, bool) {
	switch l.Rest[0] {
	case '"', '\'', '`':
		return l.text(l.Take(1)), true
	case '/':
		if startsValue(before) {
			return l.pattern()
		}
	}
	return code.Token{}, false
}

// startsValue reports whether a slash after these tokens opens a regular expression, and does not divide.
func startsValue(before code.Tokens) bool {
	last, earlier := before.At(len(before)-1), before.At(len(before)-2)
	switch last.Kind {
	case code.Word:
		return !earlier.Is(".") &&
			slices.Contains([]string{"return", "typeof", "case", "in", "of", "else", "yield", "await", "throw"}, last.Text)
	case code.Group: // after a brace it is JSX, as in <a b={c} />, far more often than a statement's start
		return earlier.Is("if") || earlier.Is("while") || earlier.Is("for")
	case code.Mark:
		asserted := last.Is("!") && (earlier.Kind == code.Group || earlier.Kind == code.Word && !earlier.Is("return"))
		return !asserted && !last.Is("++") && !last.Is("--") && !last.Is("<")
	}
	return len(before) == 0
}

// pattern reads a regular expression. No real one is longer than the bound, which keeps a line of slashes linear.
func (l *lexer) pattern() (code.Token, bool) {
	inClass := false
	for i := 1; i < min(len(l.Rest), 16<<10) && l.Rest[i] != '\n'; i++ {
		switch c := l.Rest[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			t := code.Token{Kind: code.Regexp, Text: l.Take(i + 1)[1:i]}
			flags := l.Take(len(l.Rest) - len(strings.TrimLeft(l.Rest, "dgimsuvy")))
			if strings.Contains(flags, "i") {
				t.Text = "(?i)" + t.Text
			}
			return t, true
		}
	}
	l.Fail(l.Line, "a regular expression is never closed")
	return code.Token{}, true
}

func (l *lexer) text(quote string) code.Token {
	opened := l.Line
	var text strings.Builder
	var parts code.Tokens
	for !l.Eat(quote) {
		switch {
		case l.Rest == "" || l.Rest[0] == '\n' && quote != "`":
			l.Fail(opened, "a string is never closed")
			return code.Token{}
		case l.Eat(`\`):
			s, ok := l.Escape()
			if !ok {
				s = l.Take(1)
			}
			text.WriteString(s)
		case quote == "`" && l.Eat("${"):
			parts = append(parts, code.Token{Kind: code.String, Text: text.String()},
				code.Token{Kind: code.Group, Text: "(", Kids: l.Until("}")})
			l.Take(1)
			text.Reset()
		default:
			text.WriteString(l.Take(1))
		}
	}
	return code.Quoted(parts, text.String())
}

// withoutTypeArguments drops the <A, B> after a name, whose commas would otherwise split an argument in two.
func withoutTypeArguments(ts code.Tokens) code.Tokens {
	kept := ts[:0]
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		t.Kids = withoutTypeArguments(t.Kids)
		kept = append(kept, t)
		if t.Kind == code.Word && ts.At(i+1).Is("<") {
			i += typeArguments(ts[i+1 : min(len(ts), i+100)])
		}
	}
	return kept
}

func typeArguments(ts code.Tokens) int {
	open := 0
	for i, t := range ts {
		switch {
		case t.Is("<"):
			open++
		case t.Is(">"):
			if open--; open == 0 {
				return i + 1
			}
		case t.Kind == code.Mark && !slices.Contains([]string{",", ".", "|", "&"}, t.Text):
			return 0
		}
	}
	return 0
}
