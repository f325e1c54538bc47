package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// Tally counts in one pass on the server, so all its figures are of one moment. The server hands back the few runs
// that it cannot count, and those go through fold.
func (s *store) Tally(ctx context.Context, filter telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
	tallier, notes := fold.NewTallier(plan, filter.Server), fold.NoteTallier{Filter: filter}
	var handedBack spool[telemetry.Labels]
	defer handedBack.clear()
	q, statement := s.tallyStatement(&filter, &plan)
	err := eachAs(ctx, q, statement, func(c *cell) error {
		switch {
		case c.IsCall:
			tallier.AddCalls(c.calls())
		case c.HandedBack:
			return handedBack.add(&telemetry.Labels{Agent: c.Agent, Release: c.Release, Run: c.LowestRun})
		default:
			tallier.AddRuns(c.runs())
		}
		return nil
	})
	if err == nil {
		err = handedBack.pages(func(*telemetry.Labels) uint64 { return 0 }, func(runs []telemetry.Labels) error {
			return s.foldRuns(ctx, runs, tallier)
		})
	}
	if err == nil {
		err = s.countNotes(ctx, &notes)
	}
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	tally := tallier.Tally()
	notes.Fill(tally, plan.Now)
	return tally, nil
}

func (s *store) foldRuns(ctx context.Context, runs []telemetry.Labels, tallier *fold.Tallier) error {
	h := s.newHeads()
	sent := h.sendTable([]string{"Id String", "Agent String", "Release String"}, len(runs), func(i int) []any {
		return []any{runs[i].Run, runs[i].Agent, runs[i].Release}
	})
	h.ids.add("Run IN (SELECT Id FROM " + sent + ")")
	columns := h.pickColumns()
	var picks []pick
	err := eachAs(ctx, h.query, fmt.Sprintf("SELECT %s FROM %s WHERE (Run, RunAgent, RunRelease) IN %s", columns, h, sent),
		func(p *pick) error {
			picks = append(picks, *p)
			return nil
		})
	if err != nil {
		return err
	}
	return s.eachRun(ctx, picks, func(i int) { tallier.BeginRun(picks[i].head()) }, tallier.Add, tallier.EndRun)
}

// cell is a row of the tally: calls that are alike, runs that are alike, or one run that is handed back.
type cell struct {
	IsCall, HandedBack bool
	Source             string
	Timed              bool
	N, Sum, Longest    int64
	LowestRun          string

	Server, Tool, Outcome, Signature, Error          string
	Expected                                         bool
	KnownTool, ValidArguments, ValidResult, ReadOnly int8
	SlowestRun                                       string
	NeverOK                                          int64

	Agent, Release, Task string
	Fallbacks            uint8
	First, Last          int64
	Squares              []int64
}

func (c *cell) calls() *fold.LikeCalls {
	return &fold.LikeCalls{
		Call: telemetry.Call{
			Span: telemetry.Span{
				Labels: telemetry.Labels{Run: c.LowestRun}, Server: c.Server, Source: telemetry.Source(c.Source),
				Duration: time.Duration(c.Longest), Timed: c.Timed,
			},
			Tool: c.Tool, Outcome: telemetry.Outcome(c.Outcome), Signature: c.Signature, Error: c.Error, Expected: c.Expected,
			KnownTool: telemetry.Fact(c.KnownTool), ValidArguments: telemetry.Fact(c.ValidArguments),
			ValidResult: telemetry.Fact(c.ValidResult), ReadOnly: telemetry.Fact(c.ReadOnly),
		},
		N: c.N, Sum: time.Duration(c.Sum), SlowestRun: c.SlowestRun, NeverOK: c.NeverOK,
	}
}

func (c *cell) runs() *fold.LikeRuns {
	runs := &fold.LikeRuns{
		Head: fold.Head{
			Labels: telemetry.Labels{Task: c.Task}, Source: telemetry.Source(c.Source), Fallbacks: telemetry.Fallbacks(c.Fallbacks),
			Start: startOf(c.First), Duration: time.Duration(c.Longest), Timed: c.Timed,
		},
		N: c.N, Last: startOf(c.Last), Sum: time.Duration(c.Sum),
	}
	for s := range slices.Chunk(c.Squares, len(squared)) {
		runs.Squares = append(runs.Squares, fold.Squares{KnownTool: s[0], ValidArguments: s[1], Finished: s[2], Timed: s[3]})
	}
	return runs
}

// squared picks the calls behind each of fold.Squares.
var squared = [...]string{
	"KnownTool != 'unknown'", "ValidArguments != 'unknown'", "Outcome != 'unknown'", "Outcome != 'unknown' AND Timed",
}

// longestRun is the most calls of one run that the server gathers in an array.
const longestRun = 2_000_000

