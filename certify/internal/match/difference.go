package match

import (
	"fmt"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Difference is a place where a value surely misses its pattern.
type Difference struct {
	Path string // such as items[1].id; empty for the whole value
	Want string // JSON
	Got  string // JSON, or empty if the key is absent
}

// Differences lists where v misses the pattern, in the order of the suite.
func (p *Pattern) Differences(v Value) []Difference {
	if p.Match(v) != telemetry.No {
		return nil
	}
	return p.differences(nil, "", v.tree, v.keys)
}

func (p *Pattern) differences(found []Difference, path string, tree any, keys redact.Keys) []Difference {
	if p.match(tree, keys) != telemetry.No {
		return found
	}
	switch wanted := p.test.(type) {
	case object:
		if entries, ok := tree.(map[string]any); ok {
			return wanted.differences(found, path, entries, keys)
		}
	case list:
		if items, ok := tree.([]any); ok && len(items) == len(wanted) {
			for i, item := range items {
				found = wanted[i].differences(found, fmt.Sprintf("%s[%d]", path, i), item, keys)
			}
			return found
		}
	}
	return append(found, Difference{path, p.String(), encode(tree)})
}

func (fields object) differences(found []Difference, path string, entries map[string]any, keys redact.Keys) []Difference {
	if path != "" {
		path += "."
	}
	for _, f := range fields {
		if value, given := entries[f.key]; given {
			found = f.value.differences(found, path+f.key, value, keys)
		} else if f.match(entries, keys) == telemetry.No {
			found = append(found, Difference{Path: path + f.key, Want: f.value.String()})
		}
	}
	return found
}
