package generate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// node is one schema with its references followed and its combinations merged. The merge is rough: it only guides
// the choice of a value, which the validator then judges.
type node object

// maxMerges bounds the work on one node, whose references may lead round in a circle.
const maxMerges = 50

// flatten resolves part of the schema. Of several branches it takes one at random, or the first with no dice.
func (s *inputSchema) flatten(part any, dice *rand.Rand) node {
	flat, waiting := node{}, []any{part}
	for merges := 0; len(waiting) > 0 && merges < maxMerges; merges++ {
		keywords, _ := waiting[0].(object)
		waiting = waiting[1:]
		flat.merge(keywords)
		if ref, ok := keywords["$ref"].(string); ok {
			waiting = append(waiting, s.lookUp(ref))
		}
		waiting = append(waiting, node(keywords).list("allOf")...)
		for _, choice := range []string{"oneOf", "anyOf"} {
			if branches := node(keywords).list(choice); len(branches) > 0 {
				waiting = append(waiting, chooseBranch(branches, dice))
			}
		}
		if keywords["if"] != nil && dice != nil {
			waiting = append(waiting, oneOf(dice, [][]any{{keywords["if"], keywords["then"]}, {keywords["else"]}})...)
		}
	}
	return flat
}

func (s *inputSchema) top() node { return s.flatten(s.root, nil) }

func chooseBranch(branches []any, dice *rand.Rand) any {
	useful := slices.DeleteFunc(slices.Clone(branches), func(branch any) bool {
		keywords, _ := branch.(object)
		return keywords["type"] == "null" || branch == false
	})
	if len(useful) == 0 {
		return branches[0]
	}
	return oneOf(dice, useful)
}

func (n node) merge(keywords object) {
	for key, value := range keywords {
		switch _, has := n[key]; {
		case !has:
			n[key] = value
		case key == "required":
			n[key] = slices.Concat(n.list(key), node(keywords).list(key))
		case key == "properties":
			merged := object{}
			maps.Copy(merged, n.properties())
			for name, property := range node(keywords).properties() {
				if earlier, has := merged[name]; has {
					property = object{"allOf": []any{earlier, property}}
				}
				merged[name] = property
			}
			n[key] = merged
		}
	}
}

// lookUp follows a JSON pointer within the schema.
func (s *inputSchema) lookUp(ref string) any {
	_, pointer, _ := strings.Cut(ref, "#")
	pointer, _ = url.PathUnescape(pointer)
	var at any = s.root
	for _, key := range strings.Split(pointer, "/")[1:] {
		switch within := at.(type) {
		case object:
			at = within[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(within) {
				return nil
			}
			at = within[i]
		}
	}
	return at
}

func (n node) list(key string) []any  { list, _ := n[key].([]any); return list }
func (n node) text(key string) string { text, _ := n[key].(string); return text }
func (n node) properties() object     { properties, _ := n["properties"].(object); return properties }

func (n node) number(key string) (float64, bool) {
	number, _ := n[key].(json.Number)
	value, err := number.Float64()
	return value, err == nil
}

// size returns a keyword such as minLength, held to what a prompt can state.
func (n node) size(key string, otherwise int) int {
	const largest = 1000
	if value, ok := n.number(key); ok {
		return int(max(min(value, largest), 0))
	}
	return otherwise
}

func (n node) required() (names []string) {
	for _, item := range n.list("required") {
		if name, ok := item.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// kind returns the node's type, or the one that its keywords suggest.
func (n node) kind() string {
	if name := n.text("type"); name != "" {
		return name
	}
	for _, item := range n.list("type") {
		if name, ok := item.(string); ok && name != "null" {
			return name
		}
	}
	switch {
	case len(n.list("type")) > 0:
		return "null"
	case n["properties"] != nil, n["required"] != nil:
		return "object"
	case n["items"] != nil, n["prefixItems"] != nil:
		return "array"
	case n["minimum"] != nil, n["maximum"] != nil:
		return "number"
	}
	return "string"
}

// oneOf picks an item of a list that has some: the first, with no dice.
func oneOf[T any](dice *rand.Rand, items []T) T {
	if dice == nil {
		return items[0]
	}
	return items[dice.IntN(len(items))]
}
