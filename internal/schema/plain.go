package schema

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// plain is a part of a schema that has only common keywords, in a form that can be held against undecoded JSON. It
// can prove that a value fits, and never that it does not. A nil plain proves nothing.
type plain struct {
	types   kinds
	choices [][]string // of enum and const, as JSON; a value must be in each
	allOf   []*plain   // with $ref
	anyOf   []*plain

	properties map[string]property
	required   uint64
	others     *plain // for the properties that are not named

	items     *plain
	itemCount extent

	length  extent
	pattern jsonschema.Regexp
	format  *jsonschema.Format

	bounds []bound
}

type property struct {
	schema *plain
	bit    uint64 // in required, if it is
}

// extent is the range of a count.
type extent struct{ least, most int }

var anyCount = extent{0, math.MaxInt}

func (e extent) holds(n int) bool { return e.least <= n && n <= e.most }

// bound is a limit on a number, rounded.
type bound struct {
	limit     float64
	upper     bool
	reachable bool // the limit is exact, and is itself allowed
}

type kinds uint8

const (
	nullKind kinds = 1 << iota
	booleanKind
	integerKind
	fractionKind
	stringKind
	arrayKind
	objectKind
)

var kindsByName = map[string]kinds{
	"null": nullKind, "boolean": booleanKind, "integer": integerKind, "number": integerKind | fractionKind,
	"string": stringKind, "array": arrayKind, "object": objectKind,
}

// plainFields are the fields of a compiled schema that a plain applies, or that demand nothing. One that the library
// adds later is thus left to the library.
const plainFields = ` Bool Ref Types Enum Const AllOf AnyOf Format Required Properties AdditionalProperties
	MinItems MaxItems Items Items2020 MinLength MaxLength Pattern Minimum Maximum ExclusiveMinimum ExclusiveMaximum
	DraftVersion Location ID Anchor Extensions Title Description Default Comment ReadOnly WriteOnly Examples Deprecated`

// simplifier makes plains of what the library compiled, so that drafts and references mean the same to both.
type simplifier struct {
	made     map[*jsonschema.Schema]*plain
	anything *plain
	unusual  []int // the fields that a plain does not apply
}

func simplify(compiled *jsonschema.Schema) *plain {
	anything := &plain{types: ^kinds(0), itemCount: anyCount, length: anyCount}
	anything.others, anything.items = anything, anything
	s := simplifier{made: map[*jsonschema.Schema]*plain{}, anything: anything}
	usual := strings.Fields(plainFields)
	for field := range reflect.TypeFor[jsonschema.Schema]().Fields() {
		if field.IsExported() && !slices.Contains(usual, field.Name) {
			s.unusual = append(s.unusual, field.Index[0])
		}
	}
	return s.part(compiled)
}

// part takes a keyword that holds a schema, a boolean or nothing.
func (s simplifier) part(keyword any) *plain {
	compiled, isSchema := keyword.(*jsonschema.Schema)
	switch {
	case keyword == nil || keyword == true || isSchema && compiled == nil:
		return s.anything
	case !isSchema:
		return nil
	case compiled.Bool != nil:
		return s.part(*compiled.Bool)
	}
	if _, seen := s.made[compiled]; !seen {
		s.made[compiled] = nil // for a part that leads back to itself
		s.made[compiled] = s.convert(compiled)
	}
	return s.made[compiled]
}

func (s simplifier) convert(c *jsonschema.Schema) *plain {
	const mostRequired = 64
	fields := reflect.ValueOf(c).Elem()
	if len(c.Required) > mostRequired || slices.ContainsFunc(s.unusual, func(i int) bool { return !fields.Field(i).IsZero() }) {
		return nil
	}
	p := &plain{
		types: kindsOf(c.Types), others: s.part(c.AdditionalProperties), items: s.part(c.Items),
		itemCount: extentOf(c.MinItems, c.MaxItems), length: extentOf(c.MinLength, c.MaxLength),
		pattern: c.Pattern, format: c.Format, bounds: boundsOf(c),
	}
	if c.Items2020 != nil {
		p.items = s.part(c.Items2020)
	}
	if c.Format != nil {
		p.types &= stringKind
	}
	if c.Enum != nil {
		p.choices = append(p.choices, spellings(c.Enum.Values...))
	}
	if c.Const != nil {
		p.choices = append(p.choices, spellings(*c.Const))
	}
	if c.Ref != nil {
		p.allOf = append(p.allOf, s.part(c.Ref))
	}
	for _, part := range c.AllOf {
		p.allOf = append(p.allOf, s.part(part))
	}
	for _, part := range c.AnyOf {
		p.anyOf = append(p.anyOf, s.part(part))
	}
	s.addProperties(p, c)
	return p
}

func (s simplifier) addProperties(p *plain, c *jsonschema.Schema) {
	if len(c.Properties)+len(c.Required) == 0 {
		return
	}
	p.properties = map[string]property{}
	for i, name := range c.Required {
		p.properties[name] = property{p.others, 1 << i}
		p.required |= 1 << i
	}
	for name, part := range c.Properties {
		p.properties[name] = property{s.part(part), p.properties[name].bit}
	}
}

func (p *plain) property(name string) property {
	if named, found := p.properties[name]; found {
		return named
	}
	return property{schema: p.others}
}

func kindsOf(types *jsonschema.Types) (all kinds) {
	if types == nil {
		return ^kinds(0)
	}
	for _, name := range types.ToStrings() {
		all |= kindsByName[name]
	}
	return all
}

func extentOf(least, most *int) extent {
	e := anyCount
	if least != nil {
		e.least = *least
	}
	if most != nil {
		e.most = *most
	}
	return e
}

func boundsOf(c *jsonschema.Schema) (bounds []bound) {
	add := func(limit *big.Rat, upper, inclusive bool) {
		if limit != nil {
			rounded, exact := limit.Float64()
			bounds = append(bounds, bound{rounded, upper, inclusive && exact})
		}
	}
	add(c.Minimum, false, true)
	add(c.Maximum, true, true)
	add(c.ExclusiveMinimum, false, false)
	add(c.ExclusiveMaximum, true, false)
	return bounds
}

// spellings returns the simple values as JSON with no escapes, sorted.
func spellings(values ...any) (texts []string) {
	for _, value := range values {
		switch value := value.(type) {
		case nil:
			texts = append(texts, "null")
		case bool:
			texts = append(texts, strconv.FormatBool(value))
		case json.Number:
			texts = append(texts, string(value))
		case string:
			if !strings.ContainsAny(value, `\"`) {
				texts = append(texts, `"`+value+`"`)
			}
		}
	}
	slices.Sort(texts)
	return texts
}
