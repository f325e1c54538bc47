package mock_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/mock"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

const (
	get1, get2, get3 = `get {"id":1}`, `get {"id":2}`, `get {"id":3}`
	listTools        = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	initialize       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	modernMeta       = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	mockInfo         = `"io.modelcontextprotocol/serverInfo":{"name":"shop","version":"mcpcert-mock"}`
)

func TestWhatWasRecordedIsServedAsItWas(t *testing.T) {
	const odd = `{"z":9007199254740993, "content":[],"structuredContent":{"n":1.0,"e":1e400,"s":"<\u00e9>"},"isError":true}`
	const refusal = `{"code":-32001,"message":"no","data":{"n":18446744073709551617}}`
	r := newRecording(t)
	c := r.call("a", get1, "")
	c.Outcome, c.Result.JSON = telemetry.ToolError, odd
	c = r.call("a", get2, "")
	c.Outcome, c.Result.JSON = telemetry.ProtocolError, refusal
	r.call("a", get3, "").Result.JSON = "{\n \"content\": [],\r\n \"_meta\": {\"k\":1.0," +
		`"io.modelcontextprotocol/serverInfo":{"name":"shop","version":"4"}}}`
	replies := r.serve().send(listTools, callMessage("", get1), callMessage("", get2), callMessage("", get3),
		callMessage(modernMeta, get1))
	for i, want := range []string{
		`"result":{"tools":` + strings.Replace(shopTools, `"cancel"`, `"cancel","inputSchema":{"type":"object"}`, 1) + "}",
		`"result":` + odd,
		`"error":` + refusal,
		`"result":{"content":[],"_meta":{"k":1.0,` + mockInfo + `}}`,
		`"result":` + strings.NewReplacer(" ", "", "true}", `true,"resultType":"complete","_meta":{`+mockInfo+`}}`).Replace(odd),
	} {
		equal(t, replies[i], `{"jsonrpc":"2.0","id":1,`+want+"}")
	}
}

func TestArgumentsMatchByValue(t *testing.T) {
	key, err := redact.NewKey("a key that is long enough")
	check(t, err)
	r := newRecording(t)
	r.options.Grader.Keys = redact.Keys{key}
	r.call("a", `cancel {"a":1,"b":[{"c":"é"}]}`, "plain")
	r.call("a", `cancel {"n":9007199254740993}`, "large")
	r.call("a", `cancel {"token":"[REDACTED]","url":"x?key=[REDACTED]&p=1"}`, "secret")
	r.call("a", `cancel {"to":"`+redact.Keys{key}.Mask("ann@example.com")+`"}`, "mail")
	r.call("a", `cancel`, "none")
	c := r.serve()
	for arguments, want := range map[string]string{
		`{"b":[{"c":"\u00e9"}], "a":1.0}`:     "plain",
		`{"a":"1","b":[{"c":"é"}]}`:           "differs in a.",
		`{"n":9007199254740993}`:              "large",
		`{"n":9007199254740992}`:              "differs in n.",
		`{"token":17,"url":"x?key=abc&p=1"}`:  "secret",
		`{"token":"t","url":"x?key=abc&p=2"}`: "differs in url.",
		`{"to":"ann@example.com"}`:            "mail",
		`{"to":"bob@example.com"}`:            "differs in to.",
		`{}`:                                  "none",
		`null`:                                "none",
	} {
		holds(t, c.ask("", "cancel "+arguments), want)
		holds(t, c.ask(`"mcpcert/run":"a"`, "cancel "+arguments), want)
	}
}

func threeRuns(t *testing.T) *recording {
	r := newRecording(t)
	r.call("old/other", get1, "old")
	r.call("old/other", `get {"id":9}`, "nine")
	r.call("a/refund", get1, "open")
	r.call("a/refund", "cancel", "done")
	r.call("a/refund", get1, "cancelled")
	r.call("b/refund", get1, "b1")
	r.call("b/refund", get1, "b2")
	r.call("b/refund", get2, "b3")
	return r
}

func TestOwnRunComesFirstThenTheTaskThenAnyRun(t *testing.T) {
	c := threeRuns(t).serve()
	const own, task = `"mcpcert/run":"b"`, `"mcpcert/run":"new","mcpcert/task":"refund"`
	for range 2 { // a new session starts again
		equal(t, c.ask(own, get1, get1, get1, "cancel", `get {"id":9}`), "b1 b2 b2 done nine")
	}
	equal(t, c.ask(`"baggage":"x=y,mcpcert.run=b"`, get1), "b1")
	equal(t, c.ask(task, get1, get1, "cancel", get1, get1), "open open done cancelled cancelled")
	equal(t, c.ask(task, "cancel", get1), "done cancelled")
	equal(t, c.ask(task, get2, get1), "b3 b1")
	equal(t, c.ask("", get1, get1), "old old")
	equal(t, c.ask("", "cancel", get1), "done cancelled")

	replies := c.send(callMessage(own, get1), callMessage(`"mcpcert/run":"a"`, get1), callMessage(own, get1),
		initialize, callMessage(own, get1))
	equal(t, said(t, replies[1])+" "+said(t, replies[2])+" "+said(t, replies[4]), "open b2 b1")
}

func TestATrialsLabelsStandInForTheCallers(t *testing.T) {
	r := threeRuns(t)
	r.options.Caller = telemetry.Labels{Run: "trial", Task: "refund"}
	c := r.serve()
	equal(t, c.ask("", get1)+" "+c.ask(`"mcpcert/run":"b"`, get1), "open b1")
	r.options.Caller, r.options.Filter.Run = telemetry.Labels{}, "b"
	equal(t, r.serve().ask("", get1, get1), "b1 b2")
}

