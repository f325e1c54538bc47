package generate

import (
	"maps"
	"slices"
	"strings"
)

// speaker puts calls into words that name none of its tools.
type speaker struct{ tools []*aim }

func speakerFor(plans ...*plan) (sp speaker) {
	for _, p := range plans {
		for _, s := range p.steps {
			sp.tools = append(append(sp.tools, s.aim), s.alike...)
		}
	}
	return sp
}

// say rewords all but values, which must stay as they are.
func (sp speaker) say(text string) string {
	text, _ = disguise(text, sp.tools)
	return text
}

// weak reports whether the request for some call of the plans may not say what the call does.
func (sp speaker) weak(plans ...*plan) bool {
	return slices.ContainsFunc(plans, func(p *plan) bool {
		return slices.ContainsFunc(p.steps, func(s step) bool {
			_, sure := disguise(s.request, sp.tools)
			return s.weak || !sure
		})
	})
}

// request asks for the plan's calls, in sentences of which the first continues the opening.
func (sp speaker) request(opening string, p *plan) string {
	sentences := make([]string, len(p.steps))
	for i, s := range p.steps {
		asked := s.request
		if s.undoes {
			asked = "put it back where it was"
		}
		if i > 0 {
			opening = []string{"After that, ", "Then "}[i%2]
		}
		sentences[i] = sp.say(opening + asked + ".")
		if details := sp.details(s); details != "" {
			sentences[i] += " Use " + details + "."
		}
	}
	return strings.Join(sentences, "\n")
}

// details states every value of a call, as in: the city "Oslo" and the limit 3.
func (sp speaker) details(s step) string {
	arguments := s.arguments
	if len(arguments) == 1 { // a wrapper such as params means nothing to a person
		for name, only := range arguments {
			if inner, ok := only.(object); ok && hasWord([]string{name}, "params args arguments input request") {
				arguments = inner
			}
		}
	}
	return sp.entries(s.aim, arguments)
}

func (sp speaker) entries(t *aim, entries object) string {
	names := slices.Sorted(maps.Keys(entries))
	order := t.input.top().required()
	for _, f := range t.fields {
		order = append(order, f.name)
	}
	place := func(name string) int { // what is required comes first, in the schema's order
		if i := slices.Index(order, name); i >= 0 {
			return i
		}
		return len(order)
	}
	slices.SortStableFunc(names, func(a, b string) int { return place(a) - place(b) })
	parts := make([]string, len(names))
	for i, name := range names {
		label := quoted(name) // a key that the schema does not have is a value too
		spaced := strings.Join(words(name), " ")
		if spaced != "" && strings.Contains(string(t.InputSchema), string(encode(name))) {
			label = spaced
		}
		if label = sp.say(label); len(words(name)) == 1 && label != strings.ToLower(name) && label != quoted(name) {
			label = "value" // the argument has the tool's own name
		}
		value := entries[name]
		if kind := typeOf(value); kind == "boolean" || kind == "null" || len(label) == 1 || label == "from" || label == "to" {
			parts[i] = label + " set to " + sp.value(t, value)
		} else {
			parts[i] = "the " + label + " " + sp.value(t, value)
		}
	}
	return joined(parts)
}

func (sp speaker) value(t *aim, value any) string {
	switch value := value.(type) {
	case string:
		return quoted(value)
	case object:
		if len(value) == 0 {
			return "(no fields)"
		}
		return "(" + sp.entries(t, value) + ")"
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			if items[i] = sp.value(t, item); typeOf(item) == "array" {
				items[i] = "(" + items[i] + ")"
			}
		}
		if len(items) == 0 {
			return "(no items)"
		} else if len(items) == 1 {
			return items[0]
		}
		return joined(items) + " in that order"
	}
	return string(encode(value))
}

// quoted never escapes, since the agent is to copy what it sees.
func quoted(text string) string {
	for _, mark := range []string{`"`, "`", `"""`} {
		if !strings.Contains(text, mark) {
			return mark + text + mark
		}
	}
	return "«" + text + "»"
}

func joined(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}
