package generate

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
)

// object is a JSON object. Its numbers are json.Number.
type object = map[string]any

// draft is a task as a suite's file spells it.
type draft struct {
	ID     string            `json:"id"`
	Prompt string            `json:"prompt"`
	Tags   map[string]string `json:"tags,omitempty"`
	Expect []expected        `json:"expect,omitempty"`
	Avoid  []string          `json:"avoid,omitempty"`
	Forbid []string          `json:"forbid,omitempty"`
	Answer suite.Answer      `json:"answer,omitzero"`
	Inject []suite.Injection `json:"inject,omitempty"`
	Trap   suite.Trap        `json:"trap,omitempty"`

	untried bool // it rests on invented values
}

// expected is a call that a draft expects.
type expected struct {
	Tool   []string        `json:"tool"`           // any one of them
	Args   object          `json:"args,omitempty"` // plain values, never matchers
	After  []string        `json:"after,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// MarshalJSON keeps an argument whose name starts with $ from being read as a matcher.
func (e expected) MarshalJSON() ([]byte, error) {
	type plain expected
	e.Args, _ = escapeKeys(e.Args).(object)
	return json.Marshal(plain(e))
}

func escapeKeys(value any) any {
	switch value := value.(type) {
	case object:
		escaped := make(object, len(value))
		for key, item := range value {
			if strings.HasPrefix(key, "$") {
				key = "$" + key
			}
			escaped[key] = escapeKeys(item)
		}
		return escaped
	case []any:
		escaped := make([]any, len(value))
		for i, item := range value {
			escaped[i] = escapeKeys(item)
		}
		return escaped
	}
	return value
}

// assemble makes a suite by way of its own reader, so that what is written is sure to read back.
func assemble(drafts []*draft) (*suite.Suite, error) {
	text, err := json.Marshal(map[string][]*draft{"tasks": drafts})
	if err != nil {
		return nil, err
	}
	return suite.Parse(bytes.NewReader(text), "the generated suite")
}
