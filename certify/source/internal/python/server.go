package python

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// maxNesting bounds servers that extend or mount each other.
const maxNesting = 4

// isServer reports whether n is one of the SDKs' server classes, or extends one.
func isServer(n *code.Node, depth int) bool {
	if n.Is(code.Index) {
		n = n.X
	}
	if class := definitionOf(n, code.Class); class != nil {
		return depth < maxNesting && len(class.bases) > 0 && isServer(class.bases[0], depth+1)
	}
	return slices.Contains([]string{"FastMCP", "MCPServer", "Server"}, code.Resolve(n).Last())
}

// mount is a server's place in another, which lists its tools behind a prefix.
type mount struct{ parent, prefix *code.Node }

func (r *reader) mount(n *code.Node) {
	child, prefix := cmp.Or(n.Get("server"), n.Arg(0)), cmp.Or(n.Get("namespace", "prefix"), n.Arg(1))
	if code.Resolve(child).IsText() { // early releases of FastMCP took the prefix first
		child, prefix = prefix, child
	}
	if child = code.Resolve(child); child.Is(code.Call) && isServer(child.X, 0) && n.X.Is(code.Member) {
		if parent := code.Resolve(n.X.X); parent.Is(code.Call) && isServer(parent.X, 0) {
			r.mounts[child] = mount{parent, prefix}
		}
	}
}

// applyMounts gives each tool the name that the outermost server lists it by.
func (r *reader) applyMounts() {
	for d, server := range r.owners {
		for range maxNesting {
			m, ok := r.mounts[server]
			if !ok {
				break
			}
			if prefix, ok := code.Resolve(m.prefix).Str(); ok && prefix != "" {
				d.Name = prefix + "_" + d.Name
			} else if !ok && !code.Resolve(m.prefix).IsNull() {
				d.Gap(m.prefix.Pos, "the prefix of its name is set at run time, and is left out")
			}
			server = m.parent
			d.Server, _ = code.Resolve(cmp.Or(server.Get("name"), server.Arg(0))).Str()
		}
	}
}
