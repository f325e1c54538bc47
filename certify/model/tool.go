package model

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Tool is offered to a model.
type Tool struct {
	Name        string // up to 64 of a-z, A-Z, 0-9, _ and -
	Description string
	Schema      json.RawMessage // of its arguments
}

// offered returns the tool as both APIs accept it: its schema is of an object, with no alternatives at the top. What
// is taken out of the schema goes into the description, so that the model still knows of it.
func (t Tool) offered() (description string, schema json.RawMessage) {
	var keywords map[string]json.RawMessage
	if json.Unmarshal(t.Schema, &keywords) != nil || keywords == nil {
		keywords = map[string]json.RawMessage{}
	}
	keywords["type"] = json.RawMessage(`"object"`)
	if !isObject(keywords["properties"]) {
		keywords["properties"] = json.RawMessage(`{}`)
	}
	if string(keywords["required"]) == "null" {
		delete(keywords, "required")
	}
	description = t.Description
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		if value, found := keywords[keyword]; found {
			description += fmt.Sprintf("\nThe arguments must also fit this JSON Schema: {%q:%s}", keyword, value)
			delete(keywords, keyword)
		}
	}
	schema, _ = json.Marshal(keywords) // its parts were read as JSON
	return strings.TrimSpace(description), schema
}

func isObject(text []byte) bool {
	return json.Valid(text) && strings.HasPrefix(strings.TrimSpace(string(text)), "{")
}
