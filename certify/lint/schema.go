package lint

import (
	"encoding/json"
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
)

func (e *examination) checkSchemas() {
	if len(e.tool.OutputSchema) > 0 && string(e.tool.OutputSchema) != "null" {
		e.open("outputSchema", e.tool.OutputSchema)
	}
	notAnObject := rule{invalidSchema, Error, `Give the tool an inputSchema with "type": "object"; ` +
		`with no parameters, {"type": "object", "additionalProperties": false}.`}
	if len(e.tool.InputSchema) == 0 || string(e.tool.InputSchema) == "null" {
		e.report(notAnObject, "", "the tool has no inputSchema")
		return
	}
	root, validator := e.open("inputSchema", e.tool.InputSchema)
	if root.value == nil {
		return
	}
	if root.text("type") != "object" {
		e.report(notAnObject, "", `the inputSchema does not say "type": "object", so clients may refuse the whole list`)
	}
	e.checkParameters(root, validator)
}

// open reads and compiles a schema. The node is empty if it is no use to look further, and the validator nil if
// the schema is invalid.
func (e *examination) open(field string, source json.RawMessage) (node, *validator) {
	invalid := rule{invalidSchema, Error, "Correct the schema at that place. With no $schema it is JSON Schema 2020-12."}
	document, err := decode(source)
	root := node{value: document}
	switch {
	case errors.Is(err, errTooLarge):
		// An error, or a schema could pass by being too large to fail.
		e.report(rule{uncheckedSchema, Error, "Make the schema smaller, or split the tool."}, "",
			"the %s was not examined: it %v", field, err)
		return node{}, nil
	case err != nil || root.object() == nil:
		e.report(rule{invalidSchema, Error, "Send the schema as a JSON object, not as text or a list."}, "",
			"the %s is not a JSON object", field)
		return node{}, nil
	}
	validator, err := compile(document)
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		invalid.fix = "Put what a $ref points to under $defs, and name a standard draft in $schema."
		e.report(invalid, "", "the %s refers to %.100q, which a model never sees", field, remote.URL)
	} else if err != nil {
		e.report(invalid, "", "the %s is not valid: %s", field, toolschema.Complaint(err))
	}
	if err != nil {
		return root, nil
	}
	return root, validator
}
