// Package codetest has what the tests of each language's reader share.
package codetest

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type oneFile string

func (oneFile) Files(extensions ...string) []string { return []string{"a" + extensions[0]} }
func (f oneFile) Text(string) (string, bool)        { return string(f), true }

// Fuzz checks that tokens and errors lie on the text's lines, and that read reports what tokenize refuses.
func Fuzz(
	f *testing.F, tokenize func(string) (code.Tokens, *code.SyntaxError), read func(code.Folder, *code.Findings),
	seeds ...string,
) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Count(text, "\n") + 1
		tokens, err := tokenize(text)
		if err != nil && (err.Line < 1 || err.Line > lines) {
			t.Fatalf("error on line %d of %d", err.Line, lines)
		}
		for i, token := range tokens {
			if token.Line < max(1, tokens.At(i-1).Line) || token.Line > lines {
				t.Fatalf("token %d is on line %d of %d", i, token.Line, lines)
			}
		}
		var found code.Findings
		read(oneFile(text), &found)
		if err != nil && code.Relevant(text) && len(found.Problems) == 0 {
			t.Fatalf("%v is not reported", err)
		}
	})
}
