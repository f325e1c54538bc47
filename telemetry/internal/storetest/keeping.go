package storetest

import (
	"encoding/json"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func (f *fixture) keep(id, release string, second int, runs ...string) telemetry.KeptCertificate {
	f.Helper()
	certificate := telemetry.KeptCertificate{
		ID: id, Agent: "shop", Release: release, Time: at(second), Verdict: "pass", Runs: runs,
		JSON: json.RawMessage(`{"value": 0.10}`),
	}
	f.must(f.store.KeepCertificate(f.Context(), certificate))
	return certificate
}

func (f *fixture) certificates(agent, release string, limit int) []telemetry.KeptCertificate {
	f.Helper()
	kept, err := f.store.Certificates(f.Context(), agent, release, limit)
	f.must(err)
	return kept
}

func certificatesAreKept(f *fixture) {
	second, first, third := f.keep("b", "v2", 2), f.keep("c", "v1", 1, "z", "a"), f.keep("a", "v1", 3)
	f.keep("c", "v1", 1, "z", "a")
	type certificates = []telemetry.KeptCertificate
	f.equal("all", f.certificates("", "", 0), certificates{third, second, first})
	f.equal("of a release", f.certificates("shop", "v1", 0), certificates{third, first})
	f.equal("the newest two", f.certificates("shop", "", 2), certificates{third, second})
	f.equal("of another agent", f.certificates("bank", "", 0), certificates{})
}

func oldRunsExpire(f *fixture) {
	f.add(
		f.call("old", 1, "old"), f.call("cited", 2, "cited"),
		f.call("long", 3, "start"), f.call("long", 60, "end"), f.call("long", 2, "hello", method("prompts/get")),
		f.call("slow", 4, "slow", took(time.Minute)), f.call("new", 61, "new"),
		f.call("reused", 5, "v1"), f.call("reused", 62, "v2", release("v2")),
		f.call("idle", 6, "old-ping", method("ping")), f.call("idle", 63, "new-ping", method("ping")),
	)
	f.addBatch(f.imported("imported", 7, "imported"))
	f.addNotes(
		f.object(v1("old"), 70, telemetry.RunObject{}), f.note("label", v1("old"), 71, "old"),
		f.object(telemetry.Labels{Run: "reused"}, 8, telemetry.RunObject{}),
		f.note("label", v1("cited"), 9, "cited"), f.note("label", v1("long"), 10, "long"),
		f.note("label", v1(""), 11, "stray"), f.note("label", v1(""), 72, "recent"),
	)
	certificate := f.keep("c", "v1", 12, "cited")
	for range 2 {
		f.must(f.store.Expire(f.Context(), at(50)))
		f.equal("runs", ids(f.runs(telemetry.RunQuery{})), "cited long slow new reused")
		f.equal("requests", tools(f.calls(telemetry.CallQuery{All: true})), "cited hello start slow end new v2 new-ping")
		f.equal("notes", list(f.notes("label", telemetry.Filter{}), func(n telemetry.Note) string { return string(n.Body) }),
			`"cited" "long" "recent"`)
		f.equal("objects", list(f.notes(telemetry.NoteRun, telemetry.Filter{}), func(n telemetry.Note) string { return n.Run }),
			"reused")
		f.equal("certificates", f.certificates("", "", 0), []telemetry.KeptCertificate{certificate})
	}
}
