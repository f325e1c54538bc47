package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Schema is a JSON Schema that a tool's output must fit. A nil Schema fits all.
type Schema struct {
	compiled *jsonschema.Schema
	written  any
	// ofObject says that it names keys and no type. JSON Schema would then let any text fit, such as "no such order".
	ofObject bool
}

// DecodeYAML implements yamlfile.Decoder.
func (s *Schema) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind != yamlfile.Map {
		return n.MustBe("a JSON Schema, such as {type: object, required: [id]}")
	}
	if err := checkKeywords(n); err != nil {
		return err
	}
	s.written = n.Value()
	s.ofObject = n.Get("type") == nil && (n.Get("required") != nil || n.Get("properties") != nil)
	if !affordable(s.written) {
		return errors.New("a number in the schema is too large or too small to check")
	}
	const location = "mcpcert:///result"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref is never fetched
	err := compiler.AddResource(location, s.written)
	if err == nil {
		s.compiled, err = compiler.Compile(location)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return fmt.Errorf("not a valid JSON Schema: %s", toolschema.Complaint(invalid.Err))
	}
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("the schema refers to %.100q, which is never fetched; put it under $defs", remote.URL)
	}
	return err
}

var keywords = strings.Fields(`type properties required items enum const additionalProperties pattern format minimum
	maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems contains
	minContains maxContains prefixItems additionalItems unevaluatedItems minProperties maxProperties patternProperties
	propertyNames unevaluatedProperties dependentRequired dependentSchemas dependencies allOf anyOf oneOf not if then
	else title description default examples example deprecated readOnly writeOnly nullable discriminator definitions
	contentEncoding contentMediaType contentSchema $schema $id $ref $defs $anchor $dynamicRef $dynamicAnchor $comment`)

// checkKeywords refuses what JSON Schema would ignore: {status: shipped} or {requird: [id]} fits every output.
func checkKeywords(schema *yamlfile.Node) error {
	inner := schema.Items
	for _, entry := range schema.Entries {
		switch entry.Key {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, named := range entry.Value.Entries {
				inner = append(inner, named.Value)
			}
		case "items", "prefixItems", "contains", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			inner = append(inner, entry.Value)
		}
		if slices.Contains(keywords, entry.Key) || strings.HasPrefix(entry.Key, "x-") {
			continue
		}
		if didyoumean.Closest(entry.Key, keywords) != "" {
			return entry.Unknown(keywords)
		}
		return entry.Errorf("%.60q is no keyword of JSON Schema, so it would check nothing; "+
			"to expect a value, write {required: [%.60s], properties: {%.60s: {const: …}}}", entry.Key, entry.Key, entry.Key)
	}
	for _, n := range inner {
		if err := checkKeywords(n); err != nil {
			return err
		}
	}
	return nil
}

// Fit reports whether v fits the schema and, if it does not, why.
func (s *Schema) Fit(v Value) (telemetry.Fact, string) {
	if s == nil {
		return telemetry.Yes, ""
	}
	if v.cut || !affordable(v.tree) {
		return telemetry.NotKnown, ""
	}
	if v.tokens != "" {
		return s.fitTokens(v), ""
	}
	err := s.compiled.Validate(v.tree)
	if _, isObject := v.tree.(map[string]any); s.ofObject && !isObject {
		err = errors.New("the output is not a JSON object")
	}
	switch {
	case err == nil:
		return telemetry.Yes, ""
	case v.redacted:
		return telemetry.NotKnown, ""
	}
	return telemetry.No, toolschema.Complaint(err)
}

// readsText matches the keywords that a token could satisfy where its value would not.
var readsText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(pattern|patternProperties|format|minLength|maxLength|not|oneOf|if)":`)
})

// fitTokens puts back the values that the schema itself names. A miss may be a token's fault, so it proves nothing.
func (s *Schema) fitTokens(v Value) telemetry.Fact {
	written := s.String()
	v = valueOf(v.keys.Reveal(v.tokens, written), nil)
	if v.tokens != "" && readsText().MatchString(written) {
		return telemetry.NotKnown
	}
	v.tokens = ""
	fact, _ := s.Fit(v)
	return Or(fact, telemetry.NotKnown)
}

// MarshalJSON writes the schema as a suite does.
func (s *Schema) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

func (s *Schema) String() string { return encode(s.written) }

// affordable reports whether the validator, which writes every number out in full, can be given the tree.
func affordable(tree any) bool {
	const maxDigits = 10_000
	switch tree := tree.(type) {
	case json.Number:
		exponent := parseNumber(tree).exponent
		return len(tree) <= maxDigits && -maxDigits <= exponent && exponent <= maxDigits
	case map[string]any:
		return affordable(slices.Collect(maps.Values(tree)))
	case []any:
		return !slices.ContainsFunc(tree, func(item any) bool { return !affordable(item) })
	}
	return true
}
