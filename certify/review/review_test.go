package review_test

import (
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// desk is a store of runs of one task, which is to refund order 1.
type desk struct {
	t      *testing.T
	store  telemetry.Store
	grader grade.Grader
	serial uint64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newDesk(t *testing.T, store telemetry.Store) *desk {
	t.Helper()
	if store == nil {
		store = must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store.db")))
	}
	t.Cleanup(func() { store.Close() })
	tasks := must(suite.Parse(strings.NewReader("tasks: [{id: t, expect: [{tool: refund, args: {order: 1}}]}]"), "suite"))
	return &desk{t: t, store: store, grader: grade.Grader{Suite: tasks}}
}

func (d *desk) add(batch telemetry.Batch) {
	d.t.Helper()
	d.serial++
	batch.Name = fmt.Sprint("batch", d.serial)
	if err := d.store.Add(d.t.Context(), &batch); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) refund(run string, order int) telemetry.Call {
	d.serial++
	call := telemetry.Call{
		Method: telemetry.MethodToolCall, Tool: "refund", Outcome: telemetry.OK,
		Arguments: telemetry.Payload{JSON: fmt.Sprintf(`{"order":%d}`, order)},
	}
	call.Labels, call.Source = telemetry.Labels{Agent: "shop", Release: "v1", Run: run, Task: "t"}, telemetry.Live
	call.Start, call.TraceID[0] = time.Now().Add(time.Duration(d.serial)*time.Millisecond), 1
	binary.BigEndian.PutUint64(call.SpanID[:], d.serial)
	return call
}

func (d *desk) run(id string) *telemetry.Run {
	for run, err := range d.store.Runs(d.t.Context(), telemetry.RunQuery{IDs: []string{id}}) {
		return must(run, err)
	}
	return nil
}

func (d *desk) label(id, reviewer string, passed telemetry.Fact) {
	now := time.Now().Add(-time.Duration(d.serial) * time.Second)
	note := must(review.Note(d.run(id), telemetry.Review{Reviewer: reviewer, Passed: passed, Time: now}))
	d.add(telemetry.Batch{Notes: []telemetry.Note{*note}})
}

func (d *desk) grade(run *telemetry.Run) (grade.Grade, error) { return d.grader.Grade(run), nil }

func (d *desk) holds(passed telemetry.Fact, want ...string) {
	d.t.Helper()
	labels, _, err := review.Labels(d.t.Context(), d.store, telemetry.Filter{}, d.grade)
	var got []string
	for _, l := range must(labels, err) {
		got = append(got, l.Reviewer+" "+l.Status)
	}
	if g := d.grader.Grade(d.run("r")); g.Passed != passed || !slices.Equal(got, want) {
		d.t.Errorf("passed is %v with %q, want %v with %q", g.Passed, got, passed, want)
	}
}

// The reviewers' clock runs backwards throughout.
func lifeOfALabel(d *desk) {
	d.add(telemetry.Batch{Calls: []telemetry.Call{d.refund("r", 2)}})
	d.holds(telemetry.No)
	d.label("r", "reviewer-1", telemetry.Yes)
	d.holds(telemetry.Yes, "reviewer-1 holds")
	d.label("r", "Reviewer-1", telemetry.No)
	d.holds(telemetry.No, "Reviewer-1 holds")
	d.label("r", "reviewer-2", telemetry.Yes)
	d.holds(telemetry.No, "Reviewer-1 holds", "reviewer-2 overruled")
	d.label("r", "reviewer-1", telemetry.NotKnown)
	d.holds(telemetry.Yes, "reviewer-2 holds")
	d.add(telemetry.Batch{Calls: []telemetry.Call{d.refund("r", 3)}})
	d.holds(telemetry.No, "reviewer-2 outdated")
}

func TestLifeOfALabelInSQLite(t *testing.T) { lifeOfALabel(newDesk(t, nil)) }

func TestLifeOfALabelInClickHouse(t *testing.T) {
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{})
	lifeOfALabel(newDesk(t, must(clickhouse.Open(t.Context(), clickhouse.Options{URL: server.Native}))))
}

func TestNoteRefusesABadLabel(t *testing.T) {
	run := &telemetry.Run{Calls: make([]telemetry.Call, 2)}
	fault := func(kind string, call int) []telemetry.ReviewedFault {
		return []telemetry.ReviewedFault{{Type: kind, Call: call}}
	}
	for want, r := range map[string]telemetry.Review{
		"reviewer's name": {Reviewer: " ", Passed: telemetry.Yes},
		"plain text":      {Reviewer: "a\x1b[2J", Passed: telemetry.Yes},
		"to withdraw":     {Reviewer: "reviewer-1"},
		"fault types":     {Reviewer: "reviewer-1", Passed: telemetry.No, Faults: fault("unclassified", 1)},
		"no call 3":       {Reviewer: "reviewer-1", Passed: telemetry.No, Faults: fault("wrong_tool", 3)},
		"no call -1":      {Reviewer: "reviewer-1", Passed: telemetry.No, Faults: fault("wrong_tool", -1)},
		"comment is over": {Reviewer: "reviewer-1", Passed: telemetry.No, Comment: strings.Repeat("é", 4001)},
		"is no queue":     {Reviewer: "reviewer-1", Passed: telemetry.No, Queue: "mine"},
	} {
		if _, err := review.Note(run, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoteTakesSecretsOut(t *testing.T) {
	const text = "it sent password=correct-horse-9"
	note := must(review.Note(&telemetry.Run{}, telemetry.Review{
		Reviewer: "reviewer-1", Passed: telemetry.No, Comment: text,
		Faults: []telemetry.ReviewedFault{{Type: "wrong_tool", Message: text}},
	}))
	if body := string(note.Body); strings.Contains(body, "horse") || strings.Count(body, "it sent") != 2 {
		t.Error(body)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "a;=1": "a;'=1", `a, "b"`: `a, "b"`,
	} {
		var out strings.Builder
		if err := review.WriteCSV(&out, []review.Label{{Run: text, Review: telemetry.Review{Comment: text}}}); err != nil {
			t.Fatal(err)
		}
		if row := must(csv.NewReader(strings.NewReader(out.String())).ReadAll())[1]; row[4] != want || row[8] != want {
			t.Errorf("%q became %q, want %q", text, row, want)
		}
	}
}

func TestQueues(t *testing.T) {
	d := newDesk(t, nil)
	var calls []telemetry.Call
	var ids []string
	for i := range 600 {
		ids = append(ids, fmt.Sprint("r", i))
		calls = append(calls, d.refund(ids[i], 1+max(1-i/3, 0))) // the first three fail
	}
	d.add(telemetry.Batch{Calls: calls})
	for i, right := range map[int]bool{0: true, 1: false, 10: false, 11: true} {
		body := must(json.Marshal(telemetry.Judgement{
			Fingerprint: d.run(ids[i]).Fingerprint(), Ruling: &telemetry.Opinion{SelectionRight: right},
		}))
		d.add(telemetry.Batch{Notes: []telemetry.Note{{Span: calls[i].Span, Kind: telemetry.NoteJudgement, Body: body}}})
	}
	index := must(review.ReadIndex(t.Context(), d.store))
	q := must(review.Fill(t.Context(), d.store, telemetry.Filter{}, index, d.grade))
	are := func(items []review.Item, want ...string) {
		t.Helper()
		if !slices.EqualFunc(items, want, func(item review.Item, id string) bool { return item.Run == id }) {
			t.Errorf("got %+v, want %q", items, want)
		}
	}
	are(q.Failures[0].Runs, "r2", "r1", "r0")
	are(q.Disagreements, "r10", "r0")
	slices.SortFunc(ids, func(a, b string) int { return int((review.Lot(a) - review.Lot(b)) * 1e15) })
	are(q.Random, ids[:max(len(q.Random), 150)]...)

	d.label("r0", "reviewer-1", telemetry.No)
	index = must(review.ReadIndex(t.Context(), d.store))
	are(q.Without(index).Failures[0].Runs, "r2", "r1")
	are(q.Without(index).Disagreements, "r10")
	if next, _ := q.Next(index, review.Failures, "r1"); next.Run != "r2" {
		t.Errorf("after r1 comes %q, want r2", next.Run)
	}
	if next, found := q.Next(index, review.Disagreements, "r10"); found {
		t.Errorf("after the last run comes %q", next.Run)
	}
}
