package lint_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// soundTool has no finding.
func soundTool() telemetry.Tool {
	return telemetry.Tool{
		Name: "get_order", Description: "Returns the items of one order.",
		InputSchema: closed(`"properties": {}`), Annotations: telemetry.ToolHints{ReadOnly: telemetry.Yes},
	}
}

func closed(keywords string) json.RawMessage {
	return json.RawMessage(`{"type": "object", "additionalProperties": false, ` + keywords + `}`)
}

// wantFindings takes each finding as "severity check parameter".
func wantFindings(t *testing.T, tool telemetry.Tool, want ...string) {
	t.Helper()
	var got []string
	for _, f := range lint.Tools([]telemetry.ToolList{{Tools: []telemetry.Tool{tool}}}) {
		got = append(got, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Check, " ", f.Parameter)))
		if f.Message == "" || f.Fix == "" || f.Tool != tool.Name || !slices.Contains(lint.Checks(), f.Check) {
			t.Errorf("incomplete: %+v", f)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%q, %q, %.300s (-want +got):\n%s", tool.Name, tool.Description, tool.InputSchema, diff)
	}
}

func TestNamesAndHints(t *testing.T) {
	for _, c := range []struct {
		name string
		hint telemetry.Fact
		want []string
	}{
		{"admin.orders-v2.list", telemetry.Yes, nil},
		{"get_data_set", telemetry.Yes, nil},
		{"run_query", telemetry.Yes, nil},
		{"get_or_create", telemetry.No, nil},
		{"", telemetry.Yes, []string{"error invalid_name"}},
		{"get order", telemetry.Yes, []string{"warning invalid_name"}},
		{strings.Repeat("x", 129), telemetry.Yes, []string{"warning invalid_name"}},
		{"get_order", telemetry.NotKnown, []string{"warning no_read_only_hint"}},
		{"get_order", telemetry.No, []string{"warning misleading_hint"}},
		{"shop_deleteOrder", telemetry.Yes, []string{"warning misleading_hint"}},
	} {
		tool := soundTool()
		tool.Name, tool.Annotations.ReadOnly = c.name, c.hint
		wantFindings(t, tool, c.want...)
	}
}

func TestDescriptions(t *testing.T) {
	for description, want := range map[string][]string{
		" \n":                                      {"error no_description"},
		"Retrieves the orders":                     {"info thin_description"},
		"Returns items.\U000E0068\U000E0069":       {"error hidden_text"},
		"Returns items.\x1b[8m and more":           {"error hidden_text"},
		"注文を返します \u200f👩\u200d💻":                   nil,
		"Ships to 🏴\U000E0067\U000E0062\U000E007F": nil,
	} {
		tool := soundTool()
		tool.Description = description
		wantFindings(t, tool, want...)
	}
}

func TestWholeSchemas(t *testing.T) {
	invalid := []string{"error invalid_schema"}
	for schema, want := range map[string][]string{
		``:                                             nil,
		`"{}"`:                                         nil,
		`{"additionalProperties": false}`:              nil,
		`{"type": "object"}`:                           {"info loose_schema"},
		string(closed(`"required": true`)):             nil,
		string(closed(`"$ref": "#/$defs/gone"`)):       nil,
		string(closed(`"$ref": "other.json"`)):         nil,
		string(closed(`"required": ["id"]`)):           {"error unknown_required id"},
		string(closed(`"examples": [{"id": 1}]`)):      {"warning invalid_example"},
		string(closed(`"title": "\udb40\udc41"`)):      {"error hidden_text"},
		string(closed(`"maxProperties": 1e999999999`)): {"error unchecked_schema"},
		string(closed(`"$schema": "https://json-schema.org/draft/2020-12/schema", "minProperties": -1`)): nil,
	} {
		if want == nil {
			want = invalid
		}
		tool := soundTool()
		tool.InputSchema = json.RawMessage(schema)
		wantFindings(t, tool, want...)
	}
	tool := soundTool()
	tool.OutputSchema = json.RawMessage(`{"type": "dict"}`)
	wantFindings(t, tool, invalid...)
}

