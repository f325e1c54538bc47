package clickhouse

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// spanRow is the columns that every record has.
type spanRow struct {
	Timestamp time.Time `ch:"Timestamp"`
	Dated     bool      `ch:"Dated"` // the record has a time of its own
	TraceID   string    `ch:"TraceId"`
	SpanID    string    `ch:"SpanId"`
	ParentID  string    `ch:"ParentSpanId"`
	Duration  uint64    `ch:"Duration"`
	Timed     bool      `ch:"Timed"`
	Agent     string    `ch:"Agent"`
	Release   string    `ch:"Release"`
	Run       string    `ch:"Run"`
	Task      string    `ch:"Task"`
	Source    string    `ch:"Source"`
	Server    string    `ch:"Server"`
}

// callRow is the columns that a request has besides.
type callRow struct {
	Fallbacks      uint8  `ch:"Fallbacks"`
	Method         string `ch:"Method"`
	Tool           string `ch:"Tool"`
	RequestID      string `ch:"RequestId"`
	FromServer     bool   `ch:"FromServer"`
	ServerVersion  string `ch:"ServerVersion"`
	Protocol       string `ch:"Protocol"`
	Session        string `ch:"Session"`
	Transport      string `ch:"Transport"`
	Address        string `ch:"Address"`
	Arguments      string `ch:"Arguments"`
	ArgumentsCut   bool   `ch:"ArgumentsCut"`
	Result         string `ch:"Result"`
	ResultCut      bool   `ch:"ResultCut"`
	KnownTool      string `ch:"KnownTool"`
	ValidArguments string `ch:"ValidArguments"`
	ValidResult    string `ch:"ValidResult"`
	Mismatch       string `ch:"Mismatch"`
	ReadOnly       string `ch:"ReadOnly"`
	Idempotent     string `ch:"Idempotent"`
	Outcome        string `ch:"Outcome"`
	ErrorType      string `ch:"ErrorType"`
	Error          string `ch:"Error"`
	Signature      string `ch:"Signature"`
	Expected       bool   `ch:"Expected"`
	LegKind        string `ch:"LegKind"`
	Awaits         string `ch:"Awaits"`
	Follows        string `ch:"Follows"`
	Fingerprint    uint16 `ch:"Fingerprint"`
	ImportedAt     int64  `ch:"ImportedAt"`
	Position       int64  `ch:"Position"`
	Round          int64  `ch:"Round"`
}

// noteRow is the columns that a note has besides.
type noteRow struct {
	Kind string `ch:"Kind"`
	Body string `ch:"Body"`
}

// columnsOf lists the columns that a struct's tags name.
func columnsOf[T any]() string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := field.Tag.Get("ch"); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

var factNames = [...]string{telemetry.NotKnown: "unknown", telemetry.Yes: "yes", telemetry.No: "no"}

func factNamed(name string) telemetry.Fact {
	if name == factNames[telemetry.Yes] || name == factNames[telemetry.No] {
		return telemetry.FactOf(name == factNames[telemetry.Yes])
	}
	return telemetry.NotKnown
}

// rowOfSpan puts a span with no time of its own at another.
func rowOfSpan(s *telemetry.Span, otherwise int64) spanRow {
	row := spanRow{
		Timestamp: timeOf(otherwise), Dated: !s.Start.IsZero(), TraceID: s.TraceID.String(), SpanID: s.SpanID.String(),
		Duration: uint64(max(s.Duration, 0)), Timed: s.Timed,
		Agent: s.Agent, Release: s.Release, Run: s.Run, Task: s.Task, Source: string(s.Source), Server: s.Server,
	}
	if row.Dated {
		row.Timestamp = timeOf(nanos(s.Start))
	}
	if s.ParentID.IsValid() {
		row.ParentID = s.ParentID.String()
	}
	return row
}

