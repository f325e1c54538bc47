package transcript

import (
	"strings"
	"testing"
)

func TestAFailedCallIsNeverReadAsASuccess(t *testing.T) {
	read := func(callsKey, mark string) (*Run, error) {
		line := `{"run":"r","messages":[{"role":"assistant","invalid_tool_calls":[],"` + callsKey + `":[{"name":"a"}]},` +
			`{"role":"tool","content":"no",` + mark + `}]}`
		for run, err := range Read(strings.NewReader(line), "runs.jsonl") {
			return run, err
		}
		return nil, nil
	}
	for mark, callsKey := range map[string]string{
		`"is_error":true`: "tool_calls", `"isError":true`: "toolCalls", `"status":"error"`: "tool_calls",
	} {
		if run, err := read(callsKey, mark); err != nil || len(run.Calls) != 1 || !run.Calls[0].Failed {
			t.Errorf("%s with %s: %+v, %v", callsKey, mark, run, err)
		}
	}
	for mark, callsKey := range map[string]string{`"is_eror":true`: "tool_calls", `"is_error":true`: "tool_call"} {
		if _, err := read(callsKey, mark); err == nil || !strings.Contains(err.Error(), "did you mean") {
			t.Errorf("%s with %s: %v", callsKey, mark, err)
		}
	}
}
