package source_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/source"
)

const ping = `server.tool("ping", h);`

func TestWhatIsSkipped(t *testing.T) {
	check(t, example{name: "folder", files: files{
		"node_modules/a/a.js": ping, "dist/a.js": ping, "a.test.ts": ping, ".cache/a.js": ping, "tests/a.js": ping,
		"env/pyvenv.cfg": "", "env/a.js": ping, "big.js": ping + strings.Repeat(";", 1<<20), "blob.js": ping + "\x00",
		"a.rs": "fn main() {}", "b.rs": "#[tool]", "prompts/clerk.md": "You are a clerk.\n", "prompts/README.md": "Not a prompt.",
	}, prompts: []string{"You are a clerk."},
		unread: []string{"b.rs: Rust is not read (files: 2)", "big.js: the file is larger", "blob.js: the file is not text"}})
}

func TestToolsGoToTheServerOfTheirProject(t *testing.T) {
	check(t, example{name: "two projects", files: files{
		"a/package.json": "{}", "a/main.js": `new McpServer({name: "a"})`, "a/tools/ping.js": ping,
		"a/tools/pong.js": `server.tool("ping", "Another.", h)`,
		"b/package.json":  "{}", "b/main.js": `new McpServer({name: "b"})`, "b/ping.js": ping,
	}, tools: map[string]string{"a/ping": noArguments, "b/ping": noArguments},
		unread: []string{`a/tools/pong.js:1: tool "ping" is defined twice: the one at a/tools/ping.js:1`}})
}

func TestLinksDoNotLeadOut(t *testing.T) {
	outside, dir := files{"a.js": ping}.write(t), t.TempDir()
	err := errors.Join(os.Symlink(outside, filepath.Join(dir, "lib")), os.Symlink(".", filepath.Join(dir, "loop")),
		os.Symlink(filepath.Join(outside, "a.js"), filepath.Join(dir, "a.js")))
	if err != nil {
		t.Skipf("this system makes no links: %v", err)
	}
	example{unread: []string{"a.js: the link is not followed", "lib: the link is not followed"}}.compare(t, read(t, dir))
}

func TestGrowthIsBounded(t *testing.T) {
	doubled := func(format string) string {
		var text strings.Builder
		for i := range 60 {
			fmt.Fprintf(&text, format+"\n", i+1, i, i)
		}
		return text.String()
	}
	check(t, example{name: "doubling", files: files{
		"deep.py": "tool = " + strings.Repeat("[", 5000),
		"name.go": "package p\nvar t = mcp.Tool{Name: a60}\nconst a0 = `x`\n" + doubled("const a%d = a%d + a%d"),
		"name.py": "Tool(name=a60, inputSchema={})\na0 = 'x'\n" + doubled("a%d = a%d + a%d"),
		"zod.ts":  "s.tool('t', a60, h)\nconst a0 = z.string()\n" + doubled("const a%d = z.object({l: a%d, r: a%d})"),
	}, unread: []string{"deep.py:1: syntax error: brackets are nested", "name.go:2: a tool is left out",
		"name.py:1: a tool is left out", `zod.ts:1: tool "t" is left out: its schema is too large`}})
}

func TestMissingFolder(t *testing.T) {
	if _, err := source.Read(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestProblemIsSafeOnATerminal(t *testing.T) {
	if s := (source.Problem{File: "a\x1b[2J\n.py", Line: 3, Reason: "why"}).String(); strings.ContainsAny(s, "\x1b\n") {
		t.Errorf("got %q", s)
	}
}
