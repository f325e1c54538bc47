package generate

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/internal/schema"
)

const maxSchemaSize = 1 << 20

// inputSchema is that of a tool.
type inputSchema struct {
	root     object
	compiled *jsonschema.Schema
}

func readSchema(source json.RawMessage) (*inputSchema, error) {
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
	return &inputSchema{root, compiled}, err
}

func (s *inputSchema) validate(arguments object) error {
	if !schema.Modest(arguments) {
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
