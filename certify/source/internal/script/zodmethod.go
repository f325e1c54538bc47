package script

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// method applies the call n to the schema that it is called on.
func (z zod) method(in shape, n *code.Node) shape {
	s, argument := in.schema, n.Arg(0)
	switch name := n.Last(); name {
	case "describe":
		z.Keyword(s, "description", argument)
	case "meta":
		for _, keyword := range []string{"description", "title", "examples"} {
			z.Keyword(s, keyword, code.Resolve(argument).Get(keyword))
		}
	case "optional", "catch":
		in.optional = true
	case "default", "prefault":
		in.optional = true
		z.Keyword(s, "default", argument)
	case "nullable", "nullish":
		return shape{either(s, code.Schema{"type": "null"}), in.optional || name == "nullish"}
	case "or":
		in.schema = either(s, z.inner(argument, n.Pos))
	case "and":
		in.schema = code.Schema{"allOf": []any{s, z.inner(argument, n.Pos)}}
	case "array":
		return shape{schema: code.Schema{"type": "array", "items": s}}
	case "strict":
		s["additionalProperties"] = false
	case "passthrough", "loose", "strip":
		delete(s, "additionalProperties")
	case "extend", "merge", "partial", "required", "pick", "omit":
		if !isObject(s) || !z.reshape(s, name, argument) {
			return shape{}
		}
	case "refine", "superRefine", "transform", "pipe", "trim", "toLowerCase", "toUpperCase", "brand", "readonly", "finite",
		"safe": // JSON Schema has no word for these
	default:
		if !z.constrain(s, name, argument) {
			z.Gap(n.X.Pos, fmt.Sprintf("the rule .%s() is left out of its schema", name))
		}
	}
	return in
}

// either keeps the notes on a where a reader looks for them.
func either(a, b code.Schema) code.Schema {
	s := code.Schema{"anyOf": []any{a, b}}
	for _, keyword := range []string{"description", "default"} {
		if value, ok := a[keyword]; ok {
			s[keyword] = value
			delete(a, keyword)
		}
	}
	return s
}

func (z zod) reshape(s code.Schema, method string, argument *code.Node) bool {
	if method == "extend" || method == "merge" {
		if argument != nil {
			z.merge(s, argument)
		}
		return true
	}
	mask, ok := z.Literal(argument).(code.Schema)
	if argument != nil && !ok {
		return false
	}
	properties := s["properties"].(code.Schema)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		chosen := argument == nil || mask[name] == true
		drop := method == "pick" && !chosen || method == "omit" && chosen
		if drop || chosen && method != "pick" {
			code.AddProperty(s, name, properties[name].(code.Schema), method == "required")
		}
		if drop {
			delete(properties, name)
		}
	}
	return true
}

func (z zod) constrain(s code.Schema, method string, argument *code.Node) bool {
	low, high := "minimum", "maximum"
	switch s["type"] {
	case "string":
		low, high = "minLength", "maxLength"
	case "array":
		low, high = "minItems", "maxItems"
	}
	bounds := map[string]string{"min": low, "gte": low, "max": high, "lte": high, "gt": "exclusiveMinimum",
		"lt": "exclusiveMaximum", "multipleOf": "multipleOf", "regex": "pattern"}
	signs := map[string]string{"positive": "exclusiveMinimum", "nonnegative": "minimum", "negative": "exclusiveMaximum",
		"nonpositive": "maximum"}
	affix, isText := code.Resolve(argument).Str()
	switch {
	case bounds[method] != "":
		z.Keyword(s, bounds[method], argument)
	case signs[method] != "":
		s[signs[method]] = 0
	case formatOf(method) != "":
		s["format"] = formatOf(method)
	case method == "length":
		z.Keyword(s, low, argument)
		z.Keyword(s, high, argument)
	case method == "nonempty":
		s[low] = 1
	case method == "int":
		s["type"] = "integer"
	case method == "startsWith" && isText:
		s["pattern"] = "^" + regexp.QuoteMeta(affix)
	case method == "endsWith" && isText:
		s["pattern"] = regexp.QuoteMeta(affix) + "$"
	default:
		return false
	}
	return true
}