func (s *store) tallyStatement(filter *telemetry.Filter, plan *telemetry.TallyPlan) (*query, string) {
	h := s.newHeads()
	h.final = true
	passes, counted := h.runsOf(filter), conditions{"ToolCall"}
	counted.equal(h.query, "Server", filter.Server)
	// Go matches the plan's expected errors, so that a pattern means the same in every store.
	text := "''"
	if len(plan.Expected) > 0 {
		text = "if(Outcome IN ('tool_error', 'protocol_error') AND NOT Expected, Error, '')"
	}
	h.aggregate("Calls", fmt.Sprintf(`groupArrayIf(%d)((true, Place, Server, Tool, Source, Outcome, Signature, %s, Expected,
		toInt8(KnownTool), toInt8(ValidArguments), toInt8(ValidResult), toInt8(ReadOnly), Timed, toInt64(Duration)), %s)`,
		longestRun, text, counted))
	h.aggregate("Untimed", "max(ToolCall AND NOT (Timed AND Dated))")
	h.aggregate("LastEnd", "maxIf("+at+" + toInt64(Duration), ToolCall)")
	var squares []string
	for _, group := range append([]telemetry.ToolGroup{{}}, plan.Groups...) {
		member := append(h.inGroup(group), counted...)
		for _, condition := range squared {
			n := h.aggregate(fmt.Sprint("Count", len(squares)), fmt.Sprintf("countIf(%s AND %s)", member, condition))
			squares = append(squares, fmt.Sprintf("toInt64(sumIf(%s * %[1]s, NOT IsCall))", n))
		}
	}
	return h.query, fmt.Sprintf(tallySQL, strings.Join(squares, ", "), longestRun, h, passes)
}

func (q *query) inGroup(group telemetry.ToolGroup) (c conditions) {
	named := func(patterns []telemetry.ToolPattern) string {
		var matches []string
		for _, pattern := range patterns {
			expression := q.text(pattern.Regexp())
			if matches = append(matches, "match(Tool, "+expression+")"); pattern.Qualified() {
				matches = append(matches, "match(concat(Server, '/', Tool), "+expression+")")
			}
		}
		return strings.Join(matches, " OR ")
	}
	if len(group.Only) > 0 {
		c.add(named(group.Only))
	}
	if len(group.Except) > 0 {
		c.add("NOT (" + named(group.Except) + ")")
	}
	return c
}

// tallySQL unfolds each run into its calls, newest first, and one more row for the run itself. A call has no later
// success when it is as far down among its tool's calls as among those of them that are not OK. Bucket is
// telemetry.Bucket, and the slowest run sorts first by its inverted duration.
const tallySQL = `
	SELECT * EXCEPT (Bucket, Id) FROM (
		SELECT c.1 AS IsCall, toBool(Back) AS HandedBack, if(IsCall, c.5, RunSource) AS Source,
			c.3 AS Server, c.4 AS Tool, c.6 AS Outcome, c.7 AS Signature, c.8 AS Error, c.9 AS Expected,
			c.10 AS KnownTool, c.11 AS ValidArguments, c.12 AS ValidResult, c.13 AS ReadOnly,
			toBool(if(IsCall, c.14, RunTimed)) AS Timed,
			intDiv((if(IsCall, c.15, RunTook) AS took) +
				(toInt64(intExp10(toUInt8(greatest(log10(greatest(took, 1)) - 2, 0)))) AS unit) - 1, unit) * unit AS Bucket,
			if(IsCall, '', RunTask) AS Task, if(IsCall, 0, RunFallbacks) AS Fallbacks,
			if(Back, Run, '') AS Id, if(Back, RunAgent, '') AS Agent, if(Back, RunRelease, '') AS Release,
			toInt64(count()) AS N, sum(took) AS Sum, max(took) AS Longest, min(Run) AS LowestRun,
			substring(min(concat(reverse(reinterpretAsFixedString(bitNot(took))), Run)), 9) AS SlowestRun,
			toInt64(countIf(amongAll = amongLike)) AS NeverOK, min(RunStart) AS First, max(RunStart) AS Last, [%s] AS Squares
		FROM (
			SELECT * EXCEPT Calls,
				Chained OR length(Calls) = %d OR arrayExists(source -> source != RunSource, Calls.5) AS Back,
				DurationGiven OR Called AND NOT Untimed AS RunTimed,
				multiIf(DurationGiven, RunDuration, RunTimed, LastEnd - ifNull(FirstCall, 0), 0) AS RunTook,
				if(Back, 0, length(Calls)) AS Length,
				arrayResize(arraySlice(arrayReverseSort((call, place) -> place, Calls, Calls.2), 1, Length), Length + 1) AS Rows
			FROM %s WHERE %s
		) ARRAY JOIN Rows AS c, arrayEnumerateUniq(Rows.3, Rows.4) AS amongAll,
			arrayEnumerateUniq(Rows.3, Rows.4, arrayMap(outcome -> outcome = 'ok', Rows.6)) AS amongLike
		GROUP BY ALL
	) ORDER BY if(HandedBack, First, 0)`
