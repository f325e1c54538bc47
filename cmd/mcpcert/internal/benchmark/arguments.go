package benchmark

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// proseWords is the length from which a text is taken for a sentence, which no agent would repeat word for word.
const proseWords = 8

// arguments are those of an action, with their numbers exact.
type arguments map[string]any

func (a *arguments) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(a))
}

const lostReads = "expected reads are left out, so that a run is judged by what it changed"

func (d *draft) expect(tool string, given arguments) {
	next := step{Tool: tool}
	if len(given) > 0 {
		next.Args = d.pattern(map[string]any(given))
	}
	d.Expect = append(d.Expect, next)
}

// pattern loosens a value as far as a benchmark that compares the final state does.
func (d *draft) pattern(value any) any {
	switch value := value.(type) {
	case map[string]any:
		keys := make(map[string]any, len(value))
		for key, inner := range value {
			if strings.HasPrefix(key, "$") {
				key = "$" + key
			}
			keys[key] = d.pattern(inner)
		}
		return keys
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = d.pattern(item)
		}
		if len(value) > 1 && !slices.ContainsFunc(value, isNoText) {
			d.lose(true, "a list of ids may come in any order")
			return map[string]any{"$any_order": items}
		}
		return items
	case string:
		if len(strings.Fields(value)) >= proseWords {
			d.lose(true, "an argument that is a sentence may have any value")
			return map[string]any{"$any": true}
		}
	}
	return value
}

func isNoText(value any) bool {
	_, isText := value.(string)
	return !isText
}
