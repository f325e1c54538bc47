package generate

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/model"
)

// take hands each order its part of a reply.
func (w *modelWriter) take(orders []*workOrder, reply model.Reply) {
	w.result.Requests++
	w.result.Tokens.Input += reply.Usage.Input
	w.result.Tokens.Output += reply.Usage.Output
	tries := triesIn(reply.Text)
	for _, order := range orders {
		switch try := tries[strconv.Itoa(order.number)]; {
		case try != nil:
			order.try, order.fresh = try, true
		case reply.Refused:
			order.problem = "the model refused"
		case reply.CutOff:
			order.problem = "the reply was cut off at max_tokens"
		default:
			order.problem = "the reply holds no JSON object for the order"
		}
	}
}

// triesIn finds the tasks by their order's number: past thinking, prose and code fences, and before a cut.
func triesIn(text string) map[string]json.RawMessage {
	if _, after, thought := strings.Cut(text, "</think>"); thought && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = after
	}
	const mostStarts = 2000 // each may read to the end
	tries := map[string]json.RawMessage{}
	for range mostStarts {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var raw json.RawMessage
		var head struct{ Order json.Number }
		err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw)
		if text = text[start+1:]; err == nil && json.Unmarshal(raw, &head) == nil && head.Order != "" {
			tries[string(head.Order)], text = raw, text[len(raw)-1:]
		}
	}
	return tries
}
