package python

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type oneFile string

func (oneFile) Files(...string) []string     { return []string{"a.py"} }
func (f oneFile) Text(string) (string, bool) { return string(f), true }

func FuzzTokenize(f *testing.F) {
	for _, seed := range []string{"@mcp.tool()\ndef f(a: int = 1):\n\t\"\"\"Doc.\"\"\"\n", "x = f\"{a!r:>{w}} {{b}}\" r'\\''",
		"class A(B):\n a: list[\"A\"] = Field(ge=1)\nTool(name=\"a\", inputSchema=A.model_json_schema())", "([{"} {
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
