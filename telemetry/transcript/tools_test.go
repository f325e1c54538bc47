package transcript

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestToolListsInEveryWrapping(t *testing.T) {
	const (
		get  = `{"name": "get", "description": "Reads.", "inputSchema": {"type": "object"}}`
		put  = `{"name": "put", "outputSchema": {}, "annotations": {"readOnlyHint": false}}`
		both = "[" + get + ",\n" + put + "]"
	)
	want := []telemetry.Tool{
		{Name: "get", Description: "Reads.", InputSchema: []byte(`{"type":"object"}`)},
		{Name: "put", OutputSchema: []byte(`{}`), Annotations: telemetry.ToolHints{ReadOnly: telemetry.No}},
	}
	for name, text := range map[string]string{
		"result": "\ufeff" + `{"tools": ` + both + `}`,
		"array":  both,
		"reply":  `{"jsonrpc": "2.0", "id": 1, "result": {"tools": ` + both + `}}`,
		"pages":  `{"tools": [` + get + `], "nextCursor": "2"}` + "\n" + `{"tools": [` + put + `]}`,
		"OpenAI": `[{"type": "function", "function": ` + strings.Replace(get, "inputSchema", "parameters", 1) +
			`},` + put + `]`,
		"Anthropic": strings.Replace(both, "inputSchema", "input_schema", 1),
	} {
		got, err := ReadTools(strings.NewReader(text), "tools.json")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestBadToolLists(t *testing.T) {
	for text, want := range map[string]string{
		``:              "tools.json: lists no tools",
		`{"tools": []}`: "tools.json: lists no tools",
		`{"tols": []}`:  `tools.json:1: tool 1: has no "name"`,
		"{\"tools\": [{\"name\": \"a\"},\n{\"name\": \"a\"}]}": `tools.json:2: tool 2: "a" is listed twice`,
		"{\"tools\": [\n{\"name\": 1}]}":                       `tools.json:2: tool 1: "name" must be a string`,
		"{\"tools\": [\n{\"name\" \"a\"}]}":                    `tools.json:2: not valid JSON`,
		`{"error": {"code": -32601}}`:                          `the reply is an error: {"code":-32601}`,
		`[{"name": "a", "inputschema": "{}"}]`:                 `the schema of "a" must be an object`,
	} {
		if _, err := ReadTools(strings.NewReader(text), "tools.json"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}
