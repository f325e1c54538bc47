package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// cell is a row of a tally: the calls of one shape, or runs that are alike, or one run that is handed back.
type cell struct {
	IsCall, HandedBack bool
	Key                uint64 // the lower half of the calls' shape
	N, Sum, Longest    int64
	Buckets, Counts    []int64
	LowestRun          string

	SlowestRun string
	NeverOK    int64
	SpansFrom  int64

	Agent, Release, Task, Source string
	Fallbacks                    uint8
	Timed                        bool
	First, Last                  int64
	Squares                      []int64
}

func (c *cell) times() telemetry.Histogram {
	h := telemetry.Histogram{
		Buckets: make(map[time.Duration]int64, len(c.Buckets)),
		N:       c.N, Sum: time.Duration(c.Sum), Max: time.Duration(c.Longest),
	}
	for i, bucket := range c.Buckets {
		h.Buckets[time.Duration(bucket)] = c.Counts[i]
	}
	return h
}

// squared picks the calls behind each of fold.Squares.
var squared = [...]string{
	"KnownTool != 'unknown'", "ValidArguments != 'unknown'", "Outcome != 'unknown'", "Outcome != 'unknown' AND Timed",
}

// shapeUnder tells errors apart by their text where the plan expects some. Go matches them, so that a pattern means
// the same in every store.
func shapeUnder(plan *telemetry.TallyPlan) string {
	if len(plan.Expected) == 0 {
		return "Shape"
	}
	return `if(Outcome IN ('tool_error', 'protocol_error'),
		bitXor(Shape, toUInt128(bitShiftLeft(sipHash64(Error), 1))), Shape)`
}

// longestRun is the most calls of one run that the server gathers in an array.
const longestRun = 2_000_000

// cells returns the statement that tallies the runs of a filter.
func (h *heads) cells(ctx context.Context, filter *telemetry.Filter, plan *telemetry.TallyPlan) string {
	h.final = true
	passes, counted := h.runsOf(filter), conditions{"ToolCall"}
	counted.equal(h.query, "Server", filter.Server)
	gathered := func(value string) string { return fmt.Sprintf("groupArrayIf(%d)(%s, %s)", longestRun, value, counted) }
	h.aggregate("Shapes", gathered(shapeUnder(plan)))
	h.aggregate("Durations", gathered("toInt64(Duration)"))
	h.aggregate("Places", gathered("Place"))
	h.aggregate("AnyFailed", "max(ToolCall AND Outcome != 'ok')")
	h.aggregate("Mixed", "minIf(cityHash64(Source), ToolCall) != maxIf(cityHash64(Source), ToolCall)")
	h.aggregate("Untimed", "max(ToolCall AND NOT (Timed AND Dated))")
	h.aggregate("LastEnd", "maxIf("+at+" + toInt64(Duration), ToolCall)")
	var counts, squares []string
	for _, group := range append([]telemetry.ToolGroup{{}}, plan.Groups...) {
		member := append(h.inGroup(group), counted...)
		for _, condition := range squared {
			n := h.aggregate(fmt.Sprint("Count", len(counts)), fmt.Sprintf("countIf(%s AND %s)", member, condition))
			counts, squares = append(counts, n), append(squares, fmt.Sprintf("toInt64(sum(%s * %[1]s))", n))
		}
	}
	return fmt.Sprintf(cellsSQL, strings.Join(squares, ", "), strings.Join(counts, ", "), longestRun,
		h.subquery(ctx), passes)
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

// cellsSQL unfolds each run into a row for each call; a second row, with no duration, for each call that has no later
// success; and a row for the run itself, whose shape has no tool. With a run's calls newest first, one has no later
// success when it is as far down among its tool's calls as among those of them that are not OK.
//
// The histogram, of telemetry.Bucket, comes from sorting, which is several times quicker than sumMap. So that its array
// stays small, a shape with millions of calls makes several cells.
const cellsSQL = `
	WITH toInt64(intExp10(toUInt8(greatest(log10(greatest(took, 1)) - 2, 0)))) AS unit,
		intDiv(took + unit - 1, unit) * unit AS bucket,
		arraySort(groupArrayIf(bucket, NOT again)) AS buckets,
		arrayFilter((i, this, next) -> this != next, arrayEnumerate(buckets), buckets, arrayShiftLeft(buckets, 1, -1)) AS ends
	SELECT toUInt64(shape) AS Key, toBool(any(shape) != Key) AS IsCall, toBool(any(Back) AND NOT IsCall) AS HandedBack,
		toInt64(countIf(NOT again)) AS N, sum(took) AS Sum, max(took) AS Longest,
		arrayCompact(buckets) AS Buckets, arrayPopFront(arrayDifference(arrayPushFront(ends, 0))) AS Counts,
		min(RunId) AS LowestRun, minArgMax(RunId, took) AS SlowestRun, toInt64(countIf(again)) AS NeverOK,
		min(Earliest) AS SpansFrom, any(BackAgent) AS Agent, any(BackRelease) AS Release, any(RunTask) AS Task,
		any(RunSource) AS Source, any(RunFallbacks) AS Fallbacks, toBool(any(RunTimed)) AS Timed,
		min(RunStart) AS First, max(RunStart) AS Last, [%s] AS Squares
	FROM (
		WITH if(Back, 0, length(Shapes)) AS n, if(AnyFailed, n, 0) AS toSort,
			arrayReverseSort((shape, place) -> place, arraySlice(Shapes, 1, toSort), arraySlice(Places, 1, toSort)) AS sorted,
			arrayMap(shape -> toUInt64(bitShiftRight(shape, 64)), sorted) AS tools,
			arrayMap(shape -> bitAnd(toUInt64(shape), 1), sorted) AS oks,
			arrayFilter((shape, ok, amongAll, amongLike) -> ok = 0 AND amongAll = amongLike,
				sorted, oks, arrayEnumerateUniq(tools), arrayEnumerateUniq(tools, oks)) AS neverOK,
			toUInt128(sipHash64(RunTask, RunSource, RunFallbacks, RunTimed,
				Back, if(Back, RunId, ''), BackAgent, BackRelease)) AS ofRun
		SELECT RunId, RunTask, RunSource, RunFallbacks, RunStart, SpansFrom AS Earliest, %s,
			Chained OR Mixed OR length(Shapes) = %d AS Back,
			if(Back, RunAgent, '') AS BackAgent, if(Back, RunRelease, '') AS BackRelease,
			DurationGiven OR Called AND NOT Untimed AS RunTimed,
			arrayConcat([ofRun], arraySlice(Shapes, 1, n), neverOK) AS shapes,
			arrayResize(arrayPushFront(arraySlice(Durations, 1, n),
				multiIf(DurationGiven, RunDuration, RunTimed, LastEnd - ifNull(FirstCall, 0), 0)), length(shapes)) AS durations,
			arrayResize(arrayWithConstant(n + 1, false), length(shapes), true) AS agains
		FROM %s WHERE %s
	) ARRAY JOIN shapes AS shape, durations AS took, agains AS again
	GROUP BY Key, intDiv(rowNumberInAllBlocks(), 4000000) ORDER BY if(HandedBack, First, 0)`
