package code

// Schema is a JSON Schema, which may hold any keyword.
type Schema = map[string]any

// Object returns the schema of an object with no properties yet.
func Object() Schema { return Schema{"type": "object", "properties": Schema{}} }

// AddProperty adds to, or replaces in, a schema that Object made.
func AddProperty(object Schema, name string, property Schema, required bool) {
	object["properties"].(Schema)[name] = property
	old, _ := object["required"].([]any)
	var names []any
	for _, other := range old {
		if other != name {
			names = append(names, other)
		}
	}
	if required {
		names = append(names, name)
	}
	if object["required"] = names; names == nil {
		delete(object, "required")
	}
}

// Enum returns the schema of one of the values.
func Enum(values []any) Schema {
	s := Schema{"enum": values}
	for _, v := range values {
		if _, ok := v.(string); !ok {
			return s
		}
	}
	s["type"] = "string"
	return s
}
