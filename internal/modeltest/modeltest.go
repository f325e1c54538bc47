// Package modeltest is a local server that speaks the OpenAI and the Anthropic API, for tests.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// APIs are the values of api: under model:.
var APIs = []string{"openai", "anthropic"}

// Request is what the server was sent.
type Request struct {
	Number       int // from 1
	Header       http.Header
	Model        string
	System, User string
	MaxTokens    int
	NewLimit     bool            // as max_completion_tokens
	Gone         <-chan struct{} // closed when the client gives up

	Tools   []Tool
	Turn    int      // how many turns the model has had in this conversation
	Results []Result // of all its calls so far
}

// Reply is what the server answers. With a Status, Text is the message of an error.
type Reply struct {
	Text            string
	Calls           []Call
	Refused, CutOff bool
	Status          int
	Code            string
	Header          http.Header
	Raw             string // the whole body, in place of the API's
}

// The tokens that the server counts for every answer.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// Server keeps the requests that it gets.
type Server struct {
	URL string

	t        *testing.T
	answer   func(Request) Reply
	mu       sync.Mutex
	requests []Request
}

// Start serves on loopback until the test ends. It may call answer from several goroutines at once.
func Start(t *testing.T, answer func(Request) Reply) *Server {
	s := &Server{t: t, answer: answer}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(openAIBody))
	mux.Handle("POST /v1/messages", s.handler(anthropicBody))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Requests lists all so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(body func(Reply, int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := s.read(r)
		reply := s.answer(request)
		w.Header().Set("Content-Type", "application/json")
		for name := range reply.Header {
			w.Header().Set(name, reply.Header.Get(name))
		}
		w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
		fmt.Fprint(w, cmp.Or(reply.Raw, body(reply, request.Turn)))
	}
}

// content is a string, or a list of blocks of text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	if json.Unmarshal(data, &blocks) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, block := range blocks {
		*c += content(block.Text)
	}
	return nil
}

func (s *Server) read(r *http.Request) Request {
	var body struct {
		Model     string
		System    content
		MaxTokens int `json:"max_tokens"`
		NewLimit  int `json:"max_completion_tokens"`
		Messages  []wireMessage
		Tools     []wireTool
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil && r.Context().Err() == nil {
		s.t.Errorf("the request to %s is not of the API: %v", r.URL, err)
	}
	if r.URL.Path == "/v1/messages" && (r.Header.Get("Anthropic-Version") == "" || body.MaxTokens == 0) {
		s.t.Error("the request lacks anthropic-version or max_tokens")
	}
	said := map[string]string{"system": string(body.System)}
	for _, message := range body.Messages {
		var text content
		if err := json.Unmarshal(message.Content, &text); err != nil {
			s.t.Errorf("the content of a message is not of the API: %v", err)
		}
		said[message.Role] += string(text)
	}
	turn, results := s.readTurns(body.Messages)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{
		Number: len(s.requests) + 1, Header: r.Header, Model: body.Model, System: said["system"], User: said["user"],
		MaxTokens: body.MaxTokens + body.NewLimit, NewLimit: body.NewLimit > 0, Gone: r.Context().Done(),
		Tools: s.readTools(body.Tools), Turn: turn, Results: results,
	})
	return s.requests[len(s.requests)-1]
}

func quote(text string) []byte {
	data, _ := json.Marshal(text)
	return data
}

func openAIBody(r Reply, turn int) string {
	said, stop := fmt.Sprintf(`"content":%s,"refusal":null`, quote(r.Text)), "stop"
	switch {
	case r.Status != 0:
		return fmt.Sprintf(`{"error":{"message":%s,"type":"error","param":null,"code":%q}}`, quote(r.Text), r.Code)
	case r.Refused:
		said = `"content":null,"refusal":"No."`
	case r.CutOff:
		stop = "length"
	case len(r.Calls) > 0:
		stop = "tool_calls"
	}
	if len(r.Calls) > 0 {
		said += openAICalls(r.Calls, turn)
	}
	return fmt.Sprintf(`{"id":"c1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,`+
		`"message":{"role":"assistant",%s},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
		said, stop, InputTokens, OutputTokens)
}

func anthropicBody(r Reply, turn int) string {
	stop := "end_turn"
	switch {
	case r.Status != 0:
		return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, r.Code, quote(r.Text))
	case r.Refused:
		stop = "refusal"
	case r.CutOff:
		stop = "max_tokens"
	case len(r.Calls) > 0:
		stop = "tool_use"
	}
	return fmt.Sprintf(`{"id":"m1","type":"message","role":"assistant","model":"m","content":[`+
		`{"type":"thinking","thinking":"Hm.","signature":"s"},{"type":"text","text":%s}%s],`+
		`"stop_reason":%q,"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		quote(r.Text), anthropicCalls(r.Calls, turn), stop, InputTokens, OutputTokens)
}
