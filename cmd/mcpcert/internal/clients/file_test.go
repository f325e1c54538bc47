package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEncodingsSurvive(t *testing.T) {
	inUTF16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return text
		}
	}
	for _, save := range []func(string) string{
		inUTF16(unicode.LittleEndian), inUTF16(unicode.BigEndian),
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		func(text string) string { return strings.ReplaceAll(text, "ë", "\xeb") },
	} {
		for _, text := range samples(t) {
			flags := Flags{"agent": "é 🙂"}
			after := wrapped(t, save(text), flags)
			same(t, save(wrapped(t, text, flags)), after)
			same(t, save(text), unwrapped(t, after))
		}
	}
}

func TestBadFilesAreRefusedByLineAndWithoutTheirSecrets(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": \"C:\\SECRET\"}", "a.json:2:6: not valid JSON: a string has"},
		{"a.json", "{\n\"a\": SECRET}", "a.json:2:6: not valid JSON: this is no number"},
		{"a.toml", "a = 1\nb =\u00a02", "a.toml:2:4: not valid TOML: a no-break space"},
		{"a.json", "{\"a\": 1\n\"b\": 2}", "a.json:2:1: not valid JSON: invalid character"},
		{"a.json", "{\n\"a\": {\n", "a.json:2: not valid JSON: the file ends"},
		{"a.toml", "a = 1\nb = SECRET", "a.toml:2:5: not valid TOML"},
		{"a.toml", "a = 1\na = 2", "a.toml:2:1: not valid TOML"},
		{"a.json", "\xff\xfe{\x00}", "neither UTF-8 nor whole UTF-16"},
		{"a.json", "{\x00}\x00", "neither UTF-8 nor whole UTF-16"},
		{"a.json", strings.Repeat("[", maxBrackets+1), "too many"},
	} {
		_, err := parseFile(c[0], []byte(c[1]))
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: %v, want %q", c[1], err, c[2])
		}
	}
}

func readAndWrap(t *testing.T, path string) *File {
	f, err := Read(path)
	must(t, err)
	_, err = f.Wrap(Proxy{Program: program}, nil)
	must(t, err)
	return f
}

func TestSaveReplacesWhatALinkLeadsToAndKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and links need a privilege")
	}
	text, target, link := server(`{"command": "x"}`), filepath.Join(t.TempDir(), "real"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(target, []byte(text), 0o600))
	must(t, os.Chmod(target, 0o664))
	must(t, os.Symlink(target, link))
	before, err := os.Stat(target)
	must(t, err)
	must(t, readAndWrap(t, link).Save())

	data, err := os.ReadFile(target)
	must(t, err)
	same(t, wrapped(t, text, nil), string(data))
	after, err := os.Stat(target)
	must(t, err)
	if left, _ := os.ReadDir(filepath.Dir(target)); after.Mode() != 0o664 || os.SameFile(before, after) || len(left) != 1 {
		t.Errorf("mode %v, written in place %v, files %v", after.Mode(), os.SameFile(before, after), left)
	}
	must(t, readAndWrap(t, link).Save())
	if again, err := os.Stat(link); err != nil || !os.SameFile(after, again) {
		t.Errorf("the link is gone, or a file with no change was written: %v", err)
	}
}

func TestSaveYieldsToAnotherWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, os.WriteFile(path, []byte(server(`{"command": "x"}`)), 0o600))
	f := readAndWrap(t, path)
	must(t, os.WriteFile(path, []byte("{}"), 0o600))
	err := f.Save()
	data, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(filepath.Dir(path)); err == nil || string(data) != "{}" || len(left) != 1 {
		t.Errorf("%v, and the file holds %s among %v", err, data, left)
	}
}
