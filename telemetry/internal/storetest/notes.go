package storetest

import (
	"encoding/json"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

func notesAreKept(f *fixture) {
	first := f.note("label", telemetry.Labels{Agent: "shop", Release: "v1", Run: "r", Task: "t"}, 10, nil)
	first.TraceID, first.ParentID, first.Server = trace.TraceID{1}, trace.SpanID{2}, "orders"
	first.Duration, first.Timed, first.Body = time.Second, true, json.RawMessage(`{"n": 9007199254740993}`)
	old := f.note("label", v1("r"), 5, "old")
	current := old
	current.Start, current.Body, current.Release = at(20), json.RawMessage(`"new"`), ""
	otherKind := old
	otherKind.Kind = telemetry.NoteTools
	f.addNotes(current, first)
	f.addNotes(old, otherKind)

	f.equal("notes", f.notes("label", telemetry.Filter{}), []telemetry.Note{first, current})
	for _, filter := range []telemetry.Filter{
		by(v1("r")), by(telemetry.Labels{Task: "t"}), {Server: "orders"}, {Since: at(10), Until: at(20)},
	} {
		f.equal(fmt.Sprintf("notes of %+v", filter), f.notes("label", filter), []telemetry.Note{first})
	}
	f.equal("runs of notes alone", ids(f.runs(telemetry.RunQuery{})), "")
	f.add(f.call("r", 1, "a"))
	f.equal("a run's notes", f.onlyRun().Notes, []telemetry.Note{otherKind, first, current})
}

func startupsAreTallied(f *fixture) {
	startup := func(release, server string, second int, took time.Duration, answered bool) telemetry.Note {
		labels := telemetry.Labels{Agent: "shop", Release: release}
		note := f.note(telemetry.NoteStartup, labels, second, telemetry.Startup{Answered: answered})
		note.Server, note.Duration, note.Timed = server, took, true
		return note
	}
	ofSuite := startup("v1", "orders", 1, 4*time.Second, true)
	ofSuite.Source = telemetry.Suite
	ofMock := startup("v1", "orders", 14, time.Minute, true)
	ofMock.Source = telemetry.Mock
	f.addNotes(
		ofMock, startup("v1", "orders", 10, time.Second, true), startup("v1", "orders", 11, 2*time.Second, true),
		startup("v1", "files", 12, 9*time.Second, false), ofSuite,
		startup("v1", "orders", 2, time.Hour, true), startup("v2", "orders", 13, time.Hour, true),
	)
	filter := telemetry.Filter{Labels: v1(""), Since: at(10)}
	f.equal("live start-ups come first", f.tally(filter, telemetry.TallyPlan{}).Startups, telemetry.Startups{
		Source: telemetry.Live, Answered: 2, Unanswered: 1, Sum: 3 * time.Second, Max: 9 * time.Second, Slowest: "files",
	})
	filter.Server = "orders"
	f.equal("of one server", f.tally(filter, telemetry.TallyPlan{}).Startups,
		telemetry.Startups{Source: telemetry.Live, Answered: 2, Sum: 3 * time.Second, Max: 2 * time.Second, Slowest: "orders"})
	filter.Since = at(12)
	f.equal("with no live ones, the suite's and not a mock's", f.tally(filter, telemetry.TallyPlan{}).Startups,
		telemetry.Startups{Source: telemetry.Suite, Answered: 1, Sum: 4 * time.Second, Max: 4 * time.Second, Slowest: "orders"})
}

func writersAreTallied(f *fixture) {
	const now = 10_000
	v1, v2, nobody := v1(""), telemetry.Labels{Agent: "shop", Release: "v2"}, telemetry.Labels{}
	report := func(labels telemetry.Labels, second int, writer string, lost int64, closed bool) telemetry.Note {
		return f.note(telemetry.NoteWriter, labels, second, telemetry.WriterReport{Writer: writer, Lost: lost, Closed: closed})
	}
	f.addNotes(
		report(v1, 10, "closed", 1, false), report(v1, 200, "closed", 2, true), report(nobody, 20, "closed", 4, false),
		report(v1, 10, "silent", 0, false),
		report(v1, 10, "alive", 0, false), report(v2, now-60, "alive", 0, false),
		report(v2, 10, "elsewhere", 8, false), report(nobody, 20, "elsewhere", 16, false),
	)
	for _, c := range []struct {
		filter       telemetry.Filter
		lost, silent int64
	}{
		{by(v1), 1 + 2 + 4, 1},
		{by(v2), 8 + 16, 1},
		{telemetry.Filter{}, 31, 2},
		{telemetry.Filter{Labels: v1, Until: at(100)}, 1 + 4, 1},
		{telemetry.Filter{Labels: v1, Since: at(100)}, 2, 0},
		{telemetry.Filter{Labels: telemetry.Labels{Release: "v1", Task: "t"}, Server: "orders"}, 1 + 2 + 4, 1},
	} {
		tally := f.tally(c.filter, telemetry.TallyPlan{Now: at(now)})
		f.equal(fmt.Sprintf("lost and silent in %+v", c.filter),
			[]int64{tally.Lost, tally.SilentWriters}, []int64{c.lost, c.silent})
	}
}
