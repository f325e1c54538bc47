package recorder

import (
	"encoding/json"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// importCall makes the record of a run's call at a position, but for what follows from the run's note.
func (r *Runs) importCall(span telemetry.Span, run *transcript.Run, position int, content *capturer) *telemetry.Call {
	given := run.Calls[position]
	call := &telemetry.Call{
		Span: span, Method: telemetry.MethodToolCall, Tool: label(given.Tool), Outcome: telemetry.OK,
		Position: position, Round: given.Round,
	}
	call.Server = r.options.Server
	if run.Object.Time != nil {
		call.Start = *run.Object.Time
	}
	switch {
	case given.Result == nil:
		call.Outcome, call.Error = telemetry.Unknown, "the conversation holds no result of this call"
	case given.Failed:
		call.Outcome, call.ErrorType, call.Error = telemetry.ToolError, string(telemetry.ToolError), given.Error
	}

	var entry catalog.Entry
	if r.tools != nil {
		entry = r.tools.Entry(given.Tool)
	}
	arguments := importedArguments(given)
	checkArguments(call, entry, arguments)
	if entry.Tool != nil && len(given.Arguments) > 0 && !json.Valid(given.Arguments) {
		call.ValidArguments, call.Mismatch = telemetry.No, "the arguments are not valid JSON"
	}
	// Most conversations keep only a result's text, so structured content that is missing proves nothing.
	if entry.Tool != nil && entry.Tool.Output != nil {
		if structured := structuredContent(given.Result); len(structured) > 0 {
			checkResult(call, entry, telemetry.Raw{JSON: structured})
		}
	}
	call.Expected = r.options.isExpected(call)
	content.fill(call, arguments, telemetry.Raw{JSON: given.Result})
	return call
}

// importedArguments keeps what a model wrote that is not JSON as a string.
func importedArguments(call transcript.Call) telemetry.Raw {
	if len(call.Arguments) == 0 || json.Valid(call.Arguments) {
		return telemetry.Raw{JSON: call.Arguments}
	}
	return telemetry.Raw{JSON: encode(string(call.Arguments))}
}

func structuredContent(result []byte) []byte {
	var fields struct {
		Structured json.RawMessage `json:"structuredContent"`
	}
	_ = json.Unmarshal(result, &fields) // a call with no result has none
	return fields.Structured
}
