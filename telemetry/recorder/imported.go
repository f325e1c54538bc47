package recorder

import (
	"cmp"
	"encoding/json"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// importCall makes the record of a run's call at a position, but for what follows from the run's note.
func (r *Runs) importCall(span telemetry.Span, run *transcript.Run, position int, content *capturer) *telemetry.Call {
	given := run.Calls[position]
	call := &telemetry.Call{Method: telemetry.MethodToolCall}
	if given.Span != nil {
		call = tracedCall(*given.Span, given.Tool)
	} else if run.Object.Time != nil {
		call.Start = *run.Object.Time
	}
	call.Labels, call.Source, call.Server = span.Labels, span.Source, cmp.Or(label(given.Server), r.options.Server)
	call.Tool, call.Position, call.Round = label(given.Tool), position, given.Round
	switch {
	case call.Outcome != "":
	case given.Result == nil:
		call.Outcome, call.Error = telemetry.Unknown, "the conversation holds no result of this call"
	case given.Failed:
		call.Outcome, call.Error = telemetry.ToolError, given.Error
	default:
		call.Outcome = telemetry.OK
	}
	if call.Outcome.Failed() {
		call.ErrorType = cmp.Or(call.ErrorType, string(call.Outcome))
	}

	arguments, result := importedJSON(given.Arguments, call.Arguments.Cut), importedJSON(given.Result, call.Result.Cut)
	// What a proxy settled before redaction is better than a check of what is left.
	if r.tools != nil && call.KnownTool == telemetry.NotKnown {
		checkImported(call, r.tools.Entry(given.Tool), given, arguments)
	}
	call.Expected = call.Expected || r.options.isExpected(call)
	if fingerprint := content.fill(call, arguments, result); given.Span != nil {
		call.Leg.Fingerprint = fingerprint
	}
	return call
}

// tracedCall makes what a span says fit to be recorded.
func tracedCall(call telemetry.Call, tool string) *telemetry.Call {
	for _, text := range []*string{
		&call.Method, &call.RequestID, &call.ServerVersion, &call.Protocol, &call.Transport, &call.Address, &call.ErrorType,
	} {
		*text = label(*text)
	}
	call.Leg.Kind = telemetry.LegKind(label(string(call.Leg.Kind)))
	if call.Session != "" {
		call.Session = shortDigest("session", call.Session)
	}
	for _, handle := range []*string{&call.Leg.Awaits, &call.Leg.Follows} {
		if *handle != "" {
			*handle = shortDigest(*handle, tool)
		}
	}
	return &call
}

func checkImported(call *telemetry.Call, entry catalog.Entry, given transcript.Call, arguments telemetry.Raw) {
	checkArguments(call, entry, arguments)
	if entry.Tool == nil {
		return
	}
	if len(given.Arguments) > 0 && !arguments.Cut && !json.Valid(given.Arguments) {
		call.ValidArguments, call.Mismatch = telemetry.No, "the arguments are not valid JSON"
	}
	// Most conversations keep only a result's text, so structured content that is missing proves nothing.
	if entry.Tool.Output != nil {
		if structured := structuredContent(given.Result); len(structured) > 0 {
			checkResult(call, entry, telemetry.Raw{JSON: structured})
		}
	}
}

// importedJSON keeps what is whole and yet not JSON as a string.
func importedJSON(text []byte, cut bool) telemetry.Raw {
	if cut || len(text) == 0 || json.Valid(text) {
		return telemetry.Raw{JSON: text, Cut: cut}
	}
	return telemetry.Raw{JSON: encode(string(text))}
}

func structuredContent(result []byte) []byte {
	var fields struct {
		Structured json.RawMessage `json:"structuredContent"`
	}
	_ = json.Unmarshal(result, &fields) // a call with no result has none
	return fields.Structured
}
