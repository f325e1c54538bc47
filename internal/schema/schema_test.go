package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

var (
	fits    = Finding{Fits: telemetry.Yes}
	unknown = Finding{}
)

func misses(how string) Finding { return Finding{telemetry.No, how} }

func TestCheck(t *testing.T) {
	const draft7 = `"$schema": "http://json-schema.org/draft-07/schema#", `
	for _, c := range []struct {
		schema, value string
		want          Finding
	}{
		{`{"maximum": 9007199254740992}`, `9007199254740993`, misses("must be at most 9007199254740992")},
		{`{"type": "integer"}`, `1.0`, fits},
		{`{"type": "integer"}`, `1e400`, fits},
		{`{"multipleOf": 0.01}`, `19.99`, fits},
		{`{"exclusiveMinimum": 0.5}`, `0.5`, misses("must be more than 0.5")},
		{`{"pattern": "^(?!\\.)\\w+$"}`, `"ann"`, fits},
		{`{"pattern": "^(?!\\.)\\p{L}+$"}`, `"åsa"`, fits},
		{`{"pattern": "^(?!\\.).+$"}`, `".ann"`, misses(`must match ^(?!\.).+$`)},
		{`{` + draft7 + `"format": "date"}`, `"s3cret"`, misses("must be a valid date")},
		{`{` + draft7 + `"items": [{"type": "string"}]}`, `[1]`, misses("/0 must be string, not number")},
		{`{"$defs": {"a": {"enum": ["x", "y"]}}, "items": {"$ref": "#/$defs/a"}}`, `["z"]`, misses("/0 must be one of 'x', 'y'")},
		{`{"additionalProperties": false}`, `{"b": 1, "a": 1}`, misses("additional properties 'a', 'b' not allowed")},
		{`{"items": false}`, `[1, 2, 3, 4, 5]`, misses("/0 is not allowed; /1 is not allowed; /2 is not allowed; and 2 more")},

		{``, `1`, unknown},
		{`{"type": "strnig"}`, `1`, unknown},
		{`{"pattern": "("}`, `"a"`, unknown},
		{`{"$ref": "#"}`, `1`, unknown},
		{`{"type": "integer"}`, `1e99999999`, unknown},
		{`{"type": "array"}`, strings.Repeat("[", 5000) + strings.Repeat("]", 5000), unknown},
		{`{"type": "string"}`, `"` + strings.Repeat("a", telemetry.CheckLimit) + `"`, unknown},
	} {
		schema := New([]byte(c.schema))
		for _, when := range []string{"first", "once compiled"} {
			if got := schema.Check([]byte(c.value)); got != c.want {
				t.Errorf("%s on %.40s, %s: got %+v, want %+v", c.schema, c.value, when, got, c.want)
			}
		}
	}
}

func TestAReferenceIsNeverFollowedOutside(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{"type": "string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{server.URL, "file://" + filepath.ToSlash(file), filepath.ToSlash(file)} {
		for _, keyword := range []string{"$ref", "$schema"} {
			if got := New(fmt.Appendf(nil, `{%q: %q}`, keyword, target)).Check([]byte(`1`)); got != unknown {
				t.Errorf("%s %s: got %+v", keyword, target, got)
			}
		}
	}
}

func TestAnOverdueCheckIsCalledOffAndItsSchemaRests(t *testing.T) {
	doubling := `{"$ref": "#/$defs/0", "$defs": {"60": {}`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "%d": {"allOf": [{"$ref": "#/$defs/%[2]d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1)
	}
	for _, source := range []string{doubling + "}}", `{"pattern": "^(?=(a+)+$)"}`} {
		schema := New([]byte(source))
		if got := schema.Check([]byte(`"` + strings.Repeat("a", 60) + `!"`)); got != unknown {
			t.Errorf("%.30s: got %+v", source, got)
		}
		for len(slots) > 0 { // for ever, unless it was called off
			time.Sleep(10 * time.Millisecond)
		}
		if !schema.resting() {
			t.Errorf("%.30s is checked again at once", source)
		}
	}
	rested := New([]byte(`{"type": "string"}`))
	rested.restUntil.Store(time.Now().UnixNano() - 1)
	if got := rested.Check([]byte(`"a"`)); got != fits {
		t.Errorf("after its rest: got %+v", got)
	}
}

func TestOnlyASchemaWithABoundIsCheckedInline(t *testing.T) {
	for source, want := range map[string]bool{
		`{"properties": {"id": {"pattern": "^a{3}$"}}}`:                           true,
		`{"$defs": {"a": {"type": "string"}}, "items": {"$ref": "#/$defs/a"}}`:    true,
		`{"$defs": {"a": {"items": {"$ref": "#/$defs/a"}}}, "$ref": "#/$defs/a"}`: false,
		`{"$defs": {"a": {"$anchor": "a"}}, "$ref": "#a"}`:                        false,
		`{"$ref": "https://json-schema.org/draft/2020-12/schema"}`:                false,
		`{"pattern": "(?=a)"}`: false,
	} {
		schema := New([]byte(source))
		if schema.check([]byte(`1`)); schema.weight.Load() > 0 != want {
			t.Errorf("%s has the weight %d", source, schema.weight.Load())
		}
	}
}

func TestRealSchemasCanBeUsed(t *testing.T) {
	for _, name := range []string{"tools/github.json", "airline/tools.json", "retail/tools.json", "tools/mcphallu.json"} {
		file, err := os.Open(testenv.Shared(t, "data/"+name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		tools, err := transcript.ReadTools(file, name)
		if err != nil {
			t.Fatal(err)
		}
		for _, tool := range tools {
			if schema := New(tool.InputSchema); schema != nil && schema.check([]byte(`{}`)) == unknown {
				t.Errorf("%s: the schema of %s checks nothing", name, tool.Name)
			}
		}
	}
}
