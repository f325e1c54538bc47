package lint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A schema is a stranger's program. Past these limits it is not examined.
const (
	maxSchemaSize = 256 << 10
	maxDepth      = 64
	maxDigits     = 1000
	maxExponent   = 3 // digits
	maxSteps      = 100_000
	maxMatchTime  = 100 * time.Millisecond
)

const location = "mcpcert:///schema"

var errTooLarge = fmt.Errorf("is over %d KiB or %d levels deep, or has a number too long to work with",
	maxSchemaSize>>10, maxDepth)

func decode(source json.RawMessage) (any, error) {
	if len(source) > maxSchemaSize {
		return nil, errTooLarge
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err == nil && !modest(document, 0) {
		err = errTooLarge
	}
	return document, err
}

func modest(value any, depth int) bool {
	var inner []any
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) <= maxDigits && len(strings.TrimLeft(exponent, "+-0")) <= maxExponent
	case []any:
		inner = value
	case map[string]any:
		inner = slices.Collect(maps.Values(value))
	}
	return depth <= maxDepth && !slices.ContainsFunc(inner, func(item any) bool { return !modest(item, depth+1) })
}

// validator checks values against the parts of one schema, within one budget.
type validator struct {
	compiler *jsonschema.Compiler
	steps    int
}

// overBudget is the panic that calls off a validation, which has no other way out.
type overBudget struct{}

func compile(document any) (*validator, error) {
	v := &validator{compiler: jsonschema.NewCompiler()}
	v.compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so it loads nothing
	v.compiler.UseRegexpEngine(v.compilePattern)
	v.compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "mcpcert:///budget",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return v, nil },
	})
	v.compiler.AssertVocabs()
	err := v.compiler.AddResource(location, document)
	if err == nil {
		_, err = v.compiler.Compile(location)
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
	part, err := v.compiler.Compile(location + "#" + pointer)
	if err != nil || v.spent() {
		return ""
	}
	if err := part.Validate(value); err != nil {
		return complaint(err)
	}
	return ""
}

// compilePattern prefers RE2, whose time is linear. Schemas are written for JavaScript, which also looks around.
func (v *validator) compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = maxMatchTime
	return backtracking{compiled, v}, nil
}

type backtracking struct {
	*regexp2.Regexp
	validator *validator
}

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		b.validator.steps = maxSteps + 1
		panic(overBudget{})
	}
	return matched
}

// complaint picks one innermost cause, and always the same: the validator's order is that of a map.
func complaint(err error) string {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok || len(invalid.Causes) == 0 {
		return strings.ReplaceAll(strings.TrimPrefix(err.Error(), "at '': "), location, "")
	}
	causes := make([]string, len(invalid.Causes))
	for i, cause := range invalid.Causes {
		causes[i] = complaint(cause)
	}
	return slices.Min(causes)
}
