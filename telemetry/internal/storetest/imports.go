package storetest

import (
	"fmt"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpcert/mcpcert/telemetry"
)

// imported makes the spans of a run that was imported at some second. Their ids are hashes, as an import's are.
func (f *fixture) imported(run string, second int, called string) ([]telemetry.Call, []telemetry.Note) {
	note := f.object(v1(run), second, telemetry.RunObject{Imported: true, Answer: &telemetry.Text{Text: called}})
	note.Source, note.SpanID = telemetry.Import, spanID(xxhash.Sum64String(run+called))
	var calls []telemetry.Call
	for position, tool := range strings.Fields(called) {
		call := f.call(run, 0, tool, source(telemetry.Import))
		call.SpanID = spanID(xxhash.Sum64String(fmt.Sprint(run, position, tool)))
		call.Start, call.Duration, call.Timed = time.Time{}, 0, false
		call.ImportedAt, call.Position = note.Start, position
		calls = append(calls, call)
	}
	return calls, []telemetry.Note{note}
}

func importTwice(f *fixture) {
	f.addBatch(f.imported("r", 10, "e d c b a"))
	f.addBatch(f.imported("r", 20, "e d c b a"))
	run := f.onlyRun()
	f.equal("run", []any{run.Start, run.Timed, run.Source, tools(run.Calls)},
		[]any{at(10), false, telemetry.Import, "e d c b a"})
	f.equal("start of a call", run.Calls[4].Start, at(10))
	f.equal("calls", f.calls(telemetry.CallQuery{}), run.Calls)
	tally := f.tallyAll()
	f.equal("tally", []int{int(tally.Calls), len(tally.Latency), len(tally.RunTimes)}, []int{5, 0, 0})

	f.addNotes(f.object(telemetry.Labels{Run: "r"}, 30, telemetry.RunObject{Time: new(at(3))}))
	early := telemetry.CallQuery{Filter: telemetry.Filter{Until: at(4)}}
	f.equal("calls move with their run", tools(f.calls(early)), "e d c b a")
}

func laterImportReplaces(f *fixture) {
	check := func(when, want string) {
		f.Helper()
		f.equal("run "+when, tools(f.onlyRun().Calls), want)
		f.equal("calls "+when, tools(f.calls(telemetry.CallQuery{})), want)
		f.equal("tally "+when, f.tallyAll().Calls, int64(len(strings.Fields(want))))
	}
	f.addBatch(f.imported("r", 20, "a c"))
	f.addBatch(f.imported("r", 10, "a b c"))
	check("after an older import arrives", "a c")
	calls, notes := f.imported("r", 30, "a b c")
	f.addBatch(calls, nil)
	f.addBatch(nil, notes)
	check("after the first is done again", "a b c")
	f.equal("answer", f.onlyRun().Object.Answer.Text, "a b c")
	f.addBatch(f.imported("r", 40, ""))
	check("after an import with no calls", "")
	f.equal("start", f.onlyRun().Start, at(10))
}

func recordedBeatsImported(f *fixture) {
	f.addBatch(f.imported("r", 10, "a b"))
	f.add(f.call("r", 1, "", method("initialize")))
	f.equal("with a handshake", tools(f.onlyRun().Calls), "a b")
	f.add(f.call("r", 2, "live"))
	f.addBatch(f.imported("r", 20, "c"))
	run := f.onlyRun()
	f.equal("with a call", []any{tools(run.Calls), run.Source, run.Start}, []any{"live", telemetry.Live, at(2)})
	f.equal("calls", tools(f.calls(telemetry.CallQuery{})), "live")
	f.equal("tally", f.tallyAll().Calls, int64(1))
}
