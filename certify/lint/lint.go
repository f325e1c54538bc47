// Package lint tells whether a server's tools are fit for an agent, and how to mend those that are not.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // an agent or its client cannot use the tool as it is listed
	Warning Severity = "warning" // an agent has to guess
	Info    Severity = "info"    // an agent would do better
)

// AtLeast reports whether s is as grave as other.
func (s Severity) AtLeast(other Severity) bool { return s.rank() <= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Error, Warning, Info}, s) }

// Finding is one thing to mend in one tool. Its text quotes the server, and is as hostile.
type Finding struct {
	Server    string   `json:"server,omitempty"`
	Tool      string   `json:"tool"`
	Parameter string   `json:"parameter,omitempty"` // a path, such as edits[].oldText
	Check     string   `json:"check"`
	Severity  Severity `json:"severity"`
	Message   string   `json:"message"`
	Fix       string   `json:"fix"`
	Run       string   `json:"run,omitempty"` // one that shows it, for a finding from recorded calls
}

const (
	duplicateName        = "duplicate_name"
	invalidName          = "invalid_name"
	invalidSchema        = "invalid_schema"
	uncheckedSchema      = "unchecked_schema"
	unknownRequired      = "unknown_required"
	hiddenText           = "hidden_text"
	noDescription        = "no_description"
	thinDescription      = "thin_description"
	undescribedParameter = "undescribed_parameter"
	undescribedField     = "undescribed_field"
	looseSchema          = "loose_schema"
	invalidDefault       = "invalid_default"
	invalidExample       = "invalid_example"
	noExamples           = "no_examples"
	noReadOnlyHint       = "no_read_only_hint"
	misleadingHint       = "misleading_hint"
	confusableTools      = "confusable_tools"
	unhelpfulError       = "unhelpful_error"
)

// Checks returns the name of every check.
func Checks() []string {
	return []string{
		duplicateName, invalidName, invalidSchema, uncheckedSchema, unknownRequired, hiddenText, noDescription,
		thinDescription, undescribedParameter, undescribedField, looseSchema, invalidDefault, invalidExample,
		noExamples, noReadOnlyHint, misleadingHint, confusableTools, unhelpfulError,
	}
}

// Tools examines the definitions of tools that one agent is offered together. Findings come in the order of Sort.
func Tools(lists []telemetry.ToolList) []Finding {
	var found []Finding
	for _, list := range lists {
		listings := map[string]int{}
		for _, tool := range list.Tools {
			listings[tool.Name]++
			e := &examination{server: list.Server, tool: tool}
			e.checkName(listings[tool.Name])
			e.checkDescription()
			e.checkHints()
			e.checkSchemas()
			found = append(found, e.found...)
		}
	}
	for _, pair := range Confusable(lists) {
		if !pair.explained {
			found = append(found, pair.finding())
		}
	}
	Sort(found)
	return found
}

// Sort puts the gravest findings first, and those of one check together.
func Sort(findings []Finding) {
	checks := Checks()
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity.rank(), b.Severity.rank()),
			cmp.Compare(slices.Index(checks, a.Check), slices.Index(checks, b.Check)))
	})
}

// examination gathers the findings about one tool.
type examination struct {
	server string
	tool   telemetry.Tool
	found  []Finding
}

// rule is all of a finding that does not depend on the tool.
type rule struct {
	check    string
	severity Severity
	fix      string
}

func (e *examination) report(r rule, parameter, format string, args ...any) {
	e.found = append(e.found, Finding{
		Server: e.server, Tool: e.tool.Name, Parameter: parameter,
		Check: r.check, Severity: r.severity, Message: wording.Clip(fmt.Sprintf(format, args...)), Fix: r.fix,
	})
}

func (p Pair) finding() Finding {
	other := p.B.Tool
	if p.B.Server != p.A.Server {
		other = p.B.Server + "/" + other
	}
	fix := "Say in either description when to use the other tool, by its name; or rename one, or offer only one."
	if p.A.Tool == p.B.Tool {
		fix = "Rename one of the two, or offer the agent only one."
	}
	return Finding{
		Server: p.A.Server, Tool: p.A.Tool, Check: confusableTools, Severity: Warning, Fix: fix,
		Message: fmt.Sprintf("may be taken for %s: %s", other, p.reason),
	}
}
