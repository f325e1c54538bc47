package match

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// MayBe reports whether a recorded value could have been sent before it was redacted. One that was cut could not.
func (v Value) MayBe(sent Value) bool { return !v.cut && mayBe(v.tree, sent.tree, v.keys) }

// Unlike lists, in order, the top-level keys in which a recorded object differs from one that was sent.
func (v Value) Unlike(sent Value) (keys []string) {
	recorded, _ := v.tree.(map[string]any)
	given, _ := sent.tree.(map[string]any)
	for key, value := range recorded {
		if other, has := given[key]; !has || !mayBe(value, other, v.keys) {
			keys = append(keys, key)
		}
	}
	for key := range given {
		if _, has := recorded[key]; !has {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func mayBe(recorded, sent any, keys redact.Keys) bool {
	same := func(a, b any) bool { return mayBe(a, b, keys) }
	switch recorded := recorded.(type) {
	case map[string]any:
		object, ok := sent.(map[string]any)
		return ok && maps.EqualFunc(recorded, object, same)
	case []any:
		list, ok := sent.([]any)
		return ok && slices.EqualFunc(recorded, list, same)
	case json.Number:
		n, ok := sent.(json.Number)
		return ok && parseNumber(recorded) == parseNumber(n)
	case string:
		return textMayBe(recorded, sent, keys)
	}
	return recorded == sent
}

func textMayBe(recorded string, sent any, keys redact.Keys) bool {
	text, isText := sent.(string)
	if n, ok := sent.(json.Number); ok && holdsToken(recorded) {
		text, isText = parseNumber(n).whole(), true
	}
	switch {
	case recorded == telemetry.Redacted:
		return true
	case !isText:
		return false
	case recorded == text:
		return true
	case hidden(recorded):
		return fitsAround(strings.Split(recorded, telemetry.Redacted), text)
	}
	return strings.Contains(recorded, "[") && keys.Equal(recorded, text) == telemetry.Yes
}

// fitsAround reports whether text is two or more parts, in order, with anything between them.
func fitsAround(parts []string, text string) bool {
	text, found := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !found {
			return false
		}
		_, text, found = strings.Cut(text, part)
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}
