package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

const maxReply = 16 << 20 // bytes

// reply is an endpoint's response.
type reply struct {
	status      int
	contentType string
	body        []byte
}

// addTo puts what is the agent's doing in the outcome, and returns what is not.
func (r reply) addTo(o *Outcome, hidden *secrets) error {
	status := strings.TrimSpace(fmt.Sprintf("the agent answered HTTP %d %s", r.status, http.StatusText(r.status)))
	switch {
	case r.status >= http.StatusInternalServerError:
		o.Failure = status + firstWords(r.body, hidden)
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return errors.New(status + "; give it credentials with --agent-header")
	case r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed:
		return errors.New(status + "; check --agent-url")
	case r.status >= http.StatusBadRequest:
		return errors.New(status + firstWords(r.body, hidden))
	case r.status >= http.StatusMultipleChoices:
		return errors.New(status + "; no redirect is followed, so give the final address as --agent-url")
	case len(r.body) > maxReply:
		o.Failure = fmt.Sprintf("the agent's reply is longer than %d MiB", maxReply>>20)
	default:
		if err := r.read(o); err != nil {
			return fmt.Errorf("the agent's reply %w%s", err, firstWords(r.body, hidden))
		}
	}
	return nil
}

// answered is a reply in JSON: our own form, or an OpenAI chat completion.
type answered struct {
	Answer   *string  `json:"answer"`
	Cost     *float64 `json:"cost"`
	Finished *bool    `json:"finished"`
	Choices  []struct {
		Message struct {
			Content string `json:"content"`
		} `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
}

// read does not trust a type of text, which many servers give to JSON too.
func (r reply) read(o *Outcome) error {
	body := bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\uFEFF")))
	kind, _, _ := mime.ParseMediaType(r.contentType)
	var a answered
	err := json.Unmarshal(body, &a)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("has a JSON %s as its %s", wrong.Value, wrong.Field)
	}
	text := string(body)
	switch {
	case err == nil && (a.Answer != nil || a.Finished != nil || len(a.Choices) > 0):
		return a.addTo(o)
	case kind == "text/event-stream":
		return errors.New("is a stream, and must come in one piece")
	case strings.HasSuffix(kind, "json") && len(body) > 0 && json.Unmarshal(body, &text) != nil:
		return errors.New(`is neither {"answer": "…"} nor a chat completion`)
	}
	o.add(telemetry.RoleAssistant, text)
	return nil
}

func (a answered) addTo(o *Outcome) error {
	var text string
	switch {
	case a.Cost != nil && *a.Cost < 0:
		return errors.New("has a cost below 0")
	case a.Answer != nil:
		text = *a.Answer
	case len(a.Choices) > 0:
		text = a.Choices[0].Message.Content
		switch a.Choices[0].FinishReason {
		case "tool_calls":
			return errors.New("asks for tool calls, which an agent must make itself")
		case "length":
			o.Failure = "the agent ran out of tokens"
		}
	}
	if a.Finished != nil && !*a.Finished {
		o.Failure = "the agent said that it did not finish"
	}
	o.add(telemetry.RoleAssistant, text)
	o.spend(a.Cost)
	return nil
}
