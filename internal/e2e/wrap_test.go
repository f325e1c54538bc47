package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// callWrapped starts the shop as a desktop app would, in another folder and with no variables, and calls one tool.
func (u *user) callWrapped(path string, decode func([]byte, any) error) (command string) {
	u.t.Helper()
	var file struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers" toml:"mcp_servers"`
	}
	data, err := os.ReadFile(path)
	check(u.t, err)
	check(u.t, decode(data, &file))
	shop := file.Servers["my shop"]
	cmd := exec.CommandContext(u.t.Context(), shop.Command, shop.Args...)
	cmd.Dir, cmd.Env = u.t.TempDir(), []string{}
	cmd.Stdin = strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_order","arguments":{"order_id":"none"}}}` + "\n")
	if reply, _ := u.finish(0, cmd); !strings.Contains(reply, `"result"`) {
		u.t.Fatalf("the shop answered %q", reply)
	}
	return shop.Command
}

func TestAWrappedEntryStartsAndRecords(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text   string
		decode func([]byte, any) error
	}{
		".mcp.json":   {`{"mcpServers": {"my shop": {"command": %q, "args": ["demo", "shop"]}}}`, json.Unmarshal},
		"config.toml": {"[mcp_servers.'my shop']\r\ncommand = %q # ours\r\nargs = ['demo', 'shop']\r\n", toml.Unmarshal},
	} {
		t.Run(name, func(t *testing.T) {
			u, text := newUser(t), fmt.Sprintf(c.text, binary)
			path := u.write(name, text)
			u.write("mcpcert.yaml", "store: sqlite:calls.db")
			if said := u.mcpcert(0, "wrap", name, "--agent", "-a b", "--release", "v1"); !strings.Contains(said, "calls.db") {
				t.Errorf("wrap said %s", said)
			}
			u.callWrapped(path, c.decode)
			u.mcpcert(0, "wrap", name, "--release", "v2")
			u.callWrapped(path, c.decode)
			u.mcpcert(0, "unwrap", name)
			u.callWrapped(path, c.decode)

			var got string
			for _, c := range u.calls() {
				got += fmt.Sprintf("%s/%s/%s/%s;", c.Agent, c.Release, c.Server, c.Tool)
			}
			if want := "-a b/v1/my shop/get_order;-a b/v2/my shop/get_order;"; got != want {
				t.Errorf("on record: %s, want %s", got, want)
			}
			if data, _ := os.ReadFile(path); string(data) != text {
				t.Errorf("the file is now %s", data)
			}
		})
	}
}

func TestWrapWritesTheLinkThatItWasStartedBy(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	u, text := newUser(t), fmt.Sprintf(`{"mcpServers": {"my shop": {"command": %q, "args": ["demo", "shop"]}}}`, binary)
	path, link := u.write("mcp.json", text), filepath.Join(u.home, "cert")
	check(t, os.Symlink(binary, link))
	u.finish(0, u.command("./cert", "wrap", path))
	if command := u.callWrapped(path, json.Unmarshal); !filepath.IsAbs(command) || filepath.Base(command) != "cert" {
		t.Errorf("the entry starts %s, want %s", command, link)
	}
	check(t, os.Remove(link))
	u.mcpcert(0, "unwrap", path)
	if data, _ := os.ReadFile(path); string(data) != text {
		t.Errorf("the file is now %s", data)
	}
}
