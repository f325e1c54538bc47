package script

import (
	"testing"

	"github.com/mcpcert/mcpcert/certify/source/internal/code/codetest"
)

func FuzzTokenize(f *testing.F) {
	codetest.Fuzz(f, tokenize, Read,
		"s.tool(\"a\", `b ${c}`, {d: z.string().regex(/[/]\\//i)}, () => 1)",
		"const a = b / c /* d */ // e",
		"const f = (x) => z.object({x}).partial(); s.registerTool(\"t\", {inputSchema: f(1).shape}, h)", "([{")
}
