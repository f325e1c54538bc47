package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/modeltest"
)

func chatWith(t *testing.T, api string, answer func(modeltest.Request) modeltest.Reply) (*Chat, *modeltest.Server) {
	t.Helper()
	server := modeltest.Start(t, answer)
	settings, err := settingsOf(fmt.Sprintf("{api: %s, url: %q, name: m1, price: {input: 3, output: 15}}", api, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	chat, err := NewChat(settings)
	if err != nil {
		t.Fatal(err)
	}
	return chat, server
}

func TestToolCallsGoRoundInBothAPIs(t *testing.T) {
	const big = `{"id":9007199254740993}`
	script := modeltest.Script(
		modeltest.Reply{Calls: []modeltest.Call{{Name: "get", Arguments: big}, {Name: "bare", Arguments: "{"}}},
		modeltest.Reply{Text: "done"})
	for _, api := range modeltest.APIs {
		chat, server := chatWith(t, api, func(r modeltest.Request) modeltest.Reply {
			if r.Number == 1 {
				return modeltest.Reply{Status: 429, Header: map[string][]string{"Retry-After-Ms": {"1"}}}
			}
			return script(r)
		})
		c := &Conversation{Instructions: "help", Tools: []Tool{
			{"get", "Gets.", json.RawMessage(`{"properties":{"z":{"const":9007199254740993},"a":{}},"oneOf":[{}]}`)},
			{Name: "bare"},
		}}
		c.Say("hello")
		turn, err := chat.Next(t.Context(), c)
		if err != nil || len(turn.Calls) != 2 || turn.Calls[0].Arguments != big || *turn.Cost != 0.0045 {
			t.Fatalf("%s: got %+v, %v", api, turn, err)
		}
		turn.Calls[0].Result, turn.Calls[1].Result, turn.Calls[1].Failed = "found", "bad", true
		if turn, err = chat.Next(t.Context(), c); err != nil || turn.Text != "done" || turn.Calls != nil {
			t.Fatalf("%s: got %+v, %v", api, turn, err)
		}
		r := server.Requests()[2]
		tools := []modeltest.Tool{{
			Name: "get", Description: "Gets.\nThe arguments must also fit this JSON Schema: {\"oneOf\":[{}]}",
			Schema: `{"properties":{"z":{"const":9007199254740993},"a":{}},"type":"object"}`,
		}, {Name: "bare", Schema: `{"properties":{},"type":"object"}`}}
		results := []modeltest.Result{{Text: "found"}, {Text: "bad", Failed: true}}
		if r.System != "help" || r.User != "hello" || !slices.Equal(r.Tools, tools) || !slices.Equal(r.Results, results) {
			t.Errorf("%s was sent %+v", api, r)
		}
	}
}

func TestTheTurnOfAnImitatingServerIsMendedAndKept(t *testing.T) {
	chat, _ := chatWith(t, "openai", always(modeltest.Reply{Raw: `{"choices":[{"message":{"content":null,` +
		`"reasoning_content":"hm","tool_calls":[{"function":{"name":"get","arguments":{"a":1}},"extra_content":{"s":1}}]}}]}`}))
	c := &Conversation{}
	c.Say("hello there")
	turn, err := chat.Next(t.Context(), c)
	const want = `{"role":"assistant","content":"","reasoning_content":"hm","tool_calls":[{"id":"call_1_0",` +
		`"type":"function","function":{"name":"get","arguments":"{\"a\":1}"},"extra_content":{"s":1}}]}`
	if err != nil || turn.Calls[0].Arguments != `{"a":1}` || string(turn.echo[0]) != want || turn.Usage != (Usage{3, 3}) {
		t.Errorf("got %+v, %v", turn, err)
	}
}

func TestAFullContextIsToldFromOtherRefusals(t *testing.T) {
	for said, full := range map[string]bool{
		"This model's maximum context length is 8192 tokens": true, "prompt is too long: 210000 tokens > 200000": true,
		"the request exceeds the available context size": true, "tools: array too long": false,
	} {
		for _, api := range modeltest.APIs {
			chat, _ := chatWith(t, api, always(modeltest.Reply{Status: 400, Text: said}))
			if _, err := chat.Next(t.Context(), &Conversation{}); err == nil || errors.Is(err, ErrContextFull) != full {
				t.Errorf("%s, %q: got %v", api, said, err)
			}
		}
	}
}

func TestAPriceNeedsBothParts(t *testing.T) {
	for _, written := range []string{"{input: 3}", "{input: -1, output: 2}"} {
		if _, err := settingsOf("{name: m, price: " + written + "}"); err == nil || !strings.Contains(err.Error(), "price needs") {
			t.Errorf("%s: got %v", written, err)
		}
	}
}
