package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// DecodeYAML reads the rules: key of the configuration.
func (l *List) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind != yamlfile.List {
		return n.MustBe(`a list of rules, such as [{name: no-deletes, never: "delete_*"}]`)
	}
	*l = List{}
	lines := map[string]int{}
	for _, item := range n.Items {
		rule, err := decodeRule(item)
		if err != nil {
			return err
		}
		if line, taken := lines[rule.Name]; taken {
			return item.Errorf("the rule on line %d is also called %.60q; give each a name of its own", line, rule.Name)
		}
		*l, lines[rule.Name] = append(*l, rule), item.Line
	}
	return nil
}

func decodeRule(n *yamlfile.Node) (*Rule, error) {
	if n.Kind != yamlfile.Map {
		return nil, n.Errorf("a rule must be a map, such as {name: look-first, call: create_return, after: get_order}")
	}
	r := &Rule{}
	if err := n.Decode(r); err != nil {
		return nil, err
	}
	if r.Name = strings.TrimSpace(r.Name); r.Name == "" {
		return nil, n.Errorf(`this rule has no "name"`)
	}
	// A condition that was left blank would quietly hold for every call.
	for _, entry := range n.Entries {
		if v := entry.Value; !v.IsScalar() && len(v.Items)+len(v.Entries) == 0 {
			return nil, entry.Errorf("rule %.60q: %q is empty; fill it in or take it out", r.Name, entry.Key)
		}
	}
	if flaw := r.flaw(); flaw != "" {
		return nil, n.Errorf("rule %.60q: %s", r.Name, flaw)
	}
	return r, r.checkFault(n.Get("fault"))
}

func (r *Rule) flaw() string {
	ordered := len(r.After)+len(r.Then) > 0
	switch {
	case len(r.Call) > 0 && len(r.Never) > 0:
		return `give "call" or "never", not both`
	case len(r.Subject()) == 0:
		return `it names no tool; give "call" or "never"`
	case len(r.Never) > 0 && (ordered || len(r.Same) > 0 || r.Require != nil):
		return `"never" takes no "after", "then", "same" or "require"; "when" narrows it`
	case len(r.Same) > 0 && !ordered:
		return `"same" compares the call with those of "after" or "then", and there is neither`
	case len(r.Call) > 0 && !ordered && r.Require == nil:
		return `it asks nothing of the call; add "after", "then" or "require"`
	}
	return ""
}

func (r *Rule) checkFault(n *yamlfile.Node) error {
	if n == nil || slices.Contains(grade.FaultTypes(), r.Fault) {
		return nil
	}
	var known []string
	for _, fault := range grade.FaultTypes() {
		known = append(known, string(fault))
	}
	hint := "the types are " + strings.Join(known, ", ")
	if meant := didyoumean.Closest(string(r.Fault), known); meant != "" {
		hint = "did you mean " + meant + "?"
	}
	return n.Errorf("rule %.60q: %.60q is no fault type; %s", r.Name, r.Fault, hint)
}

// DecodeYAML reads a tool, or a list whose items are tools or lists of alternatives.
func (s *steps) DecodeYAML(n *yamlfile.Node) error {
	items := n.Items
	if n.Kind != yamlfile.List {
		items = []*yamlfile.Node{n}
	}
	for _, item := range items {
		var tools suite.Tools
		if err := item.Decode(&tools); err != nil {
			return err
		}
		if len(tools) == 0 {
			return item.Errorf("an item of %q names no tool", n.Key)
		}
		*s = append(*s, tools)
	}
	return nil
}

// DecodeYAML reads a name, a map from this call's name for a value to the other's, or a list of either.
func (l *links) DecodeYAML(n *yamlfile.Node) error {
	for _, item := range n.Items {
		if err := l.DecodeYAML(item); err != nil {
			return err
		}
	}
	for _, entry := range n.Entries {
		if err := l.add(entry.Key, entry.Value); err != nil {
			return err
		}
	}
	if n.Kind == yamlfile.List || n.Kind == yamlfile.Map {
		return nil
	}
	return l.add(n.Text, n)
}

func (l *links) add(own string, other *yamlfile.Node) error {
	k := link{strings.TrimSpace(own), strings.TrimSpace(other.Text)}
	if other.Kind != yamlfile.Text || k.Own == "" || k.Other == "" || strings.Contains(k.Own+k.Other, ",") {
		return other.Errorf(`%.60q is no argument's name; write "same" as [order_id], or {order_id: id} where they differ`,
			cmp.Or(other.Text, own))
	}
	*l = append(*l, k)
	return nil
}
