package python

import (
	"testing"

	"github.com/mcpcert/mcpcert/certify/source/internal/code/codetest"
)

func FuzzTokenize(f *testing.F) {
	codetest.Fuzz(f, tokenize, Read,
		"@mcp.tool()\ndef f(a: int = 1):\n\t\"\"\"Doc.\"\"\"\n", "x = f\"{a!r:>{w}} {{b}}\" r'\\''",
		"class A(B):\n a: list[\"A\"] = Field(ge=1)\nTool(name=\"a\", inputSchema=A.model_json_schema())", "([{")
}
