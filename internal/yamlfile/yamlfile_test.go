package yamlfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

func asJSON(t *testing.T, text, name string) string {
	t.Helper()
	n, err := yamlfile.Parse(strings.NewReader(text), name)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	out, err := json.Marshal(n.Value())
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return string(out)
}

func TestValuesStayAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"[9007199254740993, 1.0, 1e400, -0.10]":      `[9007199254740993,1.0,1e400,-0.10]`,
		`{"a": [9007199254740993, 1.0, 1e400]}`:      `{"a":[9007199254740993,1.0,1e400]}`,
		"[+1, .5, -.5, 5., 5.e3]":                    `[1,0.5,-0.5,5,5e3]`,
		"[02134, 0x1F, 1_000, 2026-01-31, .inf]":     `["02134","0x1F","1_000","2026-01-31",".inf"]`,
		"[no, off, True, ~, '1', !!str 2, !!int 3]":  `["no","off",true,null,"1","2",3]`,
		"a:\tx\ty\nb: \"x\ty\"\n":                    `{"a":"x\ty","b":"x\ty"}`,
		"a: 1\n\t\n\t# note\nb: 2\t# note\n":         `{"a":1,"b":2}`,
		"a: |\n  x\n  \t\n  \t# y\n":                 `{"a":"x\n\t\n\t# y\n"}`,
		"{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}":       `{"a":"😀/"}`,
		"{a: 1,}":                                    `{"a":1}`,
		"---\na: 1\n---\n":                           `{"a":1}`,
		"# nothing\n":                                `null`,
		"":                                           `null`,
		"a: &x {p: 1, q: 1}\nb: {q: 2, <<: *x}":      `{"a":{"p":1,"q":1},"b":{"p":1,"q":2}}`,
		"- &x {p: 1}\n- &y {p: 2}\n- {<<: [*y, *x]}": `[{"p":1},{"p":2},{"p":2}]`,
	} {
		if got := asJSON(t, text, "f.yaml"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, clean := range map[string]string{
		"f.yaml": "a: |\n  é\n  b\nc: 1\n", "f.json": "{\n\"a\": \"é\\nb\\n\",\n\"c\": 1}\n",
	} {
		saved := []string{
			"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\n\n" + clean,
		}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(saved[1])
			saved = append(saved, wide)
		}
		for _, text := range saved {
			if got := asJSON(t, text, name); got != `{"a":"é\nb\n","c":1}` {
				t.Errorf("%q: got %s", text, got)
			}
		}
	}
}

func TestBrokenFileNamesTheLineAndTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for _, c := range []struct{ text, at, cause string }{
		{"a:\n\tb: 1\n", "f.yaml:2", "indented with a tab"},
		{"a:\n  b: 1\n\tc: 1\n", "f.yaml:3", "indented with a tab"},
		{"a: 1\r\nb: 2\r\na: 3\r\n", "f.yaml:3", `"a" is given twice, first on line 1`},
		{"a: 1\nb: \"x\nc: 3\n", "f.yaml:2", "never closed"},
		{"a: 1\nb: [1, 2\nc: 3\n", "f.yaml:2", "bracket"},
		{"a: 1\nb 2\nc: 3\n", "f.yaml:2", "colon"},
		{"a:\n  - b: 1\n   c: 2\n", "f.yaml:3", "indentation"},
		{"a: 1\nb: note: this\n", "f.yaml:2", "in quotes"},
		{"a: 1\nb: {c: ${X}}\n", "f.yaml:2", "needs quotes"},
		{"a: 1\nb: \"\\d\"\n", "f.yaml:2", "single quotes"},
		{"a: 1\nb: [*_delete]\n", "f.yaml:2", "starts with *"},
		{"a: {{name}}\n", "f.yaml:1", "a key must be text"},
		{"a: !env X\n", "f.yaml:1", "the tag !env"},
		{"a: 1\n---\nb: 2\n", "f.yaml:3", "second document"},
		{"a: 1\nb: caf\xe9\n", "f.yaml:2", "save the file as UTF-8"},
		{"a: 1\nb: \x1b\n", "f.yaml:2", "U+001B"},
		{"a: &a [*a]\n", "f.yaml:1", "inside the value"},
		{"a: {<<: 1}\n", "f.yaml:1", "a map to merge"},
		{"```yaml\na: 1\n```\n", "f.yaml:1", "Markdown fence"},
		{"a:\n  - b:\u00a01\n    c: 2\n", "f.yaml:2", "no-break space"},
		{"// note\n{\n\"a\": 1}", "f.json:1", "no comment"},
		{"{\n// note\n\"a\": 1}", "f.json:2", "no comment"},
		{"{\n\"a\": 1,\n}", "f.json:2", "remove the comma"},
		{bomb, "f.yaml:18", "aliases expand"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "f.yaml:1", "nested deeper"},
		{strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300), "f.json:1", "nested deeper"},
		{"{\n\"a\": 1,\n\"a\": 2}", "f.json:3", "given twice, first on line 2"},
		{"{\n\"a\": [1 2]\n}", "f.json:2", "not valid JSON"},
		{"{\n\"a\": [1,\n2", "f.json:3", "unexpected end"},
	} {
		name, _, _ := strings.Cut(c.at, ":")
		_, err := yamlfile.Parse(strings.NewReader(c.text), name)
		wantError(t, c.text, err, c.at, c.cause)
	}
}

func wantError(t *testing.T, text string, err error, at, cause string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), at+": ") || !strings.Contains(err.Error(), cause) {
		t.Errorf("%.60q: got %v, want %s and %q", text, err, at, cause)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessFileIsRefused(t *testing.T) {
	_, err := yamlfile.Parse(endless{}, "f.yaml")
	wantError(t, "", err, "f.yaml", "limit of 32 MB")
}

func TestMissingFileCanBeTold(t *testing.T) {
	if _, err := yamlfile.Read(filepath.Join(t.TempDir(), "none.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
