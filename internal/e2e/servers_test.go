package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// node returns the command that runs a script in the folder of npm packages.
func node(t *testing.T, script string, args ...string) []string {
	t.Helper()
	program, dir := testenv.Program(t, "node"), filepath.Join(testenv.Root(), "internal", "e2e", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		testenv.Missing(t, "this test needs the npm packages that make test installs: %v", err)
	}
	return append([]string{program, filepath.Join(dir, script)}, args...)
}

func officialServer(t *testing.T, name string, args ...string) []string {
	return node(t, "node_modules/@modelcontextprotocol/server-"+name+"/dist/index.js", args...)
}

type toolCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// A caller returns the text of each call's result.
type caller func(u *user, server []string, calls []toolCall) []string

func callWithMCPGo(u *user, server []string, calls []toolCall) (texts []string) {
	session, err := client.NewStdioMCPClient(server[0], nil, server[1:]...)
	check(u.t, err)
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "go-client", Version: "1.0"}
	_, err = session.Initialize(u.t.Context(), hello)
	check(u.t, err)
	_, err = session.ListTools(u.t.Context(), mcp.ListToolsRequest{})
	check(u.t, err)
	for _, c := range calls {
		params := mcp.CallToolParams{Name: c.Name, Arguments: c.Arguments}
		result, err := session.CallTool(u.t.Context(), mcp.CallToolRequest{Params: params})
		check(u.t, err)
		texts = append(texts, mcp.GetTextFromContent(result.Content[0]))
	}
	_ = session.Close() // it may have had to stop a server that lingers
	return texts
}

func callWithTypeScript(u *user, server []string, calls []toolCall) []string {
	script, err := json.Marshal(calls)
	check(u.t, err)
	command := node(u.t, "client.js", append([]string{string(script)}, server...)...)
	stdout, _ := u.finish(0, u.command(command[0], command[1:]...))
	return decodeAll[string](u.t, stdout)
}

func TestOfficialServersAnswerTheSameBehindTheProxy(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	in := func(name string) string { return `{"path":"` + filepath.ToSlash(filepath.Join(folder, name)) + `"` }
	for name, c := range map[string]struct {
		args  []string
		calls []toolCall
		want  []string
	}{
		"filesystem": {[]string{folder}, []toolCall{
			{"write_file", []byte(in("a.txt") + `,"content":"héllo"}`)},
			{"read_text_file", []byte(in("a.txt") + "}")},
			{"read_text_file", []byte(in("missing.txt") + "}")},
		}, []string{"write_file ok true true", "read_text_file ok true true", "read_text_file tool_error true true"}},
		"everything": {[]string{"stdio"}, []toolCall{
			{"echo", []byte(`{"message":"hi"}`)},
			{"get-sum", []byte(`{"a":"one","b":2}`)},
			{"get-lost", []byte(`{}`)},
		}, []string{"echo ok true true", "get-sum tool_error true false", "get-lost tool_error false null"}},
	} {
		for agent, callWith := range map[string]caller{"go-client": callWithMCPGo, "typescript-client": callWithTypeScript} {
			t.Run(name+" and "+agent, func(t *testing.T) {
				u, server := newUser(t), officialServer(t, name, c.args...)
				if diff := cmp.Diff(callWith(u, server, c.calls), callWith(u, u.proxied(server), c.calls)); diff != "" {
					t.Errorf("results (-direct +proxied):\n%s", diff)
				}
				var got []string
				for _, recorded := range u.calls("--agent", agent, "--release", "1.0") {
					got = append(got, recorded.facts())
				}
				if diff := cmp.Diff(c.want, got); diff != "" {
					t.Errorf("on record (-want +got):\n%s", diff)
				}
			})
		}
	}
}
