package generate

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

// oddSchema draws keywords that may contradict each other, recur, or have the wrong type.
func oddSchema(t *rapid.T, depth int) object {
	keywords := strings.Split(`"type":"string"|"type":"integer"|"type":"number"|"type":"array"|"type":"object"|`+
		`"type":["null","boolean"]|"type":"null"|"minimum":-3.5|"maximum":-3|"exclusiveMinimum":1e300|"exclusiveMaximum":0|`+
		`"minimum":1e999|"multipleOf":0.001|"multipleOf":1e-320|"minLength":30|"maxLength":0|"minLength":1e9|"minItems":3|`+
		`"minItems":1e9|"uniqueItems":true|"minProperties":2|"pattern":"^\\p{Greek}{2,}(?=a)"|`+
		`"pattern":"((a{99}){9})*[^\\s\\S]"|`+
		`"format":"date-time"|"format":"uri"|"enum":[1,"a\n\"b`+"`"+`",{"$any":true}]|"enum":[]|"const":" x "|`+
		`"default":{"é":[]}|`+
		`"examples":[null,"\u0000",[[]]]|"$ref":"#"|"$ref":"#/properties/path"|"additionalProperties":false|"required":["","id"]|`+
		`"description":"e.g. 1e99999, '', or é"|"not":{}`, "|")
	schema := object{}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom(keywords), 0, 3).Draw(t, "keywords") {
		node(schema).merge(decode([]byte("{" + keyword + "}")).(object))
	}
	if depth == 0 {
		return schema
	}
	nesting := strings.Fields("- - properties items if allOf oneOf anyOf prefixItems")
	switch key := rapid.SampledFrom(nesting).Draw(t, "inner"); key {
	case "-":
	case "properties":
		node(schema).merge(oddObject(t, depth))
	case "items", "if":
		schema[key] = oddSchema(t, depth-1)
	default:
		schema[key] = []any{oddSchema(t, depth-1), oddSchema(t, depth-1)}
	}
	return schema
}

func oddObject(t *rapid.T, depth int) object {
	properties, required := object{}, []any{}
	names := rapid.SampledFrom([]string{"path", "name", "source", "to", "$top", "params", "file_id", "<<", "名", "content"})
	for _, name := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "names") {
		if properties[name] = oddSchema(t, depth-1); rapid.Bool().Draw(t, "required") {
			required = append(required, name)
		}
	}
	return object{"properties": properties, "required": required}
}

func TestOddToolsGetASoundTaskOrAReason(t *testing.T) {
	names := rapid.SampledFrom([]string{
		"write_file", "move_file", "read_file", "delete_file", "create_note", "getNote", "delete_note", "search",
		"a", "_", "名前", "x/y", "list.path", "the", "use_the",
	})
	descriptions := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", ".", "Read file.", "Search. Deprecated: use getNote", "ly ly", strings.Repeat("é", 300), "Use this tool to move-file",
	}))
	testenv.Property(t, 40, func(t *rapid.T) {
		list := telemetry.ToolList{Tools: []telemetry.Tool{{Name: "list_things"}}}
		for _, name := range rapid.SliceOfN(names, 1, 5).Draw(t, "tools") {
			list.Tools = append(list.Tools, telemetry.Tool{
				Name: name, Description: descriptions.Draw(t, "description"),
				InputSchema: encode(oddObject(t, 3)), OutputSchema: encode(oddSchema(t, 1)),
				Annotations: telemetry.ToolHints{ReadOnly: telemetry.FactOf(rapid.Bool().Draw(t, "reads"))},
			})
		}
		o := Options{Lists: []telemetry.ToolList{list}, Count: 14, Seed: rapid.Uint64().Draw(t, "seed"), Curveballs: true}
		if rapid.Bool().Draw(t, "live") {
			o.Probe = func(_ context.Context, _, _ string, arguments json.RawMessage) (json.RawMessage, error) {
				return encode(object{"structuredContent": arguments}), nil
			}
		}
		result, err := Tasks(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		checkPromises(t, o, result)
	})
}
