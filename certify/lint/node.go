package lint

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// node is a part of a schema.
type node struct {
	value   any    // an object or a boolean, if the schema is valid
	pointer string // where it is, as the fragment of a URL
}

// at returns what is under a key, or at an index. Its value is nil if there is nothing.
func (n node) at(key string) node {
	escaped := url.PathEscape(strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1"))
	inner := node{n.get(key), n.pointer + "/" + escaped}
	if list, ok := n.value.([]any); ok {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			inner.value = list[i]
		}
	}
	return inner
}

func (n node) object() map[string]any {
	object, _ := n.value.(map[string]any)
	return object
}

func (n node) get(key string) any { return n.object()[key] }

func (n node) text(key string) string {
	text, _ := n.get(key).(string)
	return text
}

func (n node) list(key string) []any {
	list, _ := n.get(key).([]any)
	return list
}

func (n node) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, found := n.object()[key]
		return found
	})
}

func (n node) keys() []string { return slices.Sorted(maps.Keys(n.object())) }

func (n node) is(kind string) bool {
	return n.text("type") == kind || slices.Contains(n.list("type"), any(kind))
}

// follow returns what a $ref of the schema n points to, if that is a place in n.
func (n node) follow(ref string) node {
	ref, err := url.PathUnescape(ref)
	path := strings.Split(ref, "/")
	if err != nil || path[0] != "#" {
		return node{}
	}
	for _, key := range path[1:] {
		n = n.at(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
	}
	return n
}

// facets are all the parts of a schema that speak of one value.
type facets []node

// mostFacets bounds how far references and branches are followed for one value.
const mostFacets = 256

// facetsOf returns n with what it refers to and its branches, each once.
func facetsOf(root, n node) facets {
	all, seen := facets{n}, map[string]bool{n.pointer: true}
	add := func(inner node) {
		if inner.value != nil && !seen[inner.pointer] {
			seen[inner.pointer], all = true, append(all, inner)
		}
	}
	for i := 0; i < len(all) && len(all) < mostFacets; i++ {
		add(root.follow(all[i].text("$ref")))
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			for branch := range all[i].list(keyword) {
				if len(all) >= mostFacets {
					break
				}
				add(all[i].at(keyword).at(strconv.Itoa(branch)))
			}
		}
	}
	return all
}

func (f facets) some(test func(node) bool) bool { return slices.ContainsFunc(f, test) }

func (f facets) have(keys ...string) bool {
	return f.some(func(n node) bool { return n.has(keys...) })
}

func (f facets) are(kind string) bool {
	return f.some(func(n node) bool { return n.is(kind) })
}

func (f facets) described() bool {
	return f.some(func(n node) bool { return !blank(n.text("description")) })
}

// within returns those that are written inside n, and not in a definition that it refers to.
func (f facets) within(n node) facets {
	return slices.DeleteFunc(slices.Clone(f), func(inner node) bool {
		return !strings.HasPrefix(inner.pointer+"/", n.pointer+"/")
	})
}

// declare reports whether any of them has a property of this name.
func (f facets) declare(name string) bool {
	return f.some(func(n node) bool { return n.at("properties").has(name) })
}
