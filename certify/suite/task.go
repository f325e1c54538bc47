package suite

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Task is a piece of work, and what doing it right looks like.
type Task struct {
	At     yamlfile.Position `json:"-"`
	ID     string            `json:"id"`
	Prompt string            `json:"prompt,omitempty"`
	User   string            `json:"user,omitempty"` // a brief for a simulated user, in place of Prompt
	Tags   map[string]string `json:"tags,omitempty"`

	Expect   []Step `json:"expect,omitempty"` // with none, nothing may change
	Avoid    Tools  `json:"avoid,omitempty"`  // wrong turns that can be put right
	Forbid   Tools  `json:"forbid,omitempty"`
	Answer   Answer `json:"answer,omitzero"`
	MaxCalls *int   `json:"max_calls,omitempty"` // nil for no limit

	Verify []Probe     `json:"verify,omitempty"`
	Inject []Injection `json:"inject,omitempty"`
	Trap   Trap        `json:"trap,omitempty"`
}

// Step is a call that a task expects.
type Step struct {
	At     yamlfile.Position `json:"-"`
	Tool   Tools             `json:"tool"` // any one of them
	Args   *match.Pattern    `json:"args,omitempty"`
	After  Tools             `json:"after,omitempty"`
	Result *match.Schema     `json:"result,omitempty"`
	// Follows are the steps that After names, as indexes into the task's Expect. They form no circle.
	Follows []int `json:"-"`
}

// Tools are tools by name, server/name or pattern.
type Tools []telemetry.ToolPattern

// DecodeYAML reads one name or a list of them.
func (t *Tools) DecodeYAML(n *yamlfile.Node) error {
	if err := n.Decode((*yamlfile.OneOrMore[telemetry.ToolPattern])(t)); err != nil {
		return err
	}
	for i, name := range *t {
		text := strings.TrimSpace(string(name))
		if text == "" || strings.HasSuffix(text, "/") || strings.Contains(text, ",") {
			return n.Errorf("%.60q is no tool's name; write a name, server/name, or a list such as [a, b]", name)
		}
		(*t)[i] = telemetry.ToolPattern(text)
	}
	return nil
}

// String joins the names with "or".
func (t Tools) String() string {
	if len(t) == 1 {
		return string(t[0])
	}
	names := make([]string, len(t))
	for i, name := range t {
		names[i] = string(name)
	}
	return strings.Join(names, " or ")
}

// Answer is what the agent must tell the user.
type Answer struct {
	Contains yamlfile.OneOrMore[string] `json:"contains,omitempty"`
}

// IsZero reports whether the answer is not checked.
func (a Answer) IsZero() bool { return len(a.Contains) == 0 }

// prepare checks what the decoder cannot, and works out the order of the steps.
func (t *Task) prepare() error {
	t.ID = strings.TrimSpace(t.ID)
	switch {
	case t.ID == "":
		return t.At.Errorf(`this task has no "id"`)
	case t.Prompt != "" && t.User != "":
		return t.errorf(t.At, `give "prompt" or "user", not both`)
	case t.MaxCalls != nil && *t.MaxCalls < len(t.Expect):
		return t.errorf(t.At, `"max_calls" is %d, below the %d that it expects, so no run could pass`, *t.MaxCalls, len(t.Expect))
	case slices.ContainsFunc(t.Answer.Contains, func(text string) bool { return strings.TrimSpace(text) == "" }):
		return t.errorf(t.At, `"contains" lists an empty text, which every answer holds`)
	}
	for _, step := range t.Expect {
		if len(step.Tool) == 0 {
			return t.errorf(step.At, `this expected call has no "tool"`)
		}
		if !slices.ContainsFunc(step.Tool, t.allows) {
			return t.errorf(step.At, "%s is both expected and forbidden, so no run could pass", step.Tool)
		}
	}
	if err := t.linkSteps(); err != nil {
		return err
	}
	return t.checkTrial()
}

func (t *Task) allows(name telemetry.ToolPattern) bool {
	return !slices.ContainsFunc(t.Forbid, func(forbidden telemetry.ToolPattern) bool { return covers(forbidden, name) })
}

// covers reports whether pattern names every tool that name does.
func covers(pattern, name telemetry.ToolPattern) bool {
	text := string(name)
	if slash := strings.LastIndex(text, "/"); slash >= 0 {
		return pattern == name || pattern.Matches(text[:slash], text[slash+1:])
	}
	return pattern.Matches("", text) && !pattern.Qualified()
}

func (t *Task) errorf(at yamlfile.Position, format string, args ...any) error {
	return at.Errorf("task %.60q: "+format, append([]any{t.ID}, args...)...)
}
