package runjson

import (
	"encoding/json"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Call is a call as scripts read it. Its names are fixed.
type Call struct {
	Time           time.Time         `json:"time"`
	Agent          string            `json:"agent"`
	Release        string            `json:"release"`
	Run            string            `json:"run"`
	Task           string            `json:"task"`
	Source         telemetry.Source  `json:"source"`
	Server         string            `json:"server"`
	ServerVersion  string            `json:"server_version"`
	Method         string            `json:"method"`
	FromServer     bool              `json:"from_server"`
	Tool           string            `json:"tool"`
	RequestID      string            `json:"request_id"`
	TraceID        trace.TraceID     `json:"trace_id"`
	SpanID         trace.SpanID      `json:"span_id"`
	DurationMS     *float64          `json:"duration_ms"`
	Arguments      telemetry.Payload `json:"arguments"`
	Result         telemetry.Payload `json:"result"`
	Truncated      bool              `json:"truncated"`
	KnownTool      telemetry.Fact    `json:"known_tool"`
	ValidArguments telemetry.Fact    `json:"valid_arguments"`
	Outcome        telemetry.Outcome `json:"outcome"`
	ErrorType      string            `json:"error_type"`
	Error          string            `json:"error"`
	ExpectedError  bool              `json:"expected_error"`
}

// NewCall holds all of a call.
func NewCall(c *telemetry.Call) *Call {
	return &Call{
		Time: c.Start.UTC(), Agent: c.Agent, Release: c.Release, Run: c.Run, Task: c.Task, Source: c.Source,
		Server: c.Server, ServerVersion: c.ServerVersion, Method: c.Method, FromServer: c.FromServer, Tool: c.Tool,
		RequestID: c.RequestID, TraceID: c.TraceID, SpanID: c.SpanID, DurationMS: milliseconds(c.Duration, c.Timed),
		Arguments: c.Arguments, Result: c.Result, Truncated: c.Arguments.Cut || c.Result.Cut,
		KnownTool: c.KnownTool, ValidArguments: c.ValidArguments,
		Outcome: c.Outcome, ErrorType: c.ErrorType, Error: c.Error, ExpectedError: c.Expected,
	}
}

// milliseconds is nil for a time that was not measured.
func milliseconds(d time.Duration, timed bool) *float64 {
	if !timed {
		return nil
	}
	return new(float64(d) / float64(time.Millisecond))
}

// QuoteUnparsable has JSON that is nested deeper than parsers go printed whole, as a string.
func (c *Call) QuoteUnparsable() *Call {
	for _, payload := range []*telemetry.Payload{&c.Arguments, &c.Result} {
		payload.Cut = payload.Cut || !json.Valid([]byte(payload.JSON))
	}
	return c
}
