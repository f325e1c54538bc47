package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tailscale/hujson"
)

const program = "/opt/bin/mcpcert"

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same(t failer, want, got string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s\n%s", got, want, cmp.Diff(want, got))
	}
}

// edited reads text afresh, as a new process would, and returns it as it would be saved.
func edited(t failer, text string, change func(*File) ([]Server, error)) (string, []Server) {
	t.Helper()
	f, err := parseFile("config", []byte(text))
	must(t, err)
	servers, err := change(f)
	must(t, err)
	data, err := f.bytes()
	must(t, err)
	return string(data), servers
}

func wrapped(t failer, text string, given Flags, names ...string) string {
	t.Helper()
	text, _ = edited(t, text, func(f *File) ([]Server, error) { return f.Wrap(Proxy{Program: program, Given: given}, names) })
	return text
}

func unwrapped(t failer, text string, names ...string) string {
	t.Helper()
	text, _ = edited(t, text, func(f *File) ([]Server, error) { return f.Unwrap("/elsewhere/mcpcert", names) })
	return text
}

func samples(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*")
	must(t, err)
	texts := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		texts[filepath.Base(path)] = string(data)
	}
	return texts
}

func TestEveryClientsServersAreFound(t *testing.T) {
	words := map[State]string{Wrapped: "wrapped", Remote: "remote"}
	for name, want := range map[string]string{
		"claude-desktop.json":  "files:4 wrapped, notes:12 wrapped, clock:18 wrapped, bare:22 wrapped",
		"claude-code.json":     "db:4 wrapped, orders:5 remote, /home/zoe/shopdb:11 wrapped",
		"cursor.json":          "git:1 wrapped, time:1 wrapped, wind:1 remote",
		"vscode.json":          "search:6 wrapped, local:14 wrapped, github:18 remote",
		"vscode-settings.json": "fetch:5 wrapped, time:9 wrapped",
		"gemini.json":          "py:4 wrapped, stream:5 remote, events:6 remote",
		"codex.toml": "inline:4 wrapped, dotted:5 wrapped, docs:7 wrapped, " +
			"my notes:14 wrapped, long:18 wrapped, figma:25 remote",
	} {
		text := samples(t)[name]
		after, servers := edited(t, text, func(f *File) ([]Server, error) { return f.Wrap(Proxy{Program: program}, nil) })
		var got []string
		for _, s := range servers {
			got = append(got, fmt.Sprintf("%s%s:%d %s", s.Project, s.Name, s.Line, words[s.State]))
		}
		same(t, want, strings.Join(got, ", "))
		if strings.Count(after, program) != strings.Count(want, "wrapped") {
			t.Errorf("%s became\n%s", name, after)
		}
		same(t, text, unwrapped(t, wrapped(t, after, Flags{"release": "v2"})))
	}
}

// server returns a file with one entry, which is called s.
func server(entry string) string { return `{"mcpServers": {"s": ` + entry + `}}` }

func TestAWrappedEntryIsLaidOutLikeTheRest(t *testing.T) {
	const p, front = `"` + program + `"`, `"proxy", "--server", "s", "--"`
	for before, after := range map[string]string{
		server(`{"command": "${X:-y}", "args": ["$Z"]}`): server(`{"command": ` + p +
			`, "args": [` + front + `, "${X:-y}", "$Z"]}`),
		server(`{"command" : "x"}`): server(`{"command" : ` + p + `, "args" : [` + front + `, "x"]}`),
		server(`{"command": "x", "args": [ ]}`): server(`{"command": ` + p +
			`, "args": ["proxy", "--server=s", "--", "x" ]}`),
		server("{\r\n\t\"command\": \"x\", // why\r\n}"): server("{\r\n\t\"command\": " + p + ", // why\r\n" +
			"\t\"args\": [" + front + ", \"x\"],\r\n}"),
		server("{\"command\": \"x\", \"args\": [\n  \"a\"\n]}"): server("{\"command\": " + p + ", \"args\": [\n  \"proxy\",\n" +
			"  \"--server\",\n  \"s\",\n  \"--\",\n  \"x\",\n  \"a\"\n]}"),
		"[mcp_servers.s]\r\ncommand='x' # why": "[mcp_servers.s]\r\ncommand=" + p + " # why\r\nargs=[" + front + ", 'x']",
		"mcp_servers = {s.command = 'x'}":      "mcp_servers = {s.command = " + p + ", s.args = [" + front + ", 'x']}",
	} {
		same(t, after, wrapped(t, before, nil))
		same(t, before, unwrapped(t, after))
	}
}

