package tasks

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
)

// misfit is a part of some arguments that a tool would not take.
type misfit struct {
	check, message, fix string
	spare               bool // it is one of several choices, of which another fits
}

func (m misfit) fatal() bool { return !m.spare }

// walk compares arguments, which may name only some keys, with a tool's schema.
type walk struct {
	tool     string
	matchers bool // a key that starts with $ is a matcher
}

func (w walk) value(path string, written any, s schemas) []misfit {
	if len(s) == 0 {
		return nil
	}
	switch written := written.(type) {
	case map[string]any:
		for key, operand := range written {
			if w.matchers && strings.HasPrefix(key, "$") && !strings.HasPrefix(key, "$$") {
				return w.matcher(path, key, operand, s)
			}
		}
		return w.object(path, written, s)
	case []any:
		return w.list(path, written, s, true)
	}
	return w.whole(path, written, s)
}

// whole checks a value that leaves nothing open.
func (w walk) whole(path string, value any, s schemas) []misfit {
	if why := s.refusal(value); why != "" {
		text, _ := json.Marshal(value) // it was decoded from JSON or YAML
		return w.refused(path, fmt.Sprintf("%.80s", text), why)
	}
	return nil
}

func (w walk) refused(path, what, why string) []misfit {
	if path == "" {
		path = "its arguments"
	}
	return []misfit{{
		check: "invalid_value", message: fmt.Sprintf("%.80s would refuse %s as %.120s: %.200s", w.tool, what, path, why),
		fix: `write a value that the schema allows; digits that are text go in quotes, as "19122"`,
	}}
}

func (w walk) object(path string, written map[string]any, s schemas) (found []misfit) {
	if !s.allow("object") {
		return w.refused(path, "a map", "its type is another")
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		name := key
		if w.matchers {
			name = strings.TrimPrefix(key, "$")
		}
		inner := strings.TrimPrefix(path+"."+name, ".")
		if under, known := s.property(name, path == ""); known {
			found = append(found, w.value(inner, written[key], under)...)
		} else {
			found = append(found, w.unknown(inner, name, s.names()))
		}
	}
	return found
}

func (w walk) unknown(path, name string, names []string) misfit {
	m := misfit{check: "unknown_argument", message: fmt.Sprintf("%.80s has no argument %.120q", w.tool, path)}
	switch meant := didyoumean.Closest(name, names); {
	case meant != "":
		m.fix = fmt.Sprintf("did you mean %.80q?", meant)
	case len(names) == 0:
		m.fix = "take it out"
	default:
		m.fix = fmt.Sprintf("take it out, or name one of %.300s", wording.List(names, 12))
	}
	return m
}

func (w walk) list(path string, items []any, s schemas, ordered bool) (found []misfit) {
	if !s.allow("array") {
		return w.refused(path, "a list", "its type is another")
	}
	for i, item := range items {
		place := i
		if !ordered {
			place = anyPlace
		}
		found = append(found, w.value(fmt.Sprintf("%s[%d]", path, i), item, s.item(place))...)
	}
	switch {
	case len(found) > 0:
		return found
	case !s.allowLength(len(items)):
		return w.refused(path, "a list of "+wording.Count(int64(len(items)), "item"), "it takes more, or fewer")
	case ordered && !slices.ContainsFunc(items, isCompound):
		return w.whole(path, items, s)
	}
	return nil
}

func isCompound(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func (w walk) matcher(path, name string, operand any, s schemas) []misfit {
	items, _ := operand.([]any)
	switch name {
	case "$any_order":
		return w.list(path, items, s, false)
	case "$one_of":
		return w.choices(path, items, s)
	case "$regex":
		expression, err := regexp.Compile(fmt.Sprint(operand))
		if err == nil && !s.allowMatch(expression) {
			return w.refused(path, "all that the $regex matches", "it takes no such text")
		}
	case "$range":
		if ends, isMap := operand.(map[string]any); isMap {
			items = []any{ends["min"], ends["max"]}
		}
		if !s.allowBetween(items[0], items[1]) {
			return w.refused(path, "all of the $range", "it takes no such number")
		}
	}
	return nil
}

func (w walk) choices(path string, choices []any, s schemas) (found []misfit) {
	oneFits := false
	for _, choice := range choices {
		misfits := w.value(path, choice, s)
		found, oneFits = append(found, misfits...), oneFits || !slices.ContainsFunc(misfits, misfit.fatal)
	}
	for i := range found {
		found[i].spare = found[i].spare || oneFits
	}
	return found
}
