package match

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

var matchers = []string{"$any", "$any_order", "$one_of", "$regex", "$range"}

// DecodeYAML implements yamlfile.Decoder.
func (p *Pattern) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind != yamlfile.Map {
		return n.MustBe("a map of the arguments that matter, such as {order_id: W17}")
	}
	return p.parse(n, n.Value())
}

// parse is given n's value too, so that each part of the pattern shares it.
func (p *Pattern) parse(n *yamlfile.Node, written any) (err error) {
	p.written = written
	switch value := written.(type) {
	case json.Number:
		p.test = parseNumber(value)
	case []any:
		var items []*Pattern
		items, err = parseItems(n, value)
		p.test = list(items)
	case map[string]any:
		p.test, err = parseMap(n, value)
	default:
		if n.Kind == yamlfile.Null && n.Text == "" {
			return n.Errorf("%.60q has no value; put text that starts with # in quotes, put a space after a colon, "+
				"or write null or {$any: true}", n.Key)
		}
		p.test = literal{value}
	}
	return err
}

func parseItems(n *yamlfile.Node, written any) ([]*Pattern, error) {
	values, ok := written.([]any)
	if !ok {
		return nil, n.MustBe("a list")
	}
	items := make([]*Pattern, len(values))
	for i, item := range n.Items {
		items[i] = &Pattern{}
		if err := items[i].parse(item, values[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func parseMap(n *yamlfile.Node, written map[string]any) (test, error) {
	fields := make(object, len(n.Entries))
	for i, entry := range n.Entries {
		key, marked := strings.CutPrefix(entry.Key, "$")
		switch {
		case !marked || strings.HasPrefix(key, "$"):
		case !slices.Contains(matchers, entry.Key):
			return nil, unknownMatcher(entry)
		case len(n.Entries) > 1:
			return nil, entry.Errorf("%s must be the only key of its map", entry.Key)
		default:
			return parseMatcher(entry, written[entry.Key])
		}
		fields[i] = field{key, &Pattern{}}
		if err := fields[i].value.parse(entry.Value, written[entry.Key]); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func unknownMatcher(entry yamlfile.Entry) error {
	if meant := didyoumean.Closest(entry.Key, matchers); meant != "" {
		return entry.Errorf("unknown matcher %.60q; did you mean %q?", entry.Key, meant)
	}
	return entry.Errorf("unknown matcher %.60q; the matchers are %s, and an argument of that name is written %.60q",
		entry.Key, strings.Join(matchers, ", "), "$"+entry.Key)
}

func parseMatcher(entry yamlfile.Entry, written any) (test, error) {
	n := entry.Value
	switch entry.Key {
	case "$any":
		if written != true && written != nil {
			return nil, n.MustBe("true")
		}
		return anything{}, nil
	case "$any_order":
		items, err := parseItems(n, written)
		return anyOrder(items), err
	case "$one_of":
		items, err := parseItems(n, written)
		if err == nil && len(items) == 0 {
			err = n.Errorf("$one_of lists nothing, so no value could match")
		}
		return oneOf(items), err
	case "$regex":
		if n.Kind == yamlfile.Null {
			return nil, n.MustBe("a regular expression in quotes")
		}
		e := expression{&regexp.Regexp{}}
		return e, n.Decode(e.Regexp)
	}
	return parseRange(n)
}

func parseRange(n *yamlfile.Node) (test, error) {
	var ends struct {
		Min *number `yaml:"min"`
		Max *number `yaml:"max"`
	}
	if n.Kind == yamlfile.List && len(n.Items) == 2 {
		n = &yamlfile.Node{Position: n.Position, Kind: yamlfile.Map, Entries: []yamlfile.Entry{
			{Key: "min", Value: n.Items[0]}, {Key: "max", Value: n.Items[1]},
		}}
	}
	if n.Kind != yamlfile.Map {
		return nil, n.Errorf("$range must be two numbers, as [1, 5] or {min: 1, max: 5}; one may be null")
	}
	switch err := n.Decode(&ends); {
	case err != nil:
		return nil, err
	case ends.Min == nil && ends.Max == nil:
		return nil, n.Errorf("$range needs a min or a max")
	case ends.Min != nil && ends.Max != nil && ends.Min.compare(*ends.Max) > 0:
		return nil, n.Errorf("$range has its min above its max, so no value could match")
	}
	return span{ends.Min, ends.Max}, nil
}

// DecodeYAML implements yamlfile.Decoder.
func (n *number) DecodeYAML(node *yamlfile.Node) error {
	written, ok := node.Value().(json.Number)
	if !ok {
		return node.MustBe("a number")
	}
	*n = parseNumber(written)
	return nil
}
