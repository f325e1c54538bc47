package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/telemetry"
)

func importAll(labels telemetry.Labels, files ...string) (runs []*Run, err error) {
	importer := Importer{Labels: labels}
	for i, text := range files {
		for run, err := range importer.Read(strings.NewReader(text), fmt.Sprint("file", i+1)) {
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	_, err = importer.Finish(func(run *Run) error { runs = append(runs, run); return nil })
	return runs, err
}

func mustImport(t *testing.T, labels telemetry.Labels, files ...string) []*Run {
	t.Helper()
	runs, err := importAll(labels, files...)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func spoken(run *Run) (lines []string) {
	for _, m := range run.Object.Messages {
		lines = append(lines, fmt.Sprint(m.Role, ":", m.Text.Text, strings.Join(m.Tools, ",")))
	}
	return lines
}

const tauResults = `[
{"task_id": 7, "trial": 0, "reward": 1.0, "info": {"user_cost": 2, "reward_info": {}}, "traj": [
  {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get", "arguments": "{}"}}]},
  {"role": "tool", "tool_call_id": "a", "name": "get", "content": "Error: no such order"},
  {"role": "assistant", "content": "Error on my side."}]},
{"task_id": 7.0, "trial": 1.0, "reward": 0.0, "info": {"reward_info": null}, "traj": [
  {"role": "assistant", "content": "Thought: look.\nAction:\n{\"name\": \"peek\", \"arguments\": {\"id\": 1}}"},
  {"role": "user", "content": "API output: Unknown action peek"},
  {"role": "assistant", "content": "Thought: 42.\nAction:\n{\"name\":\"respond\",\"arguments\":{\"content\":\"Sorry.\"}}"},
  {"role": "user", "content": "API output: says the user"}]},
{"task_id": 8, "trial": 0, "reward": 0.0, "info": {"error": "rate limit"}, "traj": []}]`

func TestTauBench(t *testing.T) {
	runs := mustImport(t, telemetry.Labels{Agent: "shop", Release: "v1"}, tauResults)
	var endings []string
	for _, run := range runs {
		id := run.Run[:len(run.Run)-len("-12345678")]
		endings = append(endings,
			fmt.Sprintln(id, run.Task, run.Object.Passed == telemetry.Yes, *run.Object.Finished, run.Object.Cost))
	}
	same(t, []string{"v1-7-0 7 true true <nil>\n", "v1-7-1 7 false false <nil>\n", "v1-8-0 8 false false <nil>\n"}, endings)
	same(t, "Error: no such order", runs[0].Calls[0].Error)
	same(t, []string{"assistant:peek", "tool:", "assistant:Sorry.", "user:API output: says the user"}, spoken(runs[1]))
	const unknown = "Unknown action peek"
	same(t, []Call{
		{Tool: "peek", Arguments: []byte(`{"id":1}`), Result: textResult(unknown, true), Failed: true, Error: unknown, Round: 1},
	}, runs[1].Calls)
}

func TestTrialsKeepTheirIDsAndShareNone(t *testing.T) {
	id := func(agent, release, text string) string {
		return mustImport(t, telemetry.Labels{Agent: agent, Release: release}, text)[0].Run
	}
	first := id("shop", "v1", tauResults)
	same(t, first, id("shop", "v1", strings.ReplaceAll(tauResults, "\n", "\r\n\t")))
	others := []string{
		id("shop", "v2", tauResults), id("bank", "v1", tauResults), id("shop", "v1", strings.Replace(tauResults, "my", "our", 1)),
	}
	if slices.Contains(others, first) {
		t.Errorf("%s is among %v", first, others)
	}
}

const (
	tau2Info = `"info": {"agent_info": {"llm": "m-1"}, "environment_info": {"domain_name": "phones"}}`
	tau2Run  = `{"id": "u", "task_id": "t", "trial": 2, "start_time": "2026-01-31T09:00:00.5", "duration": 1.5,
  "termination_reason": "user_stop", "agent_cost": 0.25, "user_cost": 9, "reward_info": {"reward": 1}, "messages": [
  {"role": "user", "content": null, "tool_calls": [{"id": "a", "name": "reboot", "arguments": {}, "requestor": "user"}]},
  {"role": "tool", "id": "a", "content": "off", "requestor": "user", "error": true},
  {"role": "user", "content": "Still dead."},
  {"role": "assistant", "tool_calls": [{"id": "a", "name": "get", "arguments": {"n": 1}}, {"id": "b", "name": "fix"}]},
  {"role": "tool", "tool_messages": [{"role": "tool", "id": "b", "content": "no", "requestor": "assistant", "error": true},
    {"role": "tool", "id": "a", "content": "Error rate: 0", "requestor": "assistant", "error": false}]}]}`
)

func TestTau2Bench(t *testing.T) {
	list := `"simulations": [` + tau2Run + "," + strings.Replace(tau2Run, "user_stop", "max_steps", 1) + "]"
	for _, text := range []string{"{" + tau2Info + "," + list + "}", "{" + list + "," + tau2Info + "}"} {
		runs := mustImport(t, telemetry.Labels{}, text)
		run := runs[0]
		same(t, telemetry.Labels{Agent: "phones", Release: "m-1", Task: "t", Run: run.Run}, run.Labels)
		same(t, []string{"user:Still dead.", "assistant:get,fix", "tool:", "tool:"}, spoken(run))
		same(t, []Call{
			{Tool: "get", Arguments: []byte(`{"n":1}`), Result: textResult("Error rate: 0", false), Round: 1},
			{Tool: "fix", Result: textResult("no", true), Failed: true, Error: "no", Round: 1},
		}, run.Calls)
		same(t, telemetry.RunObject{
			Time: new(time.Date(2026, 1, 31, 9, 0, 0, 5e8, time.UTC)), Duration: new(1500 * time.Millisecond),
			Finished: new(true), Passed: telemetry.Yes, Cost: new(0.25), Messages: run.Object.Messages,
		}, run.Object)
		same(t, false, *runs[1].Object.Finished)
		same(t, "v9", mustImport(t, telemetry.Labels{Release: "v9"}, text)[0].Release)
	}
}

func TestBadImportsNameLineAndCause(t *testing.T) {
	file := "{" + tau2Info + ",\n" + `"simulations": [` + tau2Run + "]}"
	spans := export("shop", "\n"+spanJSON(1, 2, 0, 3, 0, 5, "mcp.method.name=tools/call", "gen_ai.tool.name=get"))
	for _, c := range []struct{ text, from, to, want string }{
		{tauResults, `"tool_call_id": "a"`, `"tool_call_id": "z"`, `file1:4: message 2: a tool's result has the id "z"`},
		{tauResults, `"reward": 0.0`, `"reward": "none"`, `file1:6: "reward" must be a number`},
		{tauResults, `"task_id": 8, `, ``, `file1:11: "task_id" is missing`},
		{tauResults, `"traj": []`, `"traj": 5`, `file1:11: "traj" must be a list`},
		{file, `}]}]}]}`, `}]}]}`, "file1:2: the array that starts here is never closed"},
		{file, `}]}]}]}`, `}]}]}]`, "file1:9: not valid JSON"},
		{file, `2026-01-31T`, `31/01/2026 `, `file1:2: "start_time" must be`},
		{file, `"messages"`, `"ticks"`, "file1:2: this is a voice run"},
		{spans, `"traceId":"0`, `"traceId":"`, `file1:2: span "s": "traceId" must be 32 hex digits`},
		{spans, `"1769850000000000000"`, `1769850000000`, `"startTimeUnixNano" must be nanoseconds`},
		{spans, `"kind"`, `"status":{"code":"bad"},"kind"`, "the code of its status must be 0, 1 or 2"},
		{spans, `gen_ai.tool.name`, `tool`, "has no gen_ai.tool.name"},
		{export("shop", chat(2, 0, `[{"role":`, "")), "", "",
			"file1:1: span 0000000000000002: gen_ai.input.messages is not valid"},
	} {
		_, err := importAll(telemetry.Labels{}, strings.Replace(c.text, c.from, c.to, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAnthropicsConnector(t *testing.T) {
	run := readMessages(t, `{"role":"assistant","content":[
		{"type":"server_tool_use","id":"s","name":"web_search","input":{}},
		{"type":"web_search_tool_result","tool_use_id":"s","content":[]},
		{"type":"mcp_tool_use","id":"a","name":"get","server_name":"orders","input":{}},
		{"type":"mcp_tool_result","tool_use_id":"a","is_error":false,"content":[{"type":"text","text":"1"}]},
		{"type":"mcp_tool_use","id":"b","name":"put","server_name":"bank","input":{}},
		{"type":"mcp_tool_result","tool_use_id":"b","is_error":true,"content":"no"}]}`)
	same(t, []Call{
		{Tool: "get", Server: "orders", Arguments: []byte("{}"), Result: textResult("1", false), Round: 1},
		{Tool: "put", Server: "bank", Arguments: []byte("{}"), Result: textResult("no", true), Failed: true, Error: "no",
			Round: 2},
	}, run.Calls)
}
