package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sync"

	"go.yaml.in/yaml/v4"
)

// maxAliased is how much aliases may add to a file: a value counts 1, and 1 more for each 64 bytes of its text.
const maxAliased = 1_000_000

func parseYAML(src source) (*Node, error) {
	root := &Node{Position: Position{src.name, 1}}
	decoder := yaml.NewDecoder(bytes.NewReader(src.data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, src.syntaxError(err)
		}
		if len(document.Content) == 0 {
			continue
		}
		r := resolver{file: src.name, anchors: map[*yaml.Node]anchored{}}
		switch n, err := r.resolve(document.Content[0], "", 0); {
		case err != nil:
			return nil, err
		case n.Kind != Null && root.Kind != Null:
			return nil, n.Errorf(`a second document starts here; remove the "---" above and join the two`)
		case n.Kind != Null:
			root = n
		}
	}
}

// resolver turns the parser's tree into Nodes. An alias shares its anchor's nodes, so a bomb costs nothing to weigh.
type resolver struct {
	file    string
	anchors map[*yaml.Node]anchored
	size    int // of all so far, with aliases written out
	aliased int // the part of size that aliases added
}

type anchored struct {
	node *Node
	size int
}

func (r *resolver) at(y *yaml.Node) Position { return Position{r.file, y.Line} }

func (r *resolver) resolve(y *yaml.Node, key string, depth int) (n *Node, err error) {
	if depth > maxDepth {
		return nil, tooDeep(r.at(y))
	}
	if y.Kind == yaml.AliasNode {
		return r.alias(y, key)
	}
	before := r.size
	r.size += 1 + len(y.Value)/64
	n = &Node{Position: r.at(y), Key: key}
	switch {
	case y.Style&yaml.TaggedStyle != 0 && !plainTag().MatchString(y.Tag):
		err = n.Errorf("the tag %.40s means nothing here; put text that starts with ! in quotes", y.Tag)
	case y.Kind == yaml.SequenceNode:
		err = r.items(n, y, depth+1)
	case y.Kind == yaml.MappingNode:
		err = r.entries(n, y, depth+1)
	default:
		n.Kind, n.Text = scalarKind(y), y.Value
	}
	if y.Anchor != "" {
		r.anchors[y] = anchored{n, r.size - before}
	}
	return n, err
}

func (r *resolver) alias(y *yaml.Node, key string) (*Node, error) {
	target, complete := r.anchors[y.Alias]
	if !complete {
		return nil, r.at(y).Errorf("the alias *%s is inside the value that it stands for", y.Value)
	}
	r.size += target.size
	if r.aliased += target.size; r.aliased > maxAliased {
		return nil, r.at(y).Errorf("aliases expand to more than the limit of %d values", maxAliased)
	}
	n := *target.node
	n.Position, n.Key = r.at(y), key
	return &n, nil
}

func (r *resolver) items(list *Node, y *yaml.Node, depth int) (err error) {
	list.Kind, list.Items = List, make([]*Node, len(y.Content))
	for i, item := range y.Content {
		if list.Items[i], err = r.resolve(item, list.Key, depth); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) entries(object *Node, y *yaml.Node, depth int) error {
	object.Kind, object.Entries = Map, make([]Entry, 0, len(y.Content)/2)
	seen := keySet{}
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, err := r.resolve(y.Content[i], "", depth)
		if err != nil {
			return err
		}
		if key.Kind == List || key.Kind == Map {
			return key.Errorf("a key must be text, not %s; put text that starts with { or [ in quotes", key.describe())
		}
		value, err := r.resolve(y.Content[i+1], key.Text, depth)
		switch {
		case err != nil:
			return err
		case key.Text != "<<" || y.Content[i].Style != 0:
			if err := seen.add(key.Text, key.Position); err != nil {
				return err
			}
			object.Entries = append(object.Entries, Entry{key.Position, key.Text, value})
		case value.Kind == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	return merge(object, merged, seen)
}

// merge adds the keys that object lacks. Of two maps that give one, the first holds.
func merge(object *Node, maps []*Node, seen keySet) error {
	for _, other := range maps {
		if other.Kind != Map {
			return other.MustBe("a map to merge, or a list of them")
		}
		for _, entry := range other.Entries {
			if _, given := seen[entry.Key]; !given {
				seen[entry.Key] = entry.Line
				object.Entries = append(object.Entries, entry)
			}
		}
	}
	return nil
}

var (
	plainTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^!!(str|int|float|bool|null|seq|map)$`)
	})
	decimal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	})
)

func scalarKind(y *yaml.Node) Kind {
	if y.Style != 0 && (y.Style&yaml.TaggedStyle == 0 || y.Tag == "!!str") {
		return Text
	}
	switch y.Value {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if decimal().MatchString(y.Value) {
		return Number
	}
	return Text
}
