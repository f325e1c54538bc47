// Package rules holds runs to what must be true of every run, with or without a task: which calls come before and
// after which, what their values must be, and what is never called. It reads no clock and no file.
package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// List is the rules of a configuration. It is nil where none were given, and empty where they were turned off.
// It may be used by several goroutines at once.
type List []*Rule

// Rule is about the calls to the tools of either Call or Never.
type Rule struct {
	At    yamlfile.Position `json:"-"`
	Name  string            `json:"name"`
	Call  suite.Tools       `json:"call,omitempty"`
	Never suite.Tools       `json:"never,omitempty"`
	When  *expression       `json:"when,omitempty"` // narrows the calls that the rule is about

	After   steps       `json:"after,omitempty"`
	Then    steps       `json:"then,omitempty"`
	Same    links       `json:"same,omitempty"`
	Require *expression `json:"require,omitempty"`

	Fault   grade.FaultType `json:"fault,omitempty"` // in place of the default for the way in which it was broken
	Message string          `json:"message,omitempty"`
}

// steps are all needed, and any of a step's tools will do for it.
type steps []suite.Tools

// links are the values that the calls of after and then must share with the rule's own.
type links []link

type link struct{ Own, Other string }

// Finds reports whether breaking the rule can be a fault of this type.
func (r *Rule) Finds(fault grade.FaultType) bool { return slices.Contains(r.faultTypes(), fault) }

// Subject returns the tools whose calls the rule is about.
func (r *Rule) Subject() suite.Tools { return slices.Concat(r.Call, r.Never) }

// Others returns the other tools that the rule names.
func (r *Rule) Others() suite.Tools {
	tools := slices.Concat(slices.Concat(r.After, r.Then)...)
	for _, e := range r.expressions() {
		tools = append(tools, e.tools...)
	}
	return tools
}

func (r *Rule) faultTypes() (types []grade.FaultType) {
	if r.Fault != "" {
		return []grade.FaultType{r.Fault}
	}
	add := func(can bool, fault grade.FaultType) {
		if can {
			types = append(types, fault)
		}
	}
	add(len(r.Never) > 0, grade.WrongTool)
	add(len(r.After) > 0, grade.WrongSequence)
	add(len(r.Then) > 0, grade.MissingTool)
	add(len(r.Same) > 0, grade.EntityMixup)
	add(r.Require != nil, grade.PolicyMisapplied)
	return types
}

func (r *Rule) expressions() []*expression {
	return slices.DeleteFunc([]*expression{r.When, r.Require}, func(e *expression) bool { return e == nil })
}

// Compile checks the names and types in the rules' expressions; reading a rule checks only their syntax.
// A rule that does not compile leaves the runs that it is about unjudged.
func (l List) Compile() error {
	for _, rule := range l {
		for _, e := range rule.expressions() {
			if _, err := e.program(); err != nil {
				return e.at.Errorf("rule %.60q: %v", rule.Name, err)
			}
		}
	}
	return nil
}

// ReadResults reports whether a rule may look at the result of a call.
func (l List) ReadResults() bool {
	return slices.ContainsFunc(l, func(r *Rule) bool {
		return slices.ContainsFunc(r.expressions(), func(e *expression) bool { return e.readsResults }) ||
			slices.ContainsFunc(r.Same, func(k link) bool { return inResult(k.Own) || inResult(k.Other) })
	})
}

// Digest changes with what the rules say, and not with the layout of their file.
func (l List) Digest() string {
	data, _ := json.Marshal(l) // a rule holds only text
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}
