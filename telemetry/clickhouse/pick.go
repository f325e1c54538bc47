package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// pick is a run that a query chose, with what it takes to find its spans.
type pick struct {
	Run       string `ch:"RunId"`
	Agent     string `ch:"RunAgent"`
	Release   string `ch:"RunRelease"`
	Task      string `ch:"RunTask"`
	Source    string `ch:"RunSource"`
	Fallbacks uint8  `ch:"RunFallbacks"`
	Start     int64  `ch:"RunStart"`
	Duration  int64  `ch:"RunDuration"`
	Timed     bool   `ch:"DurationGiven"`
	Chained   bool   `ch:"Chained"` // it has legs to join

	AgentGiven    bool   `ch:"AgentGiven"`
	ReleaseGiven  bool   `ch:"ReleaseGiven"`
	CountedImport int64  `ch:"CountedImport"`
	SpansFrom     int64  `ch:"SpansFrom"`
	SpansTo       int64  `ch:"SpansTo"`
	NotesFrom     int64  `ch:"NotesFrom"`
	NotesTo       int64  `ch:"NotesTo"`
	Bytes         uint64 `ch:"Bytes"`
}

var callsSize = fmt.Sprintf("sumIf(Size + %d, ToolCall)", rowBytes)

// pickColumns selects a pick.
func (h *heads) pickColumns() string {
	h.aggregate("CallsSize", callsSize)
	return strings.Replace(columnsOf[pick](), "Bytes", "CallsSize + NotesSize AS Bytes", 1)
}

func (p *pick) head() *fold.Head {
	return &fold.Head{
		Labels: telemetry.Labels{Agent: p.Agent, Release: p.Release, Run: p.Run, Task: p.Task},
		Source: telemetry.Source(p.Source), Fallbacks: telemetry.Fallbacks(p.Fallbacks), Start: startOf(p.Start),
		Duration: time.Duration(p.Duration), Timed: p.Timed,
	}
}

// has is belongs, for a request that has the run's id.
func (p *pick) has(r *legRow) bool {
	return (p.AgentGiven || r.Agent == p.Agent) && (p.ReleaseGiven || r.Release == p.Release) &&
		(r.ImportedAt == 0 || r.ImportedAt == p.CountedImport)
}

func startOf(nanos int64) time.Time {
	if nanos == noTime {
		return time.Time{}
	}
	return timeOf(nanos)
}

// legRow is a request, or those of its columns that were selected.
type legRow struct {
	spanRow
	callRow
	Pick uint32 `ch:"Pick"`
}

func (r *legRow) leg() (telemetry.Call, error) {
	span, err := r.span()
	return r.call(span), err
}

var (
	wholeLeg = columnsOf[spanRow]() + ", " + columnsOf[callRow]()
	// legFacts is what it takes to join, match and count legs.
	legFacts = `Timestamp, Dated, TraceId, Duration, Timed, Agent, Release, Run, Source, Server, Method, Tool, KnownTool,
		ValidArguments, ValidResult, ReadOnly, Outcome, Error, Signature, Expected, LegKind, Awaits, Follows, Fingerprint,
		ImportedAt`
)

// eachLeg visits the legs of the picks' tool calls, run by run and in order.
func (s *store) eachLeg(
	ctx context.Context, picks []pick, columns string, most int, visit func(int, *telemetry.Call) error,
) error {
	if len(picks) == 0 {
		return nil
	}
	q := s.newQuery()
	sent := q.sendTable([]string{
		"Pick UInt32", "Id String", "RunAgent String", "RunRelease String", "AgentGiven Bool", "ReleaseGiven Bool",
		"CountedImport Int64",
	}, len(picks), func(i int) []any {
		p := &picks[i]
		return []any{uint32(i), p.Run, p.Agent, p.Release, p.AgentGiven, p.ReleaseGiven, p.CountedImport}
	})
	statement := fmt.Sprintf(`SELECT Pick, %s FROM (
			SELECT %[1]s, Place FROM %s FINAL PREWHERE Run IN (SELECT Id FROM %s) WHERE ToolCall AND %s
		) AS legs JOIN %[3]s AS picks ON legs.Run = picks.Id WHERE `+belongs+` ORDER BY Pick, Place`,
		columns, s.table("spans"), sent, q.amongRequestsOf(picks))
	if most > 0 { // one more shows that the run has more
		statement += fmt.Sprintf(" LIMIT %d BY Pick", most+1)
	}
	q.blockRows = pageRows
	return eachAs(ctx, q, statement, func(row *legRow) error {
		leg, err := row.leg()
		if err != nil {
			return err
		}
		return visit(int(row.Pick), &leg)
	})
}

// amongRequestsOf is a condition on the sorting key that the picks' requests meet.
func (q *query) amongRequestsOf(picks []pick) string {
	from, to := picks[0].SpansFrom, picks[0].SpansTo
	for i := range picks {
		from, to = min(from, picks[i].SpansFrom), max(to, picks[i].SpansTo)
	}
	return fmt.Sprintf("Record != 'note' AND Kind = '' AND Timestamp BETWEEN %s AND %s",
		q.timestamp(from), q.timestamp(to))
}

// eachRun gives the legs of each pick to add, between begin and end. It holds none of them.
func (s *store) eachRun(ctx context.Context, picks []pick, begin func(int), add func(*telemetry.Call), end func()) error {
	current := -1
	advance := func(to int) {
		for current < to {
			if current >= 0 {
				end()
			}
			if current++; current < len(picks) {
				begin(current)
			}
		}
	}
	err := s.eachLeg(ctx, picks, legFacts, 0, func(i int, leg *telemetry.Call) error {
		advance(i)
		add(leg)
		return nil
	})
	advance(len(picks))
	return err
}

// recently guesses a time after which there are n requests that fit, going by their own labels. A search for the
// newest few can try from there first, and be spared the rest of the store. The time is zero if there is no guess.
func (s *store) recently(ctx context.Context, f *telemetry.Filter, m *telemetry.CallMatch, n int) (time.Time, error) {
	var since time.Time
	q := s.newQuery()
	where := append(q.matching(m, f.Server), q.ownLabels(f)...)
	where = append(where, within("Timestamp", f.Since, f.Until, q.timestamp)...)
	statement := fmt.Sprintf(`SELECT Timestamp FROM %s WHERE Record = 'request' AND Kind = '' AND ToolCall AND %s
		ORDER BY Timestamp DESC LIMIT 1 OFFSET %s`, s.table("spans"), where, q.number(int64(n)))
	err := eachAs(ctx, q, statement, func(row *spanRow) error {
		since = row.Timestamp
		return nil
	})
	return since, err
}

// ownLabels is the condition that a span itself bears a filter's labels and source.
func (q *query) ownLabels(f *telemetry.Filter) (c conditions) {
	c.equal(q, "Agent", f.Agent)
	c.equal(q, "Release", f.Release)
	c.equal(q, "Run", f.Run)
	c.equal(q, "Task", f.Task)
	c.equal(q, "Source", string(f.Source))
	return c
}
