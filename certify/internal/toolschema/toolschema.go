// Package toolschema compiles the JSON Schemas that servers give their tools, for the commands that examine them.
package toolschema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/internal/schema"
)

// Location is where a schema is said to be. Nothing is ever fetched, from there or anywhere.
const Location = "mcpcert:///schema"

// MaxDepth is how deeply a value may nest.
const MaxDepth = schema.MaxDepth

// ErrImmodest is the error of a value that is not schema.Modest.
var ErrImmodest = errors.New("it nests too deeply, or a number in it is too large or too small to check")

// Compile tries older drafts too, which many servers write without saying so: a list under items, a boolean
// exclusiveMinimum. A pattern that runs out of time matches nothing.
func Compile(document any) (*jsonschema.Schema, error) {
	if !schema.Modest(document) {
		return nil, ErrImmodest
	}
	var first error
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		compiler := NewCompiler(func() {})
		compiler.DefaultDraft(draft)
		if err := compiler.AddResource(Location, document); err != nil {
			return nil, err
		}
		compiled, err := compiler.Compile(Location)
		if err == nil {
			return compiled, nil
		} else if first == nil {
			first = err
		}
	}
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](first); ok {
		return nil, fmt.Errorf("it refers to %.100q, which is never fetched", remote.URL)
	}
	return nil, errors.New(Complaint(first))
}

// NewCompiler returns a compiler that loads nothing, and calls overdue when a pattern runs out of time.
func NewCompiler(overdue func()) *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) { return CompilePattern(pattern, overdue) })
	return compiler
}

// CompilePattern prefers RE2, whose time is linear. Schemas are written for JavaScript, which also looks around.
func CompilePattern(pattern string, overdue func()) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = 100 * time.Millisecond
	return backtracking{compiled, overdue}, nil
}

type backtracking struct {
	*regexp2.Regexp
	overdue func()
}

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		b.overdue()
	}
	return matched
}

// Complaint picks one innermost cause, and always the same: the validator's order is that of a map.
func Complaint(err error) string {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok || len(invalid.Causes) == 0 {
		return strings.ReplaceAll(strings.TrimPrefix(err.Error(), "at '': "), Location, "")
	}
	causes := make([]string, len(invalid.Causes))
	for i, cause := range invalid.Causes {
		causes[i] = Complaint(cause)
	}
	return slices.Min(causes)
}
