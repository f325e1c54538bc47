package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const clientFile = `{"mcpServers": {
  "files": {"command": "npx", "args": ["--token", "SECRET-1"], "env": {"KEY": "SECRET-2"}},
  "clock\u001b[2J": {"command": "clock"},
  "orders": {"url": "https://orders.example/mcp", "headers": {"Authorization": "SECRET-3"}}
}}`

// wrapper runs commands in a folder that has a client's file, as an installed mcpcert.
type wrapper struct {
	t   *testing.T
	dir string
}

func newWrapper(t *testing.T, text string) wrapper {
	w := wrapper{t, t.TempDir()}
	t.Chdir(w.dir)
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "LOCALAPPDATA"} {
		t.Setenv(name, w.dir)
	}
	w.installAt(filepath.Join(w.dir, "mcpcert"))
	w.write("mcp.json", text)
	return w
}

func (w wrapper) installAt(path string) {
	executable = func() (string, error) { return path, nil }
	w.t.Cleanup(func() { executable = os.Executable })
}

func (w wrapper) write(name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w wrapper) file() string {
	data, _ := os.ReadFile("mcp.json")
	return string(data)
}

// path returns a path in the folder as the file would hold it.
func (w wrapper) path(prefix, name string) string {
	return strconv.Quote(prefix + filepath.Join(w.dir, name))
}

// want runs a command line, and checks its status and that it says these things and no secret.
func (w wrapper) want(status int, line string, says ...string) {
	w.t.Helper()
	var output bytes.Buffer
	before := w.file()
	if got := run(w.t.Context(), strings.Fields(line), nil, &output, &output); got != status {
		w.t.Errorf("%s: exit status %d, want %d\n%s", line, got, status, &output)
	}
	wantInOrder(w.t, output.String(), says...)
	if strings.Contains(output.String(), "SECRET") || strings.Contains(output.String(), "\x1b") {
		w.t.Errorf("%s printed a secret or an escape:\n%q", line, &output)
	}
	if (status != 0 || strings.Contains(line, "--dry-run")) && w.file() != before {
		w.t.Errorf("%s changed the file to\n%s", line, w.file())
	}
}

func TestWrapCarriesFlagsAndVariablesAndUnwrapUndoesIt(t *testing.T) {
	w := newWrapper(t, clientFile)
	w.write("my.yaml", "")
	t.Setenv("MCPCERT_DATA", "data")
	t.Setenv("MCPCERT_AGENT", "support")
	const line = "wrap mcp.json --release 1 --capture none --config my.yaml --store sqlite:calls.db"
	w.want(0, line+" --dry-run", "files (line 2): would be wrapped", `- command: "npx"`, `+ command: `+w.path("", "mcpcert"),
		`+ args: ["proxy", "--server", "files", "--agent", "support"`, `"--", "npx", …]`, "dry run")
	w.want(0, line, "files: wrapped", "Calls go to "+filepath.Join(w.dir, "calls.db"), "Restart the client")
	wantInOrder(t, w.file(), `"--server", "files", "--agent", "support", "--release", "1", "--capture", "none", "--config", `+
		w.path("", "my.yaml")+`, "--data", `+w.path("", "data")+`, "--store", `+w.path("sqlite:", "calls.db")+
		`, "--", "npx", "--token"`)

	t.Setenv("MCPCERT_DATA", "")
	t.Setenv("MCPCERT_AGENT", "")
	first := w.file()
	w.want(0, "wrap mcp.json", "files: already wrapped", "Nothing to change")
	w.want(0, "wrap mcp.json --release 2", "files: updated", "Calls go to "+filepath.Join(w.dir, "calls.db"))
	if want := strings.ReplaceAll(first, `"--release", "1"`, `"--release", "2"`); w.file() != want {
		t.Errorf("got\n%s\nwant\n%s", w.file(), want)
	}
	w.want(0, "wrap mcp.json --store= --server files", "Calls go to "+filepath.Join(w.dir, "data", "mcpcert.db"))
	w.want(0, "wrap mcp.json", "Calls of files go to", "mcpcert.db", "Calls of clock", "calls.db")
	w.write("my.yaml", "stor: x")
	w.want(0, "wrap mcp.json", "go nowhere", "my.yaml:1")

	w.write("mcpcert.yaml", "broken: [")
	w.want(0, "unwrap mcp.json --dry-run", "would be unwrapped", `+ command: "npx"`)
	w.want(0, "unwrap mcp.json", "files: unwrapped")
	if w.want(0, "unwrap mcp.json", "files: not wrapped", "Nothing to change"); w.file() != clientFile {
		t.Errorf("the file is now\n%s", w.file())
	}
}

