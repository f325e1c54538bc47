package generate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaSize = 1 << 20
	// maxDigits bounds numbers, which the validator writes out in full.
	maxDigits = 400
)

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
	if !modest(root) {
		return nil, errors.New("a number in it is too large or too small to check")
	}
	compiled, err := compile(root)
	if _, declared := root["$schema"]; err != nil && !declared {
		// Many servers write an older draft without saying so: a list under items, a boolean exclusiveMinimum.
		for _, older := range []*jsonschema.Draft{jsonschema.Draft7, jsonschema.Draft4} {
			if compiled, olderErr := compileAs(root, older); olderErr == nil {
				return &schema{root, compiled}, nil
			}
		}
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, errors.New(complaint(invalid.Err))
	}
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %.100q, which is never fetched", remote.URL)
	}
	return &schema{root, compiled}, err
}

func compile(root object) (*jsonschema.Schema, error) { return compileAs(root, jsonschema.Draft2020) }

func compileAs(root object, draft *jsonschema.Draft) (*jsonschema.Schema, error) {
	const location = "mcpcert:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so it loads nothing
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(location, root); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

func (s *schema) validate(arguments object) error {
	if !modest(arguments) {
		return errors.New("a number is too large or too small to check")
	}
	if err := s.compiled.Validate(arguments); err != nil {
		return errors.New(complaint(err))
	}
	return nil
}

// complaint picks one innermost cause, and always the same: the validator's order is that of a map.
func complaint(err error) string {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok || len(invalid.Causes) == 0 {
		return strings.TrimPrefix(err.Error(), "at '': ")
	}
	causes := make([]string, len(invalid.Causes))
	for i, cause := range invalid.Causes {
		causes[i] = complaint(cause)
	}
	return slices.Min(causes)
}

// compilePattern prefers RE2. Schemas are written for JavaScript, which also looks around.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = 100 * time.Millisecond
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matched, _ := b.Regexp.MatchString(text) // out of time, it has no match
	return matched
}

// decode returns JSON with its numbers exact, or nil if it is not JSON.
func decode(text []byte) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return value
}

func modest(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) <= maxDigits && len(strings.TrimLeft(exponent, "+-0")) <= 3
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !modest(item) })
	case object:
		for _, item := range value {
			if !modest(item) {
				return false
			}
		}
	}
	return true
}
