package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	maxName   = 64
	qualifier = "__" // between a server's name and its tool's
)

// route is a tool, by the name that its server knows.
type route struct {
	link *link
	tool string
}

func (r route) readOnly() bool {
	return slices.ContainsFunc(r.link.tools, func(t telemetry.Tool) bool {
		return t.Name == r.tool && t.Annotations.ReadOnly == telemetry.Yes
	})
}

// names are what the model calls the tools. A name, once given, holds for the trial, even if its tool goes away.
type names struct {
	routes map[string]route
	given  map[route]string
}

func (n *names) offer(links []*link) (offered []model.Tool) {
	if n.routes == nil {
		n.routes, n.given = map[string]route{}, map[route]string{}
	}
	owners := map[string][]*link{}
	for _, l := range links {
		for _, tool := range l.tools {
			if !slices.Contains(owners[tool.Name], l) {
				owners[tool.Name] = append(owners[tool.Name], l)
			}
		}
	}
	seen := map[route]bool{}
	for _, l := range links {
		for _, tool := range l.tools {
			if r := (route{l, tool.Name}); !seen[r] {
				seen[r] = true
				offered = append(offered, model.Tool{
					Name: n.name(r, owners), Description: cmp.Or(tool.Description, tool.Title), Schema: tool.InputSchema,
				})
			}
		}
	}
	return offered
}

// name keeps a tool's own name where that is legal and no other server has it.
func (n *names) name(r route, owners map[string][]*link) string {
	if name, found := n.given[r]; found {
		return name
	}
	base := legal(r.tool)
	if len(owners[r.tool]) > 1 {
		base = legal(r.link.name + qualifier + r.tool)
	}
	taken := func(name string) bool { return n.routes[name].link != nil || name != r.tool && len(owners[name]) > 0 }
	name := base
	for i := 2; taken(name); i++ {
		suffix := fmt.Sprint("_", i)
		name = base[:min(len(base), maxName-len(suffix))] + suffix
	}
	n.routes[name], n.given[r] = r, name
	return name
}

// legal returns a name that both APIs accept. A long one loses its middle, since names differ at either end.
func legal(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if len(name) > maxName {
		name = name[:maxName/2] + name[len(name)-maxName/2:]
	}
	return cmp.Or(name, "tool")
}

// find says where a call goes. One to a tool that does not exist goes to the likeliest server, so that it is recorded.
func (n *names) find(name string, links []*link) (route, error) {
	if r, found := n.routes[name]; found {
		return r, nil
	}
	if name == "" || len(links) == 0 {
		return route{}, fmt.Errorf("there is no tool %q", name)
	}
	known := slices.Sorted(maps.Keys(n.routes))
	meant := slices.DeleteFunc(slices.Clone(known), func(given string) bool { return n.routes[given].tool != name })
	switch {
	case len(meant) == 1:
		return n.routes[meant[0]], nil
	case len(meant) > 1:
		return route{}, fmt.Errorf("several servers have %q; call one of %s", name, strings.Join(meant, ", "))
	}
	for _, l := range links {
		if tool, found := strings.CutPrefix(name, legal(l.name)+qualifier); found && tool != "" {
			return route{l, tool}, nil
		}
	}
	return route{cmp.Or(n.routes[didyoumean.Closest(name, known)].link, links[0]), name}, nil
}
