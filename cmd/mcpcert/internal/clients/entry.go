package clients

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
)

// State is what became of a server.
type State int

// The states.
const (
	Unchanged State = iota // it already was as asked
	Wrapped
	Updated
	Unwrapped
	Remote // left alone: no client starts it
	Unfit  // left alone, for a Reason
)

// Server reports on one entry of a file. All of its text is the file's, and may be hostile or secret.
type Server struct {
	Name    string
	Project string // in Claude Code's file, the folder that it is for
	Line    int
	State   State
	Reason  string
	URL     string
	// Flags are those that its proxy has; for a remote server, those that its proxy should have.
	Flags Flags
	// Before and After are its command line, up to the server's own arguments. HasArgs tells whether there are any.
	Before, After []string
	HasArgs       bool
}

// entry is a server in a document.
type entry struct {
	Server
	offset        int
	command, args *member // args may be nil
	front         *front  // nil unless it starts the proxy
}

// serverTables are the keys that clients list their servers under; * is a project's folder.
var serverTables = [][]string{
	{"mcpServers"}, {"projects", "*", "mcpServers"},
	{"servers"}, {"mcp", "servers"}, {"mcp.servers"}, {"settings", "mcp", "servers"},
	{"mcp_servers"},
}

// entries returns the file's servers in its order. program is mcpcert's path.
func (f *File) entries(program string) (entries []*entry) {
	var visit func(table *node, path []string, project string)
	visit = func(table *node, path []string, project string) {
		for _, m := range table.members {
			switch {
			case m.value.kind != kindTable:
			case len(path) == 0:
				e := &entry{Server: Server{Name: m.key, Project: project}, offset: m.start}
				e.read(m.value, program)
				entries = append(entries, e)
			case path[0] == "*":
				visit(m.value, path[1:], m.key)
			case path[0] == m.key:
				visit(m.value, path[1:], project)
			}
		}
	}
	for _, path := range serverTables {
		visit(f.root, path, "")
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.offset - b.offset })
	offset, line := 0, 1
	for _, e := range entries {
		line += strings.Count(f.text[offset:e.offset], "\n")
		offset, e.Line = e.offset, line
	}
	return entries
}

// URLs returns those of the file's remote servers.
func (f *File) URLs() (urls []string) {
	for _, e := range f.entries("") {
		if e.State == Remote {
			urls = append(urls, e.URL)
		}
	}
	return urls
}

func (e *entry) read(table *node, program string) {
	e.command, e.args = table.get("command"), table.get("args")
	url := cmp.Or(table.stringAt("httpUrl"), table.stringAt("url"), table.stringAt("serverUrl"))
	switch {
	case url != "" && (table.stringAt("command") == "" || cmp.Or(table.stringAt("type"), "stdio") != "stdio"):
		e.State, e.URL = Remote, url
	case e.command == nil:
		e.unfit("it has no command and no URL")
	case e.command.value.kind != kindString:
		e.unfit("its command is not a string")
	case strings.TrimSpace(e.command.value.text) == "":
		e.unfit("its command is empty")
	case len(table.all("command")) > 1 || len(table.all("args")) > 1:
		e.unfit("it has command or args twice; delete one")
	case e.args != nil && (e.args.value.kind != kindList || slices.ContainsFunc(e.args.value.items, isNested)):
		e.unfit("its args are not a list of strings")
	default:
		e.readCommand(program)
	}
}

func isNested(n *node) bool { return n.kind == kindList || n.kind == kindTable }

func (e *entry) unfit(reason string) { e.State, e.Reason = Unfit, reason }

func (e *entry) items() []*node {
	if e.args == nil {
		return nil
	}
	return e.args.value.items
}

func (e *entry) readCommand(program string) {
	command, items := e.command.value.text, e.items()
	e.Before, e.HasArgs = []string{command}, len(items) > 0
	front := readFront(items)
	if front == nil || !isMcpcert(command, program) && !front.wrappedAs(e.Name, command) {
		return
	}
	if front.command == len(items) {
		e.unfit("it starts mcpcert proxy with no server's command")
		return
	}
	e.front, e.Flags, e.HasArgs = front, front.values(), front.command < len(items)-1
	for _, item := range items[:front.command+1] {
		e.Before = append(e.Before, item.text)
	}
}

// isMcpcert goes by the name alone: the program may have moved, or be on another machine.
func isMcpcert(command, program string) bool {
	name := func(path string) string { return strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]) }
	return strings.HasPrefix(name(command), "mcpcert") || name(command) == name(program)
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^}]*\}|\$[A-Za-z_]\w*`)
})

// HasPlaceholder reports whether a client may put a variable's value into text.
func HasPlaceholder(text string) bool { return placeholder().MatchString(text) }

// isCommandLine tells "npx -y server", which some clients split and the proxy does not, from a path with spaces.
func isCommandLine(command string) bool {
	isFile := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir()
	}
	words := strings.Fields(placeholder().ReplaceAllString(command, "/_"))
	if len(words) < 2 || isFile(command) {
		return false
	}
	return !strings.ContainsAny(words[0], `/\`) || isFile(words[0]) || slices.ContainsFunc(words[1:], func(word string) bool {
		return len(word) > 1 && (word[0] == '-' || word[0] == '/')
	})
}

// pick returns the entries with those names, or all of them if there are no names.
func (f *File) pick(entries []*entry, names []string) (picked []*entry, err error) {
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no MCP server under mcpServers, servers, mcp.servers or mcp_servers", f.path)
	}
	var known []string
	for _, e := range entries {
		known = append(known, e.Name)
		if len(names) == 0 || slices.Contains(names, e.Name) {
			picked = append(picked, e)
		}
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		if meant := didyoumean.Closest(name, known); meant != "" {
			return nil, fmt.Errorf("%s has no server %q; did you mean %q?", f.path, name, meant)
		}
		return nil, fmt.Errorf("%s has no server %q; it has %.400s", f.path, name, fmt.Sprintf("%q", known))
	}
	return picked, nil
}

func reports(entries []*entry) (servers []Server) {
	for _, e := range entries {
		servers = append(servers, e.Server)
	}
	return servers
}