func TestWrappingAgainChangesOnlyWhatIsGiven(t *testing.T) {
	entry := func(command, flags string) string {
		return server(`{"command": "` + command + `", "args": ["proxy", ` + flags + `"--", "x", "--agent", "its own"]}`)
	}
	first := entry("/old/mcpcert", `"--server", "mine", "--agent", "a", "--run", "r", "--drain=1s", "--release=1", `)
	same(t, entry(program, `"--server", "mine", "--agent", "a", "--drain=1s", "--release=2", "--task", "t", `),
		wrapped(t, first, Flags{"release": "2", "run": "", "task": "t"}))
	same(t, entry("${HOME}/mcpcert", `"--agent=--", "--server", "s", `),
		wrapped(t, entry("${HOME}/mcpcert", `"--agent", "a", `), Flags{"agent": "--"}))
}

func TestANewServerJoinsTheOthers(t *testing.T) {
	text := `{"servers": {"a": {"command": "a"}, "b": {"command": "b"}, "new": {"command": "c"}}}`
	text = wrapped(t, text, Flags{"agent": "x", "capture": "none", "data": "/theirs"}, "a", "b")
	text = wrapped(t, text, Flags{"agent": "y", "config": "/a.yaml"}, "a")
	_, servers := edited(t, text, func(f *File) ([]Server, error) {
		return f.Wrap(Proxy{program, Flags{"release": "2"}, Flags{"data": "/default", "config": "/default.yaml"}}, []string{"new"})
	})
	same(t, "--release 2 --capture none --config /default.yaml --data /theirs", strings.Join(servers[0].Flags.Args(), " "))
}

func TestUnwrapKeepsLaterEdits(t *testing.T) {
	const p, front = `"command": "/moved/mcpcert.exe"`, `"proxy", "--server", "s", "--"`
	for after, want := range map[string]string{
		`{` + p + `, "args": [` + front + `, "y", "-v"], "env": {}}`:  `{"command": "y", "args": ["-v"], "env": {}}`,
		`{"args": [` + front + `, "x"], ` + p + `}`:                   `{"command": "x"}`,
		`{"args": [` + front + `, "x"], /* a, b */ ` + p + `}`:        `{/* a, b */ "command": "x"}`,
		`{` + p + `, /* a, b */ "args": [` + front + `, "x"]}`:        `{"command": "x" /* a, b */ }`,
		`{` + p + `, "args": [` + front + `, /* a, b */ "x",]}`:       `{"command": "x", "args": [/* a, b */ ]}`,
		`{` + p + ", \"args\": [" + front + ", \"x\", // a\n\"-v\"]}": "{\"command\": \"x\", \"args\": [// a\n\"-v\"]}",
		// Written by hand, and wrapped by a copy with another name.
		`{"command": "mcpcert", "args": ["--data", "d", "proxy", "--run=r", "x", "--"]}`: `{"command": "x", "args": ["--"]}`,

		`{"command": "/bin/mc", "args": ["proxy", "--server", "s", "--data", "/d", "--", "x"]}`: `{"command": "x"}`,
	} {
		same(t, server(want), unwrapped(t, server(after)))
	}
}

func TestUnwrapAfterAClientWroteItsFileAnew(t *testing.T) {
	rewrite := func(text string) string {
		data, err := hujson.Standardize([]byte(text))
		must(t, err)
		var value any
		must(t, json.Unmarshal(data, &value))
		data, err = json.MarshalIndent(value, "", "  ") // with its keys sorted
		must(t, err)
		return string(data)
	}
	for name, text := range samples(t) {
		if strings.HasSuffix(name, ".json") {
			same(t, rewrite(text), rewrite(unwrapped(t, rewrite(wrapped(t, text, Flags{"agent": "a"})))))
		}
	}
}

func TestOtherProgramsAreNotTakenForTheProxy(t *testing.T) {
	for _, entry := range []string{
		`{"command": "/bin/tunnel", "args": ["proxy", "--server", "s", "--", "x"]}`,
		`{"command": "mcpcert", "args": ["demo", "shop"]}`,
	} {
		same(t, server(entry), unwrapped(t, server(entry)))
		after := wrapped(t, server(entry), nil)
		if after == server(entry) {
			t.Errorf("%s was not wrapped", entry)
		}
		same(t, server(entry), unwrapped(t, after))
	}
}

func TestEntriesThatWouldNotStartAreLeftAlone(t *testing.T) {
	for entry, want := range map[string]string{
		`{}`:                               "no command and no URL",
		`{"command": ["x"]}`:               "not a string",
		`{"command": " "}`:                 "is empty",
		`{"command": "x", "command": "y"}`: "twice",
		`{"command": "x", "args": "-v"}`:   "not a list",
		`{"command": "x", "args": [[]]}`:   "not a list",
		`{"command": "npx server"}`:        "whole command line",
		`{"command": "/no/npx -y server"}`: "whole command line",
		`{"command": "mcpcert", "args": ["proxy", "--listen", "1"]}`: "no server's command",
	} {
		after, servers := edited(t, server(entry), func(f *File) ([]Server, error) { return f.Wrap(Proxy{Program: program}, nil) })
		if same(t, server(entry), after); servers[0].State != Unfit || !strings.Contains(servers[0].Reason, want) {
			t.Errorf("%s: %+v, want %q", entry, servers[0], want)
		}
	}
}