func TestWrapMakesTheProxyRecordWhereCommandsHereRead(t *testing.T) {
	w := newWrapper(t, clientFile)
	t.Setenv("CALLS", "mine")
	w.write("mcpcert.yaml", "store: sqlite:${CALLS}.db")
	w.want(0, "wrap mcp.json", "Calls go to "+filepath.Join(w.dir, "mine.db"))
	wantInOrder(t, w.file(), `"--config", `+w.path("", "mcpcert.yaml"), `"--data", `,
		`"--store", `+w.path("sqlite:", "mine.db"))

	w.write("other.yaml", "store: sqlite:${CALLS}2.db")
	w.want(0, "wrap mcp.json --config other.yaml", "Calls go to "+filepath.Join(w.dir, "mine2.db"))
	w.want(0, "wrap mcp.json --data ${workspaceFolder}/data", "where the client makes this lead")
	wantInOrder(t, w.file(), `"--data", "${workspaceFolder}/data"`)
}

func TestWrapRefusals(t *testing.T) {
	w := newWrapper(t, `{"servers": {"files": {"command": "x"}, "odd": {"command": "npx -y SECRET"}}}`)
	w.write("empty.json", "")
	w.want(2, "wrap", "name one client's configuration file")
	w.want(2, "wrap missing.json", "missing.json")
	w.want(2, "wrap .", "is not a file")
	w.want(2, "unwrap empty.json", "lists no MCP server")
	w.want(2, "wrap mcp.json --server fils", `did you mean "files"?`)
	w.want(2, "wrap mcp.json --server files --server odd", "mcp.json:1: cannot wrap odd")
	w.want(2, "wrap mcp.json --capture some", "must be one of")
	w.want(2, "wrap mcp.json --agent \xff", "is not UTF-8")
	w.want(2, "wrap mcp.json --store nosuch://host", "no store of the kind")
	for _, url := range []string{"x://me:SECRET@host", "x://me:$SECRET/@host", "https://host?password=SECRET"} {
		w.want(2, "wrap mcp.json --store "+url, "has a password", "--config")
	}
	for _, path := range []string{"/tmp/go-build123/b001/exe/mcpcert", "/cache/ab/" + strings.Repeat("ab", 32) + "-d/mcpcert"} {
		w.installAt(path)
		w.want(2, "wrap mcp.json", "go install")
	}
	w.installAt("/home/go-builder/mcpcert")
	w.want(0, "wrap mcp.json", "files: wrapped", "odd (line 1): left as it is")
}

func TestWrapAdvisesOnARemoteServerAndLeavesIt(t *testing.T) {
	t.Setenv("TOKEN", "SECRET")
	const hidden, local = "--upstream URL\n", "http://127.0.0.1:18080"
	for url, says := range map[string][]string{
		"https://a.example/v1/mcp": {
			"--server s --agent a", "--listen 127.0.0.1:18080 --upstream https://a.example/v1/mcp", local + "/v1/mcp,",
		},
		"https://a.example/mcp?k=SECRET":         {hidden, local + "/mcp,"},
		"https://me:SECRET@a.example/mcp":        {hidden, local + "/mcp,"},
		"https://me:SECRET/x@a.example/mcp":      {hidden, local + "/PATH"},
		"https://a.example/s/SECRET9x/mcp":       {hidden, local + "/PATH"},
		"https://a.example/9f2c41d7ab03e865/mcp": {hidden, local + "/PATH"},
		"https://a.example/${TOKEN}/mcp":         {hidden, local + "/PATH"},
		"${BASE:-https://SECRET.example}/mcp":    {hidden, local + "/PATH"},
		"http://localhost:18080/mcp":             {"Unless its URL already leads to a proxy", "--listen 127.0.0.1:18081"},
		"wss://a.example/SECRET":                 {"cannot be recorded"},
	} {
		text := `{"servers": {"s": {"url": "` + url + `"}}}`
		w := newWrapper(t, text)
		if w.want(0, "wrap mcp.json --agent a", append(says, "Nothing to change")...); w.file() != text {
			t.Errorf("the file is now %s", w.file())
		}
	}
}
