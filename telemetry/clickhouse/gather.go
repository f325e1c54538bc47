package clickhouse

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// gathered is a run as the server gathers it for a tally: its head, and four numbers for each call. To count those
// here takes a fraction of the time that SQL does.
type gathered struct {
	runKey
	Task      string `ch:"RunTask"`
	Fallbacks uint8  `ch:"RunFallbacks"`
	Duration  int64  `ch:"RunDuration"`
	Timed     bool   `ch:"DurationGiven"`
	Imported  bool

	StatedStart  *int64 // nil if its first call tells
	StatedSource string // for a run with no call

	Length int64  // how many calls it has; negative if it must be read again, which spares the driver a column
	Packed string // some of them: a long run comes in several rows, so that a block of rows stays small
}

// runKey names a run, and says when it started.
type runKey struct {
	Run     string `ch:"RunId"`
	Agent   string `ch:"RunAgent"`
	Release string `ch:"RunRelease"`
	Start   int64
}

const (
	plainShape  = "toUInt64(Shape)"
	longestRun  = 1_000_000 // the most calls of one run that the server gathers
	callsARow   = 128
	rowsABlock  = 2048
	packedBytes = 32
)

// briefCall is all that a tally needs of a call, given another of its shape.
type briefCall struct {
	start    int64  // with order, the column Place: 0 if the call has no time, and 1 if it is before 1970
	order    uint64 // among calls that started together
	duration int64
	shape    uint64
}

// shapeUnder tells errors apart by their text where the plan expects some. Go matches them, so that a pattern means
// the same in every store.
func shapeUnder(plan *telemetry.TallyPlan) string {
	if len(plan.Expected) == 0 {
		return plainShape
	}
	return "bitXor(toUInt64(Shape), if(Outcome IN ('tool_error', 'protocol_error'), sipHash64(Error), 0))"
}

// gatheredCalls is an array of a run's calls, each a briefCall in one number.
func gatheredCalls(shape string) string {
	return fmt.Sprintf(`groupArrayIf(%d)(reinterpretAsUInt256(concat(reinterpretAsFixedString(Place),
		reinterpretAsFixedString(Duration), reinterpretAsFixedString(%s))), ToolCall)`, longestRun, shape)
}

// gather returns the statement that gathers the runs of a filter. FINAL is slow, so unless the filter needs it, a span
// that was sent twice may come twice.
func (h *heads) gather(ctx context.Context, filter *telemetry.Filter, plan *telemetry.TallyPlan) string {
	h.lookForTasks(ctx)
	passes := h.runsOf(filter)
	h.aggregate("Calls", gatheredCalls(shapeUnder(plan)))
	h.blockRows = rowsABlock
	columns := "RunId, RunFallbacks" // no more than are needed: the driver takes as long over each as over a call
	if !h.taskless {
		columns += ", RunTask"
	}
	if filter.Agent == "" || filter.Release == "" {
		columns += ", RunAgent, RunRelease"
	}
	if !h.plain {
		columns += `, StatedStart, StatedSource, RunDuration, DurationGiven, toBool(CountedImport != 0) AS Imported`
	}
	return fmt.Sprintf(`SELECT * EXCEPT Calls, reinterpretAsString(Some) AS Packed FROM (
			SELECT %s, if(Chained OR length(Calls) = %d, -1, 1) * toInt64(length(Calls)) AS Length, Calls
			FROM %s WHERE %s
		) LEFT ARRAY JOIN arraySplit((call, n) -> n %% %d = 1, Calls, arrayEnumerate(Calls)) AS Some`,
		columns, longestRun, h.subquery(ctx), passes, callsARow)
}

// unpack appends the calls of a row.
func (g *gathered) unpack(calls []briefCall) []briefCall {
	for rest := g.Packed; rest != ""; {
		var b [packedBytes]byte // the server leaves out zeros at the end
		rest = rest[copy(b[:], rest):]
		calls = append(calls, briefCall{
			order: binary.LittleEndian.Uint64(b[0:]), start: int64(binary.LittleEndian.Uint64(b[8:])),
			duration: int64(binary.LittleEndian.Uint64(b[16:])), shape: binary.LittleEndian.Uint64(b[24:]),
		})
	}
	return calls
}

// ordered sorts a run's calls, and drops the second record of a span that was sent twice. It fails where their numbers
// cannot tell the rest: which of two unlike records is the better, whether two imported calls in one place are one, or
// when before 1970 a call started.
func ordered(calls []briefCall, imported bool) ([]briefCall, bool) {
	if ascending(calls) {
		return calls, true
	}
	slices.SortFunc(calls, func(a, b briefCall) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.order, b.order))
	})
	if !imported {
		calls = slices.Compact(calls)
	}
	return calls, ascending(calls)
}

func ascending(calls []briefCall) bool {
	last := briefCall{start: -1}
	for _, call := range calls {
		if call.start == 1 || call.start < last.start || call.start == last.start && call.order <= last.order {
			return false
		}
		last = call
	}
	return true
}
