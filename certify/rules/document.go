package rules

import (
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/mcpcert/mcpcert/certify/internal/jsontree"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// document is a call's arguments or its result, or a part of those. Only what a rule reads of it is
// made a value of CEL's.
type document struct {
	tree  jsontree.Node // has no kind if the text is not JSON
	value ref.Val       // of the whole; nil until it is needed
}

// decode takes text that is not JSON as a string.
func decode(written string, keys redact.Keys) *document {
	d := &document{tree: jsontree.Parse(written)}
	if d.tree.Kind() == 0 {
		d.value = text(written, keys)
	}
	return d
}

func (d *document) whole(keys redact.Keys) ref.Val {
	if d.value == nil {
		d.value = convert(&d.tree, keys)
	}
	return d.value
}

// field returns the value at a dotted path, or nil.
func (d *document) field(path string, keys redact.Keys) ref.Val {
	if types.IsError(d.value) {
		return d.value
	}
	tree := &d.tree
	for name := range strings.SplitSeq(path, ".") {
		var found *jsontree.Node
		for i := 0; tree.Kind() == jsontree.Object && i < len(tree.Kids); i++ {
			if kid := &tree.Kids[i]; isHidden(kid.Key) {
				return hiddenKey()
			} else if kid.Key == name {
				found = kid
			}
		}
		if found != nil {
			tree = found
			continue
		}
		if kind := tree.Kind(); kind != jsontree.Object && kind != jsontree.Array {
			if value := convert(tree, keys); types.IsError(value) {
				return value
			}
		}
		return nil
	}
	return convert(tree, keys)
}

func hiddenKey() ref.Val { return types.NewErr("a key of an object that it reads was redacted") }

func isHidden(s string) bool {
	return strings.Contains(s, "[") && (strings.Contains(s, telemetry.Redacted) || redact.HasToken(s))
}

// String is how CEL shows an item or a field in an error.
func (d *document) String() string { return d.tree.JSON }

// onDemand converts a field or an item when a rule first reads it.
type onDemand struct{ keys redact.Keys }

func (o onDemand) NativeToValue(value any) ref.Val {
	if part, ok := value.(*document); ok {
		return part.whole(o.keys)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func partsOf(tree *jsontree.Node) []*document {
	parts, room := make([]*document, len(tree.Kids)), make([]document, len(tree.Kids))
	for i := range parts {
		room[i].tree, parts[i] = tree.Kids[i], &room[i]
	}
	return parts
}

func convert(tree *jsontree.Node, keys redact.Keys) ref.Val {
	switch kind := tree.Kind(); kind {
	case jsontree.Object:
		fields := make(map[string]*document, len(tree.Kids))
		for _, part := range partsOf(tree) {
			if isHidden(part.tree.Key) {
				return hiddenKey()
			}
			fields[part.tree.Key] = part
		}
		return types.NewMap(onDemand{keys}, fields)
	case jsontree.Array:
		return types.NewList(onDemand{keys}, partsOf(tree))
	case jsontree.Number:
		return parseNumber(tree.JSON)
	case jsontree.String:
		return text(tree.Text(), keys)
	case jsontree.True, jsontree.False:
		return types.Bool(kind == jsontree.True)
	}
	return types.NullValue
}
