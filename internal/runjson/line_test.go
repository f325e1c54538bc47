package runjson

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestAppendCallWritesWhatEncodingJSONDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "plain", `a"b\c`, "<é>&\u2028", "\x00\x1b\x7f\n", "\xff"}
	payloads := []string{
		"", "null", "1e3", `"a b"`, `{}`, `{"a":[1,{"b":"} \" <é> \\"}]}`, "{ \"a\":\n1 }", `{"a":1} `, `{},"x":{}`,
		"{\"a\":\"\n\"}", `{"a":"`, strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001),
	}
	text := func() string { return texts[random.IntN(len(texts))] }
	payload := func() telemetry.Payload {
		return telemetry.Payload{JSON: payloads[random.IntN(len(payloads))], Cut: random.IntN(5) == 0}
	}
	for range 500 {
		c := &telemetry.Call{
			Method: text(), Tool: text(), RequestID: text(), ServerVersion: text(), ErrorType: text(), Error: text(),
			Outcome: telemetry.Outcome(text()), Arguments: payload(), Result: payload(),
			FromServer: random.IntN(2) == 0, Expected: random.IntN(2) == 0,
			KnownTool: telemetry.Fact(random.IntN(3)), ValidArguments: telemetry.Fact(random.IntN(3)),
		}
		c.Labels = telemetry.Labels{Agent: text(), Release: text(), Run: text(), Task: text()}
		c.Server, c.Source, c.TraceID[3], c.SpanID[7] = text(), telemetry.Source(text()), 0xab, 1
		c.Start, c.Timed = time.Unix(0, random.Int64()), random.IntN(4) > 0
		c.Duration = time.Duration(random.Int64() >> random.IntN(64))

		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(NewCall(c).QuoteUnparsable()); err != nil {
			t.Fatal(err)
		}
		if got := string(AppendCall(nil, c)); got != want.String() {
			t.Fatalf("got  %.900s\nwant %.900s", got, &want)
		}
	}
}
