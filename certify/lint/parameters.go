package lint

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// walk goes through an inputSchema, value by value.
type walk struct {
	*examination
	root      node
	validator *validator      // nil if the schema is invalid
	seen      map[string]bool // the parts that were examined: a definition is reported once, wherever it is used
	unshown   []string        // the parameters that take free text, and have no example
}

func (e *examination) checkParameters(root node, v *validator) {
	w := &walk{examination: e, root: root, validator: v, seen: map[string]bool{}}
	all := facetsOf(root, root)
	w.visit("", all)
	if !all.some(isClosed) && !all.some(isMap) {
		w.report(rule{looseSchema, Info, `Add "additionalProperties": false to the inputSchema.`}, "",
			"any other argument fits too, so one that is misspelt or made up goes unnoticed")
	}
	if len(w.unshown) > 0 && !all.have("examples", "example") && !showsExample(e.tool.Description) {
		w.report(rule{noExamples, Info, `Add "examples": […] to these parameters, or show a call in the description.`}, "",
			"no example of %s", wording.List(w.unshown, 5))
	}
	if v != nil && v.spent() {
		w.report(rule{uncheckedSchema, Warning, "Simplify the schema's references and patterns."}, "",
			"the inputSchema takes too long to apply, so not all its defaults and examples were checked")
	}
}

func isClosed(n node) bool {
	return n.get("additionalProperties") == false || n.get("unevaluatedProperties") == false
}

// isMap tells an object whose keys are free on purpose, and whose values have a schema.
func isMap(n node) bool {
	return len(n.at("additionalProperties").object()) > 0 || n.has("patternProperties")
}

// visit examines what the schema says of the value at path, and of the values inside it.
func (w *walk) visit(path string, all facets) {
	var fresh facets
	for _, n := range all {
		if !w.seen[n.pointer] {
			w.seen[n.pointer], fresh = true, append(fresh, n)
		}
	}
	named := map[string]bool{}
	for _, n := range fresh {
		w.checkValues(path, n)
		w.checkRequired(path, n, all)
		properties := n.at("properties")
		for _, name := range properties.keys() {
			if !named[name] {
				named[name] = true
				w.visitProperty(path, name, w.property(all, name))
			}
		}
		if items := n.at("items"); items.object() != nil {
			w.visit(path+"[]", facetsOf(w.root, items))
		}
		if values := n.at("additionalProperties"); values.object() != nil {
			w.visit(join(path, "*"), facetsOf(w.root, values))
		}
	}
}

// property returns all that an object's schema says of one property, which several branches may speak of.
func (w *walk) property(object facets, name string) (all facets) {
	for _, n := range object {
		if properties := n.at("properties"); properties.has(name) && len(all) < mostFacets {
			all = append(all, facetsOf(w.root, properties.at(name))...)
		}
	}
	return all
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func (w *walk) visitProperty(parent, name string, all facets) {
	const fix = `Add a "description" that says what the value means, its form, and where an agent gets it.`
	path := join(parent, name)
	switch {
	case all[0].value == false: // it may not be given
		return
	case parent == "" && !all.described():
		w.report(rule{undescribedParameter, Warning, fix}, path, "parameter %q has no description", path)
	case parent == "" && !all.within(all[0]).described(): // "from" and "to" may both be an Address
		w.report(rule{undescribedParameter, Warning, fix}, path,
			"parameter %q has no description of its own, only that of its type", path)
	case !all.described() && !all.have("const"):
		w.report(rule{undescribedField, Info, fix}, path, "field %q has no description", path)
	}
	w.checkShape(path, all)
	if parent == "" && needsExample(all) {
		w.unshown = append(w.unshown, name)
	}
	w.visit(path, all)
}

func (w *walk) checkShape(path string, all facets) {
	hasFields := func(n node) bool { return len(n.at("properties").object()) > 0 || isMap(n) || isClosed(n) }
	hasItems := func(n node) bool {
		return n.has("prefixItems") || len(n.list("items")) > 0 || len(n.at("items").object()) > 0
	}
	switch {
	case all.have("enum", "const"):
	case !all.have("type", "properties", "items", "$ref", "$dynamicRef"):
		w.report(rule{looseSchema, Warning, `Give the value a "type", or an "enum" of its values.`}, path,
			"%q has no type, so anything fits", path)
	case all.are("array") && !all.some(hasItems):
		w.report(rule{looseSchema, Warning, `Give the array "items", with their type.`}, path,
			"%q is an array of anything", path)
	case all.are("object") && !all.some(hasFields):
		w.report(rule{looseSchema, Warning, `List the object's "properties", or give "additionalProperties" a schema.`},
			path, "%q is an object with no fields named", path)
	}
}

func (w *walk) checkRequired(path string, n node, all facets) {
	if len(all) >= mostFacets || all.some(isMap) || all.have("if", "dependentSchemas") {
		return // the property may be declared in a way that is not followed here
	}
	for _, required := range n.list("required") {
		if name, ok := required.(string); ok && !all.declare(name) {
			w.report(rule{unknownRequired, Error, `Add it to "properties", or take it out of "required".`}, join(path, name),
				"%q is required, but is not among the properties", join(path, name))
		}
	}
}

// checkValues holds a schema's own default and examples to it, since agents copy them.
func (w *walk) checkValues(path string, n node) {
	check := func(r rule, kind string, value any) {
		if miss := w.validator.miss(n.pointer, value); miss != "" {
			text, _ := json.Marshal(value) // it came from JSON
			owner := "the arguments"
			if path != "" {
				owner = `"` + path + `"`
			}
			w.report(r, path, "the %s %.80s of %s misses the schema: %s", kind, text, owner, miss)
		}
	}
	if w.validator == nil {
		return
	}
	if value := n.get("default"); value != nil {
		check(rule{invalidDefault, Warning, "Correct the default, or widen the schema to allow it."}, "default", value)
	} else if n.has("default") { // many generators write null for "may be left out"
		check(rule{invalidDefault, Info, `Drop the default, or add "null" to the type.`}, "default", nil)
	}
	examples := n.list("examples")
	if n.has("example") {
		examples = append(slices.Clip(examples), n.get("example"))
	}
	for _, value := range examples {
		check(rule{invalidExample, Warning, "Correct the example, or widen the schema to allow it."}, "example", value)
	}
}

// needsExample tells a value whose form an agent has to guess.
func needsExample(all facets) bool {
	shown := func(n node) bool {
		return n.has("enum", "const", "format", "examples", "example") || n.at("items").has("enum", "examples") ||
			n.get("default") != nil || showsExample(n.text("description"))
	}
	return (all.are("string") || all.are("object") || all.are("array")) && !all.some(shown)
}

func showsExample(description string) bool {
	description = strings.ToLower(description)
	return slices.ContainsFunc([]string{"e.g", "eg.", "example", "such as", "for instance", "like '", `like "`, "```"},
		func(cue string) bool { return strings.Contains(description, cue) })
}
