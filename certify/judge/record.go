package judge

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// record is a run as the model reads it. It has no label, tag or outcome, and nothing of a task: any of these could
// give the answer away.
type record struct {
	Tools        []tool `json:"tools"`
	ToolsLeftOut int    `json:"tools_left_out,omitempty"`
	Steps        []step `json:"steps"`
	// CallsApart says that the calls are in order, but not in their places in the conversation.
	CallsApart bool `json:"calls_listed_after_the_conversation,omitempty"`
	Finished   bool `json:"finished"`
}

type tool struct {
	Server      string `json:"server,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  value  `json:"parameters,omitempty"` // only of a tool that was called
}

// step is something said, a call, or a stretch of steps that are not shown.
type step struct {
	Role telemetry.Role `json:"role,omitempty"`
	Text string         `json:"text,omitempty"`

	Call      int               `json:"call,omitempty"`
	Round     int               `json:"round,omitempty"`
	Server    string            `json:"server,omitempty"`
	Tool      string            `json:"tool,omitempty"`
	Arguments value             `json:"arguments,omitempty"`
	Outcome   telemetry.Outcome `json:"outcome,omitempty"`
	Result    value             `json:"result,omitempty"`

	LeftOut string `json:"left_out,omitempty"`
}

// value is written as JSON where it is an object or a list, which takes fewer tokens, and else as a string.
type value string

func (v value) MarshalJSON() ([]byte, error) {
	if text := []byte(v); (bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))) && json.Valid(text) {
		return text, nil
	}
	return []byte(encode(string(v))), nil
}

func encode(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // our types always encode
	return strings.TrimSuffix(text.String(), "\n")
}

const cutMark = "[cut]"

func marked(text string, cut bool) string {
	if cut {
		return text + cutMark
	}
	return text
}

// hasRequest reports whether it is on record what the agent was asked. Without that, no choice of tool is right or wrong.
func hasRequest(run *telemetry.Run) bool {
	o := run.Object
	return o != nil && (o.Prompt != nil && strings.TrimSpace(o.Prompt.Text) != "" ||
		slices.ContainsFunc(o.Messages, func(m telemetry.Message) bool {
			return m.Role == telemetry.RoleUser && strings.TrimSpace(m.Text.Text) != ""
		}))
}

// newRecord takes a run that has a request. It lists no tools yet.
func newRecord(run *telemetry.Run) record {
	object := run.Object
	r := record{Finished: object.Finished == nil || *object.Finished}
	calls := make([]step, len(run.Calls))
	for i := range calls {
		calls[i] = callStep(i+1, &run.Calls[i])
	}
	var made []string
	for _, message := range object.Messages {
		made = append(made, message.Tools...)
	}
	woven := slices.EqualFunc(calls, made, func(call step, tool string) bool { return call.Tool == tool })
	r.say(telemetry.RoleUser, object.Prompt)
	for _, message := range object.Messages {
		if message.Role != telemetry.RoleTool {
			r.say(message.Role, &message.Text)
		}
		if n := len(message.Tools); woven {
			r.Steps, calls = append(r.Steps, calls[:n]...), calls[n:]
		}
	}
	r.Steps, r.CallsApart = append(r.Steps, calls...), len(calls) > 0 && len(object.Messages) > 0
	r.say(telemetry.RoleAssistant, object.Answer)
	return r
}

func (r *record) say(role telemetry.Role, said *telemetry.Text) {
	if said != nil && (said.Text != "" || said.Cut) {
		r.Steps = append(r.Steps, step{Role: role, Text: marked(said.Text, said.Cut)})
	}
}

func callStep(number int, call *telemetry.Call) step {
	result := marked(call.Result.JSON, call.Result.Cut)
	if !call.Result.Cut {
		result = cmp.Or(match.OutputText(call.Result), call.Error, result)
	}
	return step{
		Call: number, Round: call.Round, Server: call.Server, Tool: call.Tool, Outcome: call.Outcome,
		Arguments: value(marked(call.Arguments.JSON, call.Arguments.Cut)), Result: value(result),
	}
}

// digest leaves the tools out: a release's list may grow while the run stays as it was.
func (r record) digest() string {
	r.Tools = nil
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(encode(r))))
}

// withTools lists the tools, first those that were called.
func (r record) withTools(listed []tool) record {
	called := map[[2]string]bool{}
	for _, s := range r.Steps {
		called[[2]string{s.Server, s.Tool}] = true
	}
	var others []tool
	r.Tools = []tool{}
	for _, t := range listed {
		if called[[2]string{t.Server, t.Name}] {
			r.Tools = append(r.Tools, t)
		} else {
			t.Parameters = ""
			others = append(others, t)
		}
	}
	r.Tools = append(r.Tools, others...)
	return r
}
