package generate

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// loosener keeps of a call's arguments those that a prompt states, since an agent cannot know the rest exactly.
type loosener struct {
	prompt  string
	choices []any // that the tool's schema lists
	dropped int
}

func (l *loosener) arguments(t *tool, arguments object) object {
	l.choices = listedChoices(t.input.root, nil)
	kept := l.keys(arguments)
	properties, _ := t.input.root["properties"].(object)
	required, _ := t.input.root["required"].([]any)
	for key, value := range kept {
		property, _ := properties[key].(object)
		if usual, has := property["default"]; has && string(encode(usual)) == string(encode(value)) &&
			!slices.Contains(required, any(key)) {
			delete(kept, key) // an agent may as well leave it out
		}
	}
	return kept
}

func (l *loosener) keys(value object) object {
	kept := object{}
	for key, inner := range value {
		before := l.dropped
		if inner, stated := l.value(inner); stated {
			kept[key] = inner
		} else {
			l.dropped = before + 1
		}
	}
	return kept
}

func (l *loosener) value(value any) (kept any, stated bool) {
	switch value := value.(type) {
	case object:
		keys := l.keys(value)
		return keys, len(keys) > 0
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], stated = l.value(item); !stated {
				return nil, false
			}
		}
		noText := func(item any) bool { _, isText := item.(string); return !isText }
		if len(items) > 1 && !slices.ContainsFunc(items, noText) {
			return unorderedTexts{items}, true
		}
		return items, stated
	case json.Number:
		return value, statesWhole(l.prompt, string(value))
	case string:
		return value, l.statesText(value)
	}
	return nil, false // no word of a prompt is surely true, false or null
}

// unorderedTexts is a list that an agent may send in any order.
type unorderedTexts struct {
	Items []any `json:"$any_order"`
}

func (l *loosener) statesText(text string) bool {
	const longestPhrase = 3 // words; an agent may reword more, unless it is quoted
	switch n := len(strings.Fields(text)); {
	case n == 0:
		return false
	case slices.Contains(l.choices, any(text)): // the schema gives its spelling
		spoken := strings.Join(words(text), " ")
		return statesWhole(l.prompt, text) || spoken != "" && statesWhole(strings.ToLower(l.prompt), spoken)
	case n <= longestPhrase:
		return statesWhole(l.prompt, text)
	}
	return slices.ContainsFunc([][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"`", "`"}}, func(quotes [2]string) bool {
		return strings.Contains(l.prompt, quotes[0]+text+quotes[1])
	})
}

// statesWhole does not find 17 in W17, 170, 17.5 or 2026-17, nor a.txt in data/a.txt.
func statesWhole(prompt, value string) bool {
	const before = `(^|[^\pL\pN_.,/#-]|(^|[^\pL\pN])[.,#]|\pL,)`
	const after = `($|[^\pL\pN_.,/@-]|[.,-]($|[^\pL\pN])|,\pL)`
	found, _ := regexp.MatchString(before+regexp.QuoteMeta(value)+after, prompt) // what cannot be sought is not stated
	return found
}

func listedChoices(schema any, choices []any) []any {
	switch schema := schema.(type) {
	case object:
		listed, _ := schema["enum"].([]any)
		for _, choice := range append(slices.Clone(listed), schema["const"]) {
			if _, isText := choice.(string); isText {
				choices = append(choices, choice)
			}
		}
		for _, inner := range schema {
			choices = listedChoices(inner, choices)
		}
	case []any:
		for _, inner := range schema {
			choices = listedChoices(inner, choices)
		}
	}
	return choices
}

// holds reports whether each of the arguments has a value that is known for it.
func (u *knownUse) holds(arguments object) bool {
	for key, value := range arguments {
		if !slices.ContainsFunc(u.arguments, func(example json.RawMessage) bool {
			known, _ := decode(example).(object)
			return string(encode(known[key])) == string(encode(value))
		}) {
			return false
		}
	}
	return true
}
