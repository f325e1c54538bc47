package transcript

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/telemetry"
)

func readMessages(t *testing.T, list string) *Run {
	t.Helper()
	return mustRead(t, `{"run":"r","messages":[`+list+`]}`)[0]
}

func textResult(text string, failed bool) []byte {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}],"isError":%t}`, text, failed)
}

func TestOpenAIAndAnthropicReadAlike(t *testing.T) {
	wantCalls := []Call{
		{Tool: "get", Arguments: []byte(`{"id":9007199254740993}`), Result: textResult("<boots>", false), Round: 2},
		{Tool: "refund", Arguments: []byte(`{}`), Result: textResult("too late", true), Failed: true, Error: "too late", Round: 2},
	}
	wantMessages := []telemetry.Message{
		{Role: telemetry.RoleSystem, Text: telemetry.Text{Text: "Be kind."}},
		{Role: telemetry.RoleAssistant, Text: telemetry.Text{Text: "Hello."}},
		{Role: telemetry.RoleUser, Text: telemetry.Text{Text: "Refund\nthese"}},
		{Role: telemetry.RoleAssistant, Tools: []string{"get", "refund"}},
		{Role: telemetry.RoleTool},
		{Role: telemetry.RoleTool},
		{Role: telemetry.RoleAssistant, Text: telemetry.Text{Text: "I cannot."}},
	}
	for name, list := range map[string]string{
		"OpenAI": `{"role":"developer","content":"Be kind."}, {"role":"assistant","content":"Hello."},
			{"role":"user","content":[{"type":"text","text":"Refund"},{"type":"image_url"},{"type":"text","text":"these"}]},
			{"role":"assistant","content":null,"function_call":null,"tool_calls":[
				{"id":"a","type":"function","function":{"name":"get","arguments":"{\"id\":9007199254740993}"}},
				{"id":"b","type":"function","function":{"name":"refund","arguments":{}}}]},
			{"role":"tool","tool_call_id":"b","content":[{"type":"text","text":"too late"}],"is_error":true},
			{"role":"tool","tool_call_id":"a","content":"<boots>"},
			{"role":"assistant","content":null,"refusal":"I cannot."}`,
		"Anthropic": `{"role":"system","content":"Be kind."}, {"role":"assistant","content":"Hello."},
			{"role":"user","content":[{"type":"text","text":"Refund"},{"type":"text","text":"these"}]},
			{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},
				{"type":"tool_use","id":"a","name":"get","input":{"id": 9007199254740993}},
				{"type":"tool_use","id":"b","name":"refund","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"<boots>"}]},
				{"type":"tool_result","tool_use_id":"b","content":"too late","is_error":true}]},
			{"role":"assistant","content":[{"type":"text","text":"I cannot."}]}`,
	} {
		run := readMessages(t, list)
		if diff := cmp.Diff(wantCalls, run.Calls) + cmp.Diff(wantMessages, run.Object.Messages); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestResultsFindTheirCalls(t *testing.T) {
	for name, test := range map[string]struct {
		list string
		want []string // each call's result; "" for none
	}{
		"repeated ids": {`{"role":"assistant","tool_calls":[{"id":1,"name":"a"},{"id":1,"name":"b"},{"id":1,"name":"c"}]},
			{"role":"tool","tool_call_id":1,"content":"x"}, {"role":"tool","tool_call_id":"1","content":"y"}`,
			[]string{"x", "y", ""}},
		"no ids on results": {`{"role":"assistant","tool_calls":[{"id":"1","name":"a"},{"id":"2","name":"b"}]},
			{"role":"tool","tool_call_id":"1","content":"x"}, {"role":"tool","content":"y"}`,
			[]string{"x", "y"}},
		"no ids on calls": {`{"role":"assistant","tool_calls":[{"name":"a"},{"name":"b"}]},
			{"role":"tool","tool_call_id":"7","content":"x"}`,
			[]string{"x", ""}},
		"legacy functions, by name": {`{"role":"assistant","function_call":{"name":"a","arguments":"{}"}},
			{"role":"assistant","function_call":{"name":"b","arguments":"{}"}}, {"role":"function","name":"b","content":"x"}`,
			[]string{"", "x"}},
		"a call in both forms": {`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a"}],
			"tool_calls":[{"id":"1","name":"a","args":{}}]}, {"role":"tool","tool_call_id":"1","content":"x"}`,
			[]string{"x"}},
	} {
		var got, want [][]byte
		for _, call := range readMessages(t, test.list).Calls {
			got = append(got, call.Result)
		}
		for _, text := range test.want {
			if want = append(want, nil); text != "" {
				want[len(want)-1] = textResult(text, false)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestArgumentsStayAsTheModelWroteThem(t *testing.T) {
	run := readMessages(t, `{"role":"assistant","tool_calls":[{"function":{"name":"a","arguments":"{ \"id\": 1,"}},
		{"type":"custom","custom":{"name":"b","input":"ls -l"}}, {"function":{"name":"c","arguments":""}}]}`)
	want := []Call{
		{Tool: "a", Arguments: []byte(`{ "id": 1,`), Round: 1}, {Tool: "b", Arguments: []byte("ls -l"), Round: 1},
		{Tool: "c", Round: 1},
	}
	if diff := cmp.Diff(want, run.Calls); diff != "" {
		t.Error(diff)
	}
}

func TestContentBecomesAnMCPResult(t *testing.T) {
	for content, want := range map[string]string{
		`null`:                          `{"content":[],"isError":false}`,
		`""`:                            string(textResult("", false)),
		`12.50`:                         string(textResult("12.50", false)),
		`{"content": "a page"}`:         string(textResult(`{"content":"a page"}`, false)),
		`[{"type": "boot"}, 2]`:         string(textResult(`[{"type":"boot"},2]`, false)),
		`[{"type":"image", "data":""}]`: `{"content":[{"type":"image","data":""}],"isError":false}`,
		`{"content":[{"type":"text","text":"no"}],"isError":true}`: string(textResult("no", true)),
	} {
		run := readMessages(t, `{"role":"assistant","tool_calls":[{"name":"a"}]}, {"role":"tool","content":`+content+`}`)
		if got := string(run.Calls[0].Result); got != want {
			t.Errorf("%s became %s, want %s", content, got, want)
		}
	}
}