func (r *spanRow) span() (telemetry.Span, error) {
	s := telemetry.Span{
		Duration: time.Duration(r.Duration), Timed: r.Timed, Server: r.Server, Source: telemetry.Source(r.Source),
		Labels: telemetry.Labels{Agent: r.Agent, Release: r.Release, Run: r.Run, Task: r.Task},
	}
	if r.Dated {
		s.Start = r.Timestamp.UTC()
	}
	if !readID(s.TraceID[:], r.TraceID) || !readID(s.SpanID[:], r.SpanID) || !readID(s.ParentID[:], r.ParentID) {
		return s, fmt.Errorf("span %q of run %q has an id that is none of OpenTelemetry's", r.SpanID, r.Run)
	}
	return s, nil
}

func readID(id []byte, text string) bool {
	if len(text) != hex.EncodedLen(len(id)) {
		return text == ""
	}
	_, err := hex.Decode(id, []byte(text))
	return err == nil
}

func rowOfCall(c *telemetry.Call) callRow {
	row := callRow{
		Fallbacks: uint8(c.Fallbacks), Method: c.Method, Tool: c.Tool, RequestID: c.RequestID, FromServer: c.FromServer,
		ServerVersion: c.ServerVersion, Protocol: c.Protocol, Session: c.Session, Transport: c.Transport, Address: c.Address,
		Arguments: c.Arguments.JSON, ArgumentsCut: c.Arguments.Cut, Result: c.Result.JSON, ResultCut: c.Result.Cut,
		KnownTool: factNames[c.KnownTool], ValidArguments: factNames[c.ValidArguments], ValidResult: factNames[c.ValidResult],
		Mismatch: c.Mismatch, ReadOnly: factNames[c.ReadOnly], Idempotent: factNames[c.Idempotent],
		Outcome: string(c.Outcome), ErrorType: c.ErrorType, Error: c.Error, Signature: c.Signature, Expected: c.Expected,
		LegKind: string(c.Leg.Kind), Awaits: c.Leg.Awaits, Follows: c.Leg.Follows, Fingerprint: c.Leg.Fingerprint,
		Position: int64(c.Position), Round: int64(c.Round),
	}
	if !c.ImportedAt.IsZero() {
		row.ImportedAt = nanos(c.ImportedAt)
	}
	return row
}

func (r *callRow) call(span telemetry.Span) telemetry.Call {
	c := telemetry.Call{
		Span: span, Fallbacks: telemetry.Fallbacks(r.Fallbacks),
		Method: r.Method, Tool: r.Tool, RequestID: r.RequestID, FromServer: r.FromServer,
		ServerVersion: r.ServerVersion, Protocol: r.Protocol, Session: r.Session, Transport: r.Transport, Address: r.Address,
		Arguments: telemetry.Payload{JSON: r.Arguments, Cut: r.ArgumentsCut},
		Result:    telemetry.Payload{JSON: r.Result, Cut: r.ResultCut},
		KnownTool: factNamed(r.KnownTool), ValidArguments: factNamed(r.ValidArguments), ValidResult: factNamed(r.ValidResult),
		Mismatch: r.Mismatch, ReadOnly: factNamed(r.ReadOnly), Idempotent: factNamed(r.Idempotent),
		Outcome: telemetry.Outcome(r.Outcome), ErrorType: r.ErrorType, Error: r.Error, Signature: r.Signature,
		Expected: r.Expected, Position: int(r.Position), Round: int(r.Round),
		Leg: telemetry.Leg{
			Kind: telemetry.LegKind(r.LegKind), Awaits: r.Awaits, Follows: r.Follows, Fingerprint: r.Fingerprint,
		},
	}
	if r.ImportedAt != 0 {
		c.ImportedAt = timeOf(r.ImportedAt)
	}
	return c
}

func (r *noteRow) note(span telemetry.Span) telemetry.Note {
	return telemetry.Note{Span: span, Kind: telemetry.NoteKind(r.Kind), Body: json.RawMessage(r.Body)}
}
