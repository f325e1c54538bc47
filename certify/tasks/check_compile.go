package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// compileSchema fetches no $ref. It tries older drafts too, which many servers write without saying so.
func compileSchema(source json.RawMessage) (schema *jsonschema.Schema, err error) {
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	if !modest(root) {
		return nil, errors.New("a number in it is too large or too small to check")
	}
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		const location = "mcpcert:///schema"
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(draft)
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		compiler.UseRegexpEngine(lenientPattern)
		if err = compiler.AddResource(location, root); err == nil {
			schema, err = compiler.Compile(location)
		}
		if err == nil {
			return schema, nil
		}
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = errors.New(complaint(invalid.Err))
	}
	return nil, err
}

// lenientPattern lets a pattern that only JavaScript reads match all, so that it blames no suite.
func lenientPattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return regexp.Compile("")
}

// complaint gives the innermost causes, in a fixed order.
func complaint(err error) string {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok || len(invalid.Causes) == 0 {
		return strings.TrimPrefix(err.Error(), "at '': ")
	}
	causes := map[string]bool{}
	for _, cause := range invalid.Causes {
		causes[complaint(cause)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(causes)), "; ")
}

// modest reports whether the validator, which writes every number out in full, can be given the value.
func modest(value any) bool {
	const mostDigits, mostExponentDigits = 400, 3
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) <= mostDigits && len(strings.TrimLeft(exponent, "+-0")) <= mostExponentDigits
	case map[string]any:
		return modest(slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !modest(item) })
	}
	return true
}
