package recorder

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/internal/schema"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
)

// refused reports whether the server answered, and said no.
func refused(outcome telemetry.Outcome) bool {
	return outcome == telemetry.ToolError || outcome == telemetry.ProtocolError
}

// checkArguments settles what the tool list says of a call's request. The call's outcome is set.
func checkArguments(call *telemetry.Call, entry catalog.Entry, arguments telemetry.Raw) {
	if call.KnownTool = entry.Known; entry.Tool == nil {
		return
	}
	call.ReadOnly, call.Idempotent = entry.Tool.Hints.ReadOnly, entry.Tool.Hints.Idempotent
	if arguments.Cut {
		return
	}
	value := arguments.JSON
	if len(value) == 0 || string(value) == "null" {
		value = []byte("{}")
	}
	finding := entry.Tool.Input.Check(value)
	// A server that takes what an old schema refuses may have a new one.
	if finding.Fits == telemetry.No && entry.Doubtful && !refused(call.Outcome) {
		return
	}
	call.ValidArguments, call.Mismatch = finding.Fits, finding.Mismatch
}

// checkResult settles whether a result has the structured content that the tool's outputSchema promises.
func checkResult(call *telemetry.Call, entry catalog.Entry, structured telemetry.Raw) {
	if call.Outcome != telemetry.OK || entry.Tool == nil || entry.Tool.Output == nil || structured.Cut {
		return
	}
	finding := schema.Finding{Fits: telemetry.No, Mismatch: "there is no structuredContent"}
	if len(structured.JSON) > 0 {
		finding = entry.Tool.Output.Check(structured.JSON)
	}
	switch {
	case finding.Fits != telemetry.No:
		call.ValidResult = finding.Fits
	case !entry.Doubtful:
		call.ValidResult, call.Mismatch = telemetry.No, cmp.Or(call.Mismatch, "result: "+finding.Mismatch)
	}
}

// isExpected must see the call before its error is redacted.
func (o *Options) isExpected(call *telemetry.Call) bool {
	if o.ExpectedErrors == nil || !refused(call.Outcome) || !call.IsToolCall() {
		return false
	}
	return slices.ContainsFunc(o.ExpectedErrors(call.Agent), func(e telemetry.ExpectedError) bool { return e.Matches(call) })
}
