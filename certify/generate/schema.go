package generate

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
)

const maxSchemaSize = 1 << 20

// schema is a tool's inputSchema.
type schema struct {
	root     object
	compiled *jsonschema.Schema
}

func readSchema(source json.RawMessage) (*schema, error) {
	if len(source) == 0 || string(source) == "null" {
		source = json.RawMessage("{}")
	}
	if len(source) > maxSchemaSize {
		return nil, errors.New("it is larger than 1 MB")
	}
	root, isObject := decode(source).(object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	compiled, err := toolschema.Compile(root)
	return &schema{root, compiled}, err
}

func (s *schema) validate(arguments object) error {
	if !toolschema.Modest(arguments) {
		return toolschema.ErrImmodest
	}
	if err := s.compiled.Validate(arguments); err != nil {
		return errors.New(toolschema.Complaint(err))
	}
	return nil
}

// decode returns JSON with its numbers exact, or nil if it is not JSON.
func decode(text []byte) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return value
}