func TestASuccessOfAnyRunBeatsAnOlderError(t *testing.T) {
	r := newRecording(t)
	r.call("a", get1, "busy").Outcome = telemetry.ToolError
	r.call("a", get1, "found")
	r.call("b", get2, "wait").Outcome = telemetry.Continued
	r.call("b", get2, "at last")
	c := r.serve()
	equal(t, c.ask("", get1, get2), "found at last")
	equal(t, c.ask(`"mcpcert/run":"a"`, get1, get1), "busy found")
}

func TestAMocksAnswersAndInjectedFaultsAreNotServed(t *testing.T) {
	r := newRecording(t)
	r.call("m", get2, "mocked").Source = telemetry.Mock
	r.call("a/t", get1, "curveball").ErrorType = "injected_empty"
	r.call("a/t", get1, "mocked").Source = telemetry.Mock
	r.call("a/t", get1, "real")
	c := r.serve()
	for _, meta := range []string{`"mcpcert/run":"a"`, `"mcpcert/task":"t"`, ""} {
		equal(t, c.ask(meta, get1), "real")
	}
	holds(t, c.ask(`"mcpcert/run":"m"`, get2), telemetry.MirrorGapPrefix)
	r.options.Filter.Source = telemetry.Mock
	equal(t, r.serve().ask("", get2), "mocked")
}

func TestGapsAreToldFromTheAgentsFaults(t *testing.T) {
	r := newRecording(t)
	r.call("a", `get {"id":1,"owner":"ann"}`, "ann's")
	r.call("a", get2, "long").Result.Cut = true
	r.call("a", get3, "").Result = telemetry.Payload{Cut: true}
	r.call("a", `get {"id":4}`, "").Outcome = telemetry.Cancelled
	r.call("a", `get {"id":`, "").Arguments.Cut = true
	c := r.serve()
	const gap = "Gap in the mirror: the mock has no answer to this call of "
	for call, want := range map[string]string{
		`get {"id":1,"owner":"bob"}`: gap + "get: it was never recorded with these arguments; the nearest recorded call " +
			"differs in owner; the arguments of 1 recorded call were cut or not captured.",
		get2:           gap + "get: its recorded result was cut at the size limit.",
		get3:           gap + "get: its result was not captured.",
		`get {"id":4}`: gap + "get: it was recorded with no answer (cancelled).",
		"cancel":       gap + "cancel: no call to this tool was recorded.",
		"gte":          "Unknown tool: gte",
		"get [1]":      "The arguments must be an object",
	} {
		equal(t, c.ask("", call), want)
	}
	holds(t, c.ask("", `get {"id":"x"}`), "Invalid arguments for get: ")
	equal(t, c.Summary(), "8 calls: 0 answered from the recording, 3 refused as invalid, "+
		"5 gaps in the mirror: get (4), cancel (1)")
	equal(t, strings.Count(r.log.String(), "gap in the mirror"), 5)
}

func TestServersAreServedTogetherUnlessTheirNamesClash(t *testing.T) {
	r := newRecording(t)
	r.list("shop", `[{"name":"invented"}]`).Source = telemetry.Mock
	r.call("a", get1, "shop's")
	r.call("a", "send", "sent").Server = "mail"
	made := r.call("a", "made_up", "no such tool")
	made.Server, made.KnownTool = "mail", telemetry.No
	c := r.serve()
	equal(t, c.Tools(), 3)
	holds(t, c.send(listTools)[0], `{"name":"send","inputSchema":{"type":"object"}}`)
	equal(t, c.ask("", get1, "send", "made_up"), "shop's sent Unknown tool: made_up")
	equal(t, c.ask(`"mcpcert/run":"a"`, "made_up"), "no such tool")

	r.call("a", get1, "mail's").Server = "mail"
	_, err := mock.New(t.Context(), r.store(), r.options)
	equal(t, fmt.Sprint(err), `the servers "mail" and "shop" both have a tool "get": pick one with --server`)
	r.options.Filter.Server = "mail"
	equal(t, r.serve().ask(`"mcpcert/run":"a"`, get1), "mail's")
	r.options.Filter.Server = "nobody"
	_, err = mock.New(t.Context(), r.store(), r.options)
	equal(t, errors.Is(err, mock.ErrNothingRecorded), true)
}

func TestBadMessagesGetErrorsAndTheSessionGoesOn(t *testing.T) {
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	replies := newRecording(t).serve().send("banner", "", notice, "[]", strings.Repeat("x", 17<<20),
		`{"id":1,"method":"prompts/list"}`, callMessage(`"io.modelcontextprotocol/protocolVersion":"2099"`, get1),
		`[`+notice+`,{"id":9007199254740993,"method":"ping"}]`)
	equal(t, len(replies), 6)
	for i, want := range []string{
		"-32700", "-32600", "limit of 16 MB", "-32601", `"requested":"2099"`,
		`[{"jsonrpc":"2.0","id":9007199254740993,"result":{}}]`,
	} {
		holds(t, replies[i], want)
	}
}

// BenchmarkATrial is all that a trial asks of a store of 100,000 calls.
func BenchmarkATrial(b *testing.B) {
	r := newRecording(b)
	for i := range 100_000 {
		r.call(fmt.Sprintf("%d/%d", i/5, i/5%500), fmt.Sprintf(`get {"id":%d}`, i), strings.Repeat("x", 1000))
	}
	store := r.store()
	for name, calls := range map[string][]string{"start": nil, "task": {`get {"id":35}`}, "gap": {`get {"id":-1}`}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				server, err := mock.New(b.Context(), store, r.options)
				check(b, err)
				if calls != nil {
					client{b, server}.ask(`"mcpcert/run":"new","mcpcert/task":"7"`, calls...)
				}
			}
		})
	}
}
