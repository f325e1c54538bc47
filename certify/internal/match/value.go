// Package match compares recorded JSON with what a suite expects of it. Its answers have three values: a comparison
// that meets a cut or redacted value is not known. A token of anonymous capture equals the value that it stands for,
// given its key.
package match

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/jsontree"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Value is recorded JSON, decoded once for many comparisons.
type Value struct {
	tree     any
	cut      bool
	redacted bool
	tokens   string // its JSON, if personal values in it became tokens
	keys     redact.Keys
}

// Arguments decodes a call's arguments. A call that was sent none has an empty set.
func Arguments(payload telemetry.Payload, keys ...*redact.Key) Value {
	if payload.Cut {
		return Value{cut: true}
	}
	v := valueOf(payload.JSON, keys)
	if v.tree == nil || payload.JSON == "" {
		v.tree = map[string]any{}
	}
	return v
}

// Output decodes what a tool's result says: its structuredContent, else its text, as JSON if it is JSON.
func Output(result telemetry.Payload, keys ...*redact.Key) Value {
	if result.Cut || result.JSON == "" {
		return Value{cut: true}
	}
	return valueOf(OutputText(result), keys)
}

// OutputText returns a result's structuredContent, else its text, else "".
func OutputText(payload telemetry.Payload) string {
	result := jsontree.Parse(payload.JSON)
	if structured := result.Field("structuredContent").JSON; structured != "" && structured != "null" {
		return structured
	}
	return contentText(result)
}

// ContentText returns the text of a result's content.
func ContentText(payload telemetry.Payload) string { return contentText(jsontree.Parse(payload.JSON)) }

// contentText lets a part of the wrong shape say nothing.
func contentText(result jsontree.Node) string {
	content := result.Field("content")
	if content.Kind() != jsontree.Array {
		return ""
	}
	var texts []string
	for _, block := range content.Kids {
		if block.Field("type").Text() == "text" {
			texts = append(texts, block.Field("text").Text())
		}
	}
	return strings.Join(texts, "\n")
}

// valueOf takes text that is not JSON as a string.
func valueOf(text string, keys redact.Keys) Value {
	v := Value{tree: text, redacted: hidden(text), keys: keys}
	if redact.HasToken(text) {
		v.tokens = text
	}
	if tree := jsontree.Parse(text); tree.Kind() != 0 {
		v.tree = tree.Any()
	}
	return v
}

// Whole reports whether nothing of the value was cut or redacted, or is the token of a missing key.
func (v Value) Whole() bool { return !v.cut && !v.redacted && v.keys.Missing(v.tokens) == "" }

// Key returns text that is the same for equal values, whatever their order of keys and spelling of numbers.
func (v Value) Key() string {
	var b strings.Builder
	writeKey(&b, v.tree)
	return b.String()
}

func writeKey(b *strings.Builder, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		b.WriteByte('{')
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			writeKey(b, key)
			writeKey(b, tree[key])
		}
		b.WriteByte('}')
	case []any:
		b.WriteByte('[')
		for _, item := range tree {
			writeKey(b, item)
		}
		b.WriteByte(']')
	case json.Number:
		fmt.Fprint(b, parseNumber(tree))
	default:
		fmt.Fprintf(b, "%#v,", tree)
	}
}

// hidden reports whether a value is text from which something was taken out.
func hidden(tree any) bool {
	text, ok := tree.(string)
	return ok && strings.Contains(text, telemetry.Redacted)
}

func holdsToken(tree any) bool {
	text, ok := tree.(string)
	return ok && redact.HasToken(text)
}

func encode(tree any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tree) // it was decoded from JSON or YAML
	return strings.TrimSuffix(b.String(), "\n")
}
