package schema

import (
	"bytes"
	"encoding/json"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync/atomic"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// MaxDepth is how deeply a value may nest.
const MaxDepth = 64

// Past these limits nothing is checked. A stack that overflows cannot be recovered from.
const (
	maxSchemaSize = 256 << 10
	maxReferences = 1000
	maxDigits     = 1000
	maxExponent   = 3 // digits
)

func (s *Schema) compile() {
	references := bytes.Count(s.source, []byte(`$ref"`)) + bytes.Count(s.source, []byte(`Ref"`))
	if len(s.source) > maxSchemaSize || references > maxReferences {
		return
	}
	document, ok := decode(s.source)
	if !ok {
		return
	}
	const location = "mcpcert:///schema"
	watch := &watch{schema: s}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so it loads nothing
	compiler.UseRegexpEngine(watch.compilePattern)
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "mcpcert:///watch", Compile: watch.compileKeywords})
	compiler.AssertVocabs()
	if compiler.AddResource(location, document) != nil {
		return
	}
	if s.compiled, _ = compiler.Compile(location); s.compiled == nil {
		s.weight.Store(1) // nothing will be checked
	} else if repeats := expandedReferences(document); repeats < unbounded && !watch.backtracks.Load() {
		if !watch.dividesByZero.Load() {
			s.plain = simplify(s.compiled)
		}
		s.weight.Store((int64(len(s.source)) + watch.patternSteps.Load()) * int64(1+repeats))
	}
}

// watch sees every part of a schema as it is compiled, to weigh it, and again as it is applied, to call off a check
// that is overdue.
type watch struct {
	schema       *Schema
	patternSteps atomic.Int64
	backtracks   atomic.Bool // or may: a value can be a pattern too
	// The library panics at such a part, and then nothing is known, whatever the other parts say.
	dividesByZero atomic.Bool
}

func (w *watch) compileKeywords(_ *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
	if format, _ := keywords["format"].(string); format == "regex" {
		w.backtracks.Store(true)
	}
	if divisor, ok := keywords["multipleOf"].(json.Number); ok {
		if rounded, _ := divisor.Float64(); rounded == 0 {
			w.dividesByZero.Store(true)
		}
	}
	return w, nil
}

// Validate is called by the validator for each part of the schema.
func (w *watch) Validate(*jsonschema.ValidatorContext, any) {
	if w.schema.restUntil.Load() != 0 {
		panic("the check is overdue")
	}
}

// compilePattern prefers RE2, whose time is linear. Schemas are written for JavaScript, which also looks around.
func (w *watch) compilePattern(pattern string) (jsonschema.Regexp, error) {
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		program, _ := syntax.Compile(tree.Simplify()) // never fails
		w.patternSteps.Add(int64(len(program.Inst)))
		compiled, err := regexp.Compile(pattern)
		if runs, simple := runsOf(tree); simple && err == nil {
			return &withRuns{compiled, runs}, nil
		}
		return compiled, err
	}
	w.backtracks.Store(true)
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = budget
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		panic(err) // out of time, which is no answer
	}
	return matched
}

// Modest reports whether the validator, which recurses and writes every number out in full, can be given a value.
func Modest(value any) bool { return isModest(value, 0) }

func isModest(value any, depth int) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) <= maxDigits && len(strings.TrimLeft(exponent, "+-0")) <= maxExponent
	case []any:
		for _, item := range value {
			if !isModest(item, depth+1) {
				return false
			}
		}
	case map[string]any:
		for _, item := range value {
			if !isModest(item, depth+1) {
				return false
			}
		}
	}
	return depth <= MaxDepth
}