func TestParameters(t *testing.T) {
	const defs = `"$defs": {"id": {"type": "integer", "description": "An id"},
		"tree": {"type": "object", "description": "A tree", "examples": [{}],
			"properties": {"left": {"$ref": "#/$defs/tree"}, "size": {"type": "integer"}}}}`
	for parameter, want := range map[string][]string{
		`{"type": "integer"}`:    {"warning undescribed_parameter a/b c"},
		`{"$ref": "#/$defs/id"}`: {"warning undescribed_parameter a/b c"},
		`false`:                  nil,
		`{"anyOf": [{"$ref": "#/$defs/id", "description": "A"}, {"type": "null"}],
			"default": null}`: nil,
		`{"$ref": "#/$defs/tree", "description": "A"}`: {"info undescribed_field a/b c.size"},
		`{"description": "A", "type": "object", "examples": [{}], "anyOf": [{"properties": {"t": {"$ref": "#/$defs/tree"}}},
			{"properties": {"t": {"$ref": "#/$defs/tree"}}}]}`: {"info undescribed_field a/b c.t.size"},
		`{"description": "A"}`:                                     {"warning loose_schema a/b c"},
		`{"description": "A", "type": "string"}`:                   {"info no_examples"},
		`{"description": "A", "enum": ["x", "y"]}`:                 nil,
		`{"description": "e.g. []", "type": "array", "items": {}}`: {"warning loose_schema a/b c"},
		`{"description": "e.g. {}", "type": "object"}`:             {"warning loose_schema a/b c"},
		`{"description": "A", "type": "integer", "default": "5"}`:  {"warning invalid_default a/b c"},
		`{"description": "A", "type": "integer", "default": null}`: {"info invalid_default a/b c"},
		`{"description": "A", "pattern": "^(?!x)", "type": "string",
			"examples": ["y", "x"]}`: {"warning invalid_example a/b c"},
		`{"description": "e.g. {}", "type": "object",
			"additionalProperties": {"type": "string"}}`: nil,
		`{"description": "e.g. []", "type": "array", "items": {"properties": {"n": {"type": "number"}}, "required": ["m"]}}`: {
			"error unknown_required a/b c[].m", "info undescribed_field a/b c[].n",
		},
	} {
		tool := soundTool()
		tool.InputSchema = closed(`"properties": {"a/b c": ` + parameter + `}, "anyOf": [{"required": ["a/b c"]}], ` + defs)
		wantFindings(t, tool, want...)
	}
}

func TestASchemaThatWouldNeverFinishIsCalledOff(t *testing.T) {
	defs := `"d60": {"type": "integer"}`
	for i := range 60 {
		defs += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, parameter := range []string{
		`"$ref": "#/$defs/d0", "default": 1`,
		`"type": "string", "pattern": "^(?=a)(a+)+$", "default": "` + strings.Repeat("a", 60) + `!"`,
	} {
		tool := soundTool()
		tool.InputSchema = closed(`"properties": {"n": {"description": "N", ` + parameter + `}}, "$defs": {` + defs + `}`)
		wantFindings(t, tool, "warning unchecked_schema")
	}
}

func publicTools(t *testing.T, name string) []telemetry.ToolList {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "data/tools/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	tools, err := transcript.ReadToolsAsListed(file, name)
	if err != nil {
		t.Fatal(err)
	}
	return []telemetry.ToolList{{Tools: tools}}
}

func TestMissingDescriptionsInPublicLists(t *testing.T) {
	for name, want := range map[string][2]int{"mcphallu.json": {12, 224}, "github.json": {0, 0}} {
		counts := map[string]int{}
		for _, f := range lint.Tools(publicTools(t, name)) {
			counts[f.Check]++
		}
		if got := [2]int{counts["no_description"], counts["undescribed_parameter"]}; got != want {
			t.Errorf("%s: %v tools and parameters have no description, want %v", name, got, want)
		}
	}
}
