package flow

import (
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/jsontree"
)

// Value is one string or number in some JSON.
type Value struct {
	Key  string // the nearest one above it
	Text string // without the # that people put before an id
	Top  bool   // it stands right under the outermost object, and in no list
}

// mostValues bounds the work on one call.
const mostValues = 200

// Values lists the strings and numbers in JSON that stands under a key. The matchers of a suite are not keys.
func Values(key, text string) []Value {
	tree, _ := jsontree.First(text) // what is not JSON has no values
	return appendValues(make([]Value, 0, min(2*len(tree.Kids), mostValues)), key, tree, 0)
}

func appendValues(values []Value, key string, tree jsontree.Node, depth int) []Value {
	if len(values) >= mostValues {
		return values
	}
	kind := tree.Kind()
	switch kind {
	case jsontree.String:
		return append(values, Value{key, strings.TrimPrefix(tree.Text(), "#"), depth == 1})
	case jsontree.Number:
		return append(values, Value{key, tree.JSON, depth == 1})
	}
	tree.SortKids()
	for _, kid := range tree.Kids {
		if kind == jsontree.Array || strings.HasPrefix(kid.Key, "$") {
			kid.Key = key
		}
		values = appendValues(values, kid.Key, kid, depth+1)
	}
	return values
}

// Arguments lists the values of a call. One whose arguments were cut has none.
func (r *Record) Arguments(call int) []Value {
	if arguments := r.calls[call].Arguments; r.values[call] == nil && !arguments.Cut {
		r.values[call] = Values("", arguments.JSON)
	}
	return r.values[call]
}

// IsID reports whether the value names an entity, by its key or by its spelling.
func (v Value) IsID() bool {
	if Entity(v.Key) != "" || strings.EqualFold(v.Key, "id") || strings.EqualFold(v.Key, "ids") {
		return v.Text != "" && !strings.ContainsAny(v.Text, " \n") && !Hidden(v.Text)
	}
	return LooksLikeID(v.Text) && longestNumber(v.Text) != v.Text // a bare number may be an amount or a time
}

// Entity returns what a key holds the id of: "order" for order_id, orderId and order_ids. Of any other key it is "".
func Entity(key string) string {
	key = strings.TrimSuffix(key, "s")
	for _, suffix := range []string{"_id", "-id", "_ID", "Id", "ID"} {
		if entity, found := strings.CutSuffix(key, suffix); found {
			return strings.ToLower(strings.ReplaceAll(entity, "_", ""))
		}
	}
	return ""
}

// KeysOf lists the keys that a call's result holds a value under.
func (r *Record) KeysOf(value string, call int) (keys []string) {
	const quotes = `\" ` // a result is often JSON inside a JSON string
	text := r.calls[call].Result.JSON
	for at := range places(text, value) {
		before, keyed := strings.CutSuffix(strings.TrimRight(text[:at], quotes+"#["), ":")
		if before = strings.TrimRight(before, quotes); keyed {
			start := len(before)
			for start > 0 && inWord(before[start-1]) {
				start--
			}
			keys = append(keys, before[start:])
		}
	}
	return keys
}

// Under returns a value that a result before the moment held under a key, or "".
func (r *Record) Under(key string, moment int) string {
	for i := range moment {
		text := r.calls[i].Result.JSON
		for at := range places(text, key) {
			after, keyed := strings.CutPrefix(strings.TrimLeft(text[at+len(key):], `\" `), ":")
			after = strings.TrimLeft(after, `\" #[`)
			if end := strings.IndexAny(after, `\",]} `); keyed && end > 0 {
				return after[:end]
			}
		}
	}
	return ""
}
