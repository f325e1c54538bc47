// Package rpc reads the little of a JSON-RPC message that the runner acts on, and writes the few that it makes itself.
package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// The methods that the runner tells apart.
const (
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	Cancelled   = "notifications/cancelled"
	ListTools   = "tools/list"
	Listen      = "subscriptions/listen"
)

// Message is a request, a notification or a reply.
type Message struct {
	ID     ID     `json:"id"`
	Method string `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		RequestID ID              `json:"requestId"`
		Meta      json.RawMessage `json:"_meta"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// Read returns as much of a message as can be read, and whether it is a JSON object at all.
func Read(text []byte) (m Message, ok bool) {
	err := json.Unmarshal(text, &m)
	return m, err == nil || json.Valid(text) && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
}

// IsRequest reports whether the message waits for a reply.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != "" }

// IsReply reports whether the message answers a request.
func (m *Message) IsReply() bool { return m.Method == "" && m.ID != "" }

// Stateless reports whether the request is of a revision with no handshake, where each one names its revision.
func (m *Message) Stateless() bool {
	return bytes.Contains(m.Params.Meta, []byte("io.modelcontextprotocol/protocolVersion"))
}

// ID is a request's id as JSON, in one spelling for each string. It is empty for none.
type ID string

// UnmarshalJSON takes any value.
func (id *ID) UnmarshalJSON(text []byte) error {
	var name string
	switch {
	case string(text) == "null":
		text = nil
	case json.Unmarshal(text, &name) == nil:
		text, _ = json.Marshal(name) // text always encodes
	}
	*id = ID(text)
	return nil
}

// Text is the id without its quotes, as a recorder sees it.
func (id ID) Text() string {
	text := string(id)
	_ = json.Unmarshal([]byte(id), &text) // a number stays as it is
	return text
}

// Result returns a reply, on one line.
func Result(id ID, result []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, result)
}

// ToolResult returns the reply to a tool call: an error with this message or, with none, a result with no content.
func ToolResult(request *Message, message string) []byte {
	fields := `"content":[]`
	if message != "" {
		text, _ := json.Marshal(message) // text always encodes
		fields = fmt.Sprintf(`"content":[{"type":"text","text":%s}],"isError":true`, text)
	}
	if request.Stateless() {
		fields += `,"resultType":"complete"`
	}
	return Result(request.ID, []byte("{"+fields+"}"))
}

// InvalidParams returns the error that a server gives for a tool that it does not have.
func InvalidParams(id ID, message string) []byte {
	text, _ := json.Marshal(message) // text always encodes
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32602,"message":%s}}`+"\n", id, text)
}
