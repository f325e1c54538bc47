package script

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type oneFile string

func (oneFile) Files(...string) []string     { return []string{"a.ts"} }
func (f oneFile) Text(string) (string, bool) { return string(f), true }

func FuzzTokenize(f *testing.F) {
	for _, seed := range []string{"s.tool(\"a\", `b ${c}`, {d: z.string().regex(/[/]\\//i)}, () => 1)",
		"const a = b / c /* d */ // e",
		"const f = (x) => z.object({x}).partial(); s.registerTool(\"t\", {inputSchema: f(1).shape}, h)", "([{"} {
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
		Read(oneFile(text), &found)
		if err != nil && code.Relevant(text) && len(found.Problems) == 0 {
			t.Fatalf("%v is not reported", err)
		}
	})
}
