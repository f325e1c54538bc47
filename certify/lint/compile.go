package lint

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/internal/schema"
)

// A schema is a stranger's program. Past these limits it is not examined.
const (
	maxSchemaSize = 256 << 10
	maxSteps      = 100_000
)

var errTooLarge = fmt.Errorf("is over %d KiB or %d levels deep, or has a number too long to work with",
	maxSchemaSize>>10, toolschema.MaxDepth)

func decode(source json.RawMessage) (any, error) {
	if len(source) > maxSchemaSize {
		return nil, errTooLarge
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err == nil && !schema.Modest(document) {
		err = errTooLarge
	}
	return document, err
}

// validator checks values against the parts of one schema, within one budget.
type validator struct {
	compiler *jsonschema.Compiler
	steps    int
}

// overBudget is the panic that calls off a validation, which has no other way out.
type overBudget struct{}

func compile(document any) (*validator, error) {
	v := &validator{}
	v.compiler = toolschema.NewCompiler(func() {
		v.steps = maxSteps + 1
		panic(overBudget{})
	})
	v.compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "mcpcert:///budget",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return v, nil },
	})
	v.compiler.AssertVocabs()
	err := v.compiler.AddResource(toolschema.Location, document)
	if err == nil {
		_, err = v.compiler.Compile(toolschema.Location)
	}
	return v, err
}

// Validate is called for each part of the schema that is applied.
func (v *validator) Validate(*jsonschema.ValidatorContext, any) {
	if v.steps++; v.spent() {
		panic(overBudget{})
	}
}

func (v *validator) spent() bool { return v.steps > maxSteps }

// miss says how a value misses the part of the schema at pointer, or returns "".
func (v *validator) miss(pointer string, value any) string {
	defer func() {
		if cause := recover(); cause != nil && cause != (overBudget{}) {
			panic(cause)
		}
	}()
	part, err := v.compiler.Compile(toolschema.Location + "#" + pointer)
	if err != nil || v.spent() {
		return ""
	}
	if err := part.Validate(value); err != nil {
		return toolschema.Complaint(err)
	}
	return ""
}
