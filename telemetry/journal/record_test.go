package journal

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mcpcert/mcpcert/telemetry"
)

// leaves calls visit for each field of a struct, at any depth.
func leaves(v reflect.Value, path string, visit func(string, reflect.Value)) {
	if v.Kind() != reflect.Struct || v.Type() == reflect.TypeFor[time.Time]() {
		visit(path, v)
		return
	}
	for i := range v.NumField() {
		leaves(v.Field(i), path+"."+v.Type().Field(i).Name, visit)
	}
}

func setExtreme(t *testing.T, path string, v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString("é\x00" + path)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(math.MinInt64 >> (64 - v.Type().Bits()))
	case v.CanUint():
		v.SetUint(math.MaxUint64 >> (64 - v.Type().Bits()))
	case v.Kind() == reflect.Array:
		v.Index(v.Len() - 1).SetUint(0xff)
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":1}`))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.FixedZone("", 3600))))
	default:
		t.Fatalf("%s: teach this test to set a %s", path, v.Type())
	}
}

func stamped(frame []byte) []byte {
	stamp(frame, 0)
	return frame
}

// Each field is set alone, so one that is left out, or shares a number with another, is found.
func TestEveryFieldSurvives(t *testing.T) {
	var (
		call telemetry.Call
		note telemetry.Note
	)
	check := func(path string, field reflect.Value) {
		setExtreme(t, path, field)
		defer field.SetZero()
		got := decode(append(stamped(appendCall(nil, &call)), stamped(appendNote(nil, &note))...))
		want := telemetry.Batch{Calls: []telemetry.Call{call}, Notes: []telemetry.Note{note}}
		if diff := cmp.Diff(want, got.Batch); diff != "" {
			t.Errorf("%s does not survive; give it a number in record.go:\n%s", path, diff)
		}
	}
	leaves(reflect.ValueOf(&call).Elem(), "Call", check)
	leaves(reflect.ValueOf(&note).Elem(), "Note", check)
}

func TestWhatALaterReleaseAddsIsSkipped(t *testing.T) {
	frame := appendCall(nil, newCall(1))
	frame = protowire.AppendString(protowire.AppendTag(frame, 63, protowire.BytesType), "new")
	frame = protowire.AppendVarint(protowire.AppendTag(frame, 5000, protowire.VarintType), 7)
	frame = protowire.AppendFixed64(protowire.AppendTag(frame, 62, protowire.Fixed64Type), 7)
	got := decode(append(stamped(beginFrame(nil, 99).out), stamped(frame)...))
	if diff := cmp.Diff(telemetry.Batch{Calls: []telemetry.Call{*newCall(1)}}, got.Batch); diff != "" || got.damage != nil {
		t.Errorf("damage %v\n%s", got.damage, diff)
	}
}

// frozen is what testdata/v1 holds: the folder of a writer that was killed. Never write it again.
func frozen() (done, hung telemetry.Call, note telemetry.Note) {
	span := telemetry.Span{
		TraceID: [16]byte{1, 15: 2}, SpanID: [8]byte{3, 7: 4}, ParentID: [8]byte{5, 7: 6},
		Start: time.Date(2026, 1, 31, 9, 0, 0, 7, time.UTC), Duration: 8 * time.Millisecond, Timed: true,
		Labels: telemetry.Labels{Agent: "support", Release: "v7", Run: "r1", Task: "return-boots"},
		Server: "orders", Source: telemetry.Suite,
	}
	done = telemetry.Call{
		Span: span, Fallbacks: telemetry.RunInferred, Method: "tools/call", Tool: "get_order", RequestID: "1",
		ServerVersion: "2.1", Protocol: "2025-11-25", Session: "digest", Transport: "tcp", Address: "orders:443",
		Arguments: telemetry.Payload{JSON: `{"id":`, Cut: true}, Result: telemetry.Payload{JSON: `"größe"`},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.No, ValidResult: 3, Mismatch: "id: not a string",
		ReadOnly: 4, Idempotent: 5, Outcome: telemetry.ToolError, ErrorType: "tool_error", Error: "no order 17",
		Signature: "no order N", Expected: true,
		Leg:        telemetry.Leg{Kind: telemetry.LegTask, Awaits: "next", Follows: "last", Fingerprint: 65535},
		ImportedAt: time.Date(1969, 7, 20, 20, 17, 0, 9, time.UTC), Position: 10, Round: 11,
	}
	hung = telemetry.Call{
		Span: span, Method: "roots/list", RequestID: "2", FromServer: true,
		Result: telemetry.Payload{Cut: true}, Outcome: telemetry.TransportError,
	}
	hung.SpanID[0] = 12
	note = telemetry.Note{Span: span, Kind: telemetry.NoteStartup, Body: json.RawMessage(`{"answered":true}`)}
	note.SpanID[0] = 13
	return done, hung, note
}

func TestVersion1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	got := ship(t, dir)
	done, hung, note := frozen()
	if diff := cmp.Diff([]telemetry.Call{done, hung}, got.calls) + cmp.Diff([]telemetry.Note{note}, got.notes); diff != "" {
		t.Error(diff)
	}
	if want := (totals{Closed: 1}); got.totals() != want || got.damage != nil {
		t.Errorf("reports %+v, want %+v; damage %v", got.totals(), want, fmt.Sprint(got.damage))
	}
	wantEmpty(t, dir)
}
