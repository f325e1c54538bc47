package source_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/source"
)

type files map[string]string

// write saves the files in a new folder. A tilde stands for the back quote, which a raw string cannot hold.
func (fs files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range fs {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(text, "~", "`")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, dir string) *source.Found {
	t.Helper()
	found, err := source.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

type example struct {
	name    string
	files   files
	tools   map[string]string // the JSON of each "server/tool", less its name
	prompts []string
	unread  []string // how each problem starts
}

// check reads each example as written, and again as Windows saves it and with tabs.
func check(t *testing.T, examples ...example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			found := read(t, e.files.write(t))
			e.compare(t, found)
			saved := files{}
			for name, text := range e.files {
				saved[name] = "\ufeff" + strings.NewReplacer("\n", "\r\n", "    ", "\t").Replace(text)
			}
			if again := read(t, saved.write(t)); !reflect.DeepEqual(found, again) {
				t.Errorf("with CRLF, a BOM and tabs:\n got %+v\nwant %+v", again, found)
			}
		})
	}
}

func (e example) compare(t *testing.T, found *source.Found) {
	t.Helper()
	count := 0
	for _, list := range found.Lists {
		for _, tool := range list.Tools {
			count++
			key := list.Server + "/" + tool.Name
			data, _ := json.Marshal(tool)
			var got, want map[string]any
			_, _ = json.Unmarshal(data, &got), json.Unmarshal([]byte(e.tools[key]), &want)
			if delete(got, "name"); !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n got %s\nwant %s", key, data, e.tools[key])
			}
		}
	}
	if count != len(e.tools) {
		t.Errorf("%d tools, want %d", count, len(e.tools))
	}
	if !slices.Equal(slices.Sorted(slices.Values(found.Prompts)), e.prompts) {
		t.Errorf("prompts %q, want %q", found.Prompts, e.prompts)
	}
	starts := func(p source.Problem, s string) bool { return strings.HasPrefix(p.String(), s) }
	if !slices.EqualFunc(found.Unread, e.unread, starts) {
		t.Errorf("unread:\n got %q\nwant %q", found.Unread, e.unread)
	}
}

const noArguments = `{"inputSchema":{"type":"object","properties":{}}}`
