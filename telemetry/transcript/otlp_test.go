package transcript

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

var dawn = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

// spanJSON takes its times in milliseconds from dawn, and each attribute as key=text, or as its own JSON.
func spanJSON(trace, id, parent, kind, from, to int, attributes ...string) string {
	for i, attribute := range attributes {
		if key, text, _ := strings.Cut(attribute, "="); attribute[0] != '{' {
			attributes[i] = fmt.Sprintf(`{"key":%q,"value":{"stringValue":%s}}`, key, quoted(text))
		}
	}
	at := func(ms int) int64 { return dawn.Add(time.Duration(ms) * time.Millisecond).UnixNano() }
	return fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":"s","kind":%d,`+
		`"startTimeUnixNano":"%d","endTimeUnixNano":%d,"attributes":[%s]}`,
		trace, id, parent, kind, at(from), at(to), strings.Join(attributes, ","))
}

func export(service string, spans ...string) string {
	return `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"` + service +
		`"}}]},"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + "]}]}]}\n"
}

const internal, server, client = 1, 2, 3

func mcpCall(trace, id, parent, kind, from int, tool string, more ...string) string {
	return spanJSON(trace, id, parent, kind, from, from+10,
		append(more, "mcp.method.name=tools/call", "gen_ai.tool.name="+tool)...)
}

func toolSpan(id, parent, from int, tool string, more ...string) string {
	return spanJSON(1, id, parent, internal, from, from+20,
		append(more, "gen_ai.operation.name=execute_tool", "gen_ai.tool.name="+tool)...)
}

func chat(id, from int, input, output string) string {
	return spanJSON(1, id, 1, client, from, from+50, "gen_ai.operation.name=chat", "gen_ai.request.model=m-1",
		"gen_ai.input.messages="+input, "gen_ai.output.messages="+output)
}

func callLines(runs ...*Run) (lines []string) {
	for _, run := range runs {
		for _, c := range run.Calls {
			lines = append(lines, fmt.Sprintf("%s/%s %s %s", c.Server, c.Tool, c.Span.Outcome, c.Span.Duration))
		}
	}
	return lines
}

func TestACallCountsOnceHoweverManySawIt(t *testing.T) {
	const request, session = "jsonrpc.request.id=4", "mcp.session.id=x"
	for name, c := range map[string]struct{ agent, server, want []string }{
		"framework, client and server": {
			[]string{toolSpan(2, 0, 0, "orders_get"), mcpCall(1, 3, 2, client, 1, "get"), spanJSON(1, 4, 3, client, 1, 9)},
			[]string{mcpCall(1, 5, 4, server, 2, "get", "error.type=tool_error")}, []string{"orders/get tool_error 20ms"},
		},
		"siblings": {
			[]string{mcpCall(1, 3, 2, client, 1, "get", request)}, []string{mcpCall(1, 5, 2, server, 2, "get", request)},
			[]string{"orders/get ok 10ms"},
		},
		"only the session in common": {
			[]string{mcpCall(1, 3, 0, client, 1, "get", request, session)},
			[]string{mcpCall(2, 5, 0, server, 2, "get", request, session)}, []string{"orders/get ok 10ms"},
		},
		"sent twice": {[]string{toolSpan(2, 0, 0, "get"), toolSpan(2, 0, 0, "get")}, nil, []string{"/get ok 20ms"}},
		"two calls": {
			[]string{mcpCall(1, 3, 2, client, 1, "get", request), mcpCall(1, 4, 2, client, 30, "get", request)},
			[]string{mcpCall(1, 5, 2, server, 31, "get", request), mcpCall(1, 6, 3, server, 2, "get", request)},
			[]string{"orders/get ok 10ms", "orders/get ok 10ms"},
		},
		"a tool that calls another": {
			[]string{toolSpan(2, 0, 0, "forget"), mcpCall(1, 3, 2, client, 1, "get")}, nil,
			[]string{"/forget ok 20ms", "/get ok 10ms"},
		},
		"parents in a circle": {[]string{toolSpan(2, 3, 0, "get"), toolSpan(3, 2, 0, "get")}, nil, []string{"/get ok 20ms"}},
	} {
		t.Run(name, func(t *testing.T) {
			runs := mustImport(t, telemetry.Labels{}, export("orders", c.server...), export("shop", c.agent...))
			same(t, c.want, callLines(runs...))
			same(t, telemetry.Labels{Agent: "shop", Run: fmt.Sprintf("%032x", 1)}, runs[0].Labels)
		})
	}
}

func TestOutcomesOfSpans(t *testing.T) {
	for attribute, want := range map[string]telemetry.Outcome{
		"a=b": telemetry.OK, "error.type=tool_error": telemetry.ToolError, "error.type=-32602": telemetry.ProtocolError,
		"rpc.response.status_code=7": telemetry.ProtocolError, "error.type=TimeoutError": telemetry.Cancelled,
		"error.type=503": telemetry.TransportError, `gen_ai.tool.call.result={"content":[],"isError":true}`: telemetry.ToolError,
	} {
		runs := mustImport(t, telemetry.Labels{}, export("s", mcpCall(1, 2, 0, client, 0, "get", attribute)))
		same(t, want, runs[0].Calls[0].Span.Outcome)
	}
	for _, code := range []string{"2", "2.0", `"STATUS_CODE_ERROR"`} {
		span := strings.Replace(toolSpan(2, 0, 0, "get"), "{", `{"status":{"code":`+code+`,"message":"boom"},`, 1)
		call := mustImport(t, telemetry.Labels{}, export("s", span))[0].Calls[0].Span
		same(t, "tool_error boom", fmt.Sprint(call.Outcome, " ", call.Error))
	}
}

func TestPayloadsOfSpans(t *testing.T) {
	calls := mustImport(t, telemetry.Labels{}, export("s", toolSpan(2, 0, 0, "get"), toolSpan(3, 0, 30, "get",
		`{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[
			{"key":"id","value":{"intValue":"9007199254740993"}},
			{"key":"l","value":{"arrayValue":{"values":[{"boolValue":true},{"doubleValue":1.5},{"stringValue":"7"},{}]}}}]}}}`,
		"gen_ai.tool.call.result=fine")))[0].Calls
	same(t, []bool{true, false}, []bool{calls[0].Span.Arguments.Cut, calls[1].Span.Arguments.Cut})
	same(t, `{"id":9007199254740993,"l":[true,1.5,"7",null]}`, string(calls[1].Arguments))
	same(t, textResult("fine", false), calls[1].Result)
}

func TestAConversationOverTracesAndFiles(t *testing.T) {
	const (
		asks  = `{"role":"user","parts":[{"type":"text","content":"Refund 7."}]}`
		calls = `{"role":"assistant","parts":[{"type":"reasoning","content":"hm"},
			{"type":"tool_call","id":"a","name":"get","arguments":{"id":7}},{"type":"tool_call","id":"b","name":"guess"}]}`
		results = `{"role":"tool","parts":[{"type":"tool_call_response","id":"a","response":"boots"},
			{"type":"tool_call_response","id":"b","response":"what?"}]}`
		answers = `{"role":"assistant","parts":[{"type":"text","content":"Done."}]}`
		talk    = "gen_ai.conversation.id=c1"
	)
	first, second := chat(2, 0, "["+asks+"]", "["+calls+"]"), chat(4, 100, "["+asks+","+calls+","+results+"]", "["+answers+"]")
	runs := mustImport(t, telemetry.Labels{Agent: "flag", Task: "t"},
		export("shop", second)+`{"resourceMetrics":[{}]}`+export("shop", mcpCall(2, 9, 0, client, 900, "put", talk)),
		export("shop", toolSpan(3, 1, 60, "get", "gen_ai.tool.call.id=a"), first, spanJSON(3, 1, 0, server, 0, 5),
			spanJSON(1, 1, 0, internal, 0, 200, "gen_ai.operation.name=invoke_agent", "gen_ai.agent.name=clerk", talk)))
	same(t, 1, len(runs))
	run := runs[0]
	same(t, telemetry.Labels{Agent: "clerk", Release: "m-1", Run: "c1", Task: "t"}, run.Labels)
	same(t, []string{"user:Refund 7.", "assistant:get,guess", "tool:", "tool:", "assistant:Done."}, spoken(run))
	same(t, []string{"/guess  0s", "/get ok 20ms", "/put ok 10ms"}, callLines(run))
	get := run.Calls[1]
	same(t, []any{`{"id":7}`, textResult("boots", false), 1, dawn.Add(60 * time.Millisecond), fmt.Sprintf("%032x", 1)},
		[]any{string(get.Arguments), get.Result, get.Round, get.Span.Start, get.Span.TraceID.String()})
	same(t, []any{dawn, 910 * time.Millisecond}, []any{*run.Object.Time, *run.Object.Duration})
}

func TestEarlierTurnsAreNotCalledAgain(t *testing.T) {
	const calls = `[{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"%s"}]}]`
	run := mustImport(t, telemetry.Labels{},
		export("shop", chat(2, 0, fmt.Sprintf(calls, "old"), fmt.Sprintf(calls, "new"))))[0]
	same(t, []string{"/new  0s"}, callLines(run))
}
