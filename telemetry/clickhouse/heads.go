package clickhouse

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Nothing is stored about a run but its spans, so a query works out the heads of the runs that it needs. This file is
// fold.Outline in SQL. Times are nanoseconds.

const (
	at       = "toUnixTimestamp64Nano(Timestamp)"
	isObject = "(Record = 'note' AND Kind = 'run')"
	noTime   = math.MinInt64
)

// heads is a query for the heads of some runs.
type heads struct {
	*query
	ids        conditions // on Run alone: they spare the server the ids that cannot matter
	owners     conditions // on RunAgent and RunRelease
	aggregates []string   // more columns, over a head's requests
	final      bool       // the aggregates would count a span twice that was sent twice
}

func (s *store) newHeads() *heads { return &heads{query: s.newQuery()} }

// withSpan keeps only the ids that have such a span.
func (h *heads) withSpan(condition string) {
	h.ids.add("Run GLOBAL IN (SELECT Run FROM " + h.table("spans") + " WHERE " + condition + ")")
}

func (h *heads) aggregate(name, expression string) string {
	h.aggregates = append(h.aggregates, expression+" AS "+name)
	return name
}

// narrow spares the server the runs whose labels cannot pass a filter.
func (h *heads) narrow(f *telemetry.Filter) {
	h.ids.equal(h.query, "Run", f.Run)
	h.owners.equal(h.query, "RunAgent", f.Agent)
	h.owners.equal(h.query, "RunRelease", f.Release)
	if f.Task != "" {
		h.withSpan("Task = " + h.text(f.Task))
	}
}

// narrowToWindow spares the server the runs that cannot have started in a window.
func (h *heads) narrowToWindow(since, until time.Time, orSuite bool) {
	if since.IsZero() && until.IsZero() {
		return
	}
	condition := within("Timestamp", since, until, h.timestamp).String() +
		" OR " + isObject + " AND " + within("ObjectTime", since, until, h.number).String() +
		" OR Record = 'imported'"
	if orSuite {
		condition += " OR Source = 'suite'"
	}
	h.withSpan(condition)
}

// labelled is the condition that a head has a filter's labels and source.
func (h *heads) labelled(f *telemetry.Filter) (c conditions) {
	c.equal(h.query, "RunAgent", f.Agent)
	c.equal(h.query, "RunRelease", f.Release)
	c.equal(h.query, "Run", f.Run)
	c.equal(h.query, "RunTask", f.Task)
	c.equal(h.query, "RunSource", string(f.Source))
	return c
}

// passes is the condition that a head is a run that passes a filter.
func (h *heads) passes(f *telemetry.Filter) conditions {
	c := append(h.labelled(f), "Present")
	window := within("RunStart", f.Since, f.Until, h.number)
	if len(window) > 0 && f.Release != "" {
		window = conditions{window.String() + " OR RunSource = 'suite'"}
	}
	if f.Server != "" {
		c.add(h.aggregate("CalledServer", "max(ToolCall AND Server = "+h.text(f.Server)+")"))
	}
	return append(c, window...)
}

// runsOf narrows to the runs of a filter, and returns the condition that picks them.
func (h *heads) runsOf(f *telemetry.Filter) conditions {
	h.narrow(f)
	h.narrowToWindow(f.Since, f.Until, f.Release != "")
	return h.passes(f)
}

// String returns a subquery with a row for each head. ClickHouse works out only the columns that are asked for.
func (h *heads) String() string {
	final, more := "", ""
	if h.final {
		final = "FINAL"
	}
	for _, aggregate := range h.aggregates {
		more += ", " + aggregate
	}
	return strings.NewReplacer(
		"$spans", h.table("spans"), "$final", final, "$ids", h.ids.String(), "$owners", h.owners.String(), "$more", more,
	).Replace(headsSQL)
}

// commonSQL is fold.Common for each id that has more than recorded requests. The inner query takes each object's
// latest recording, and makes one row of all the id's other spans.
const commonSQL = `
	SELECT Run AS Id, max(Object) AS described,
		argMaxIf(agent, (last, span), agent != '') AS givenAgent,
		argMaxIf(release, (last, span), release != '') AS givenRelease,
		argMaxIf(task, (last, span), task != '') AS givenTask,
		argMinIf(source, (first, last, span), Object) AS givenSource,
		argMax(time, (last, span)) AS givenTime,
		argMax(duration, (last, span)) AS givenDuration,
		minOrNullIf(first, Object) AS firstObject,
		max(if(imports, last, importedAt)) AS lastImport,
		if(max(recorded), 0, lastImport) AS countedImport,
		max(recorded) OR countedImport != 0 AND max(calledAt) = countedImport AS anyCalled,
		described AND NOT max(requested) AND NOT (countedImport != 0 AND max(importedAt) = countedImport) AS alone,
		min(notesFrom) AS firstNote, max(notesTo) AS lastNote, sum(notesSize) AS sizeOfNotes,
		groupArrayArray(noteOwners) AS ownersOfNotes
	FROM (
		SELECT Run, ` + isObject + ` AS Object, if(Object, SpanId, '') AS span, min(` + at + `) AS first, max(` + at + `) AS last,
			argMaxIf(Agent, Timestamp, Object) AS agent, argMaxIf(Release, Timestamp, Object) AS release,
			argMaxIf(Task, Timestamp, Object) AS task, argMaxIf(Source, Timestamp, Object) AS source,
			argMax(ObjectTime, Timestamp) AS time, argMax(ObjectDuration, Timestamp) AS duration,
			argMax(ObjectImported, Timestamp) AS imports,
			max(Record = 'request') AS requested, max(Record = 'request' AND ToolCall) AS recorded,
			max(ImportedAt) AS importedAt, maxIf(ImportedAt, ToolCall) AS calledAt,
			minOrNullIf(` + at + `, Record = 'note') AS notesFrom, maxOrNullIf(` + at + `, Record = 'note') AS notesTo,
			sumIf(Size, Record = 'note') AS notesSize, groupUniqArrayIf((Agent, Release), Record = 'note') AS noteOwners
		FROM $spans
		WHERE Run GLOBAL IN (SELECT Run FROM $spans WHERE (Record = 'imported' OR Record = 'note' AND Run != '') AND $ids)
		GROUP BY Run, Object, span
	) GROUP BY Run`

// extentsSQL is fold.Extent for each owner. An object with no request stands in for one.
const extentsSQL = `
	SELECT Run,
		if(givenAgent = '' AND Record != 'note', Agent, givenAgent) AS RunAgent,
		if(givenRelease = '' AND Record != 'note', Release, givenRelease) AS RunRelease,
		any(described) AS Described, any(anyCalled) AS AnyCalled, any(countedImport) AS CountedImport,
		toBool(any(givenAgent != '')) AS AgentGiven, toBool(any(givenRelease != '')) AS ReleaseGiven,
		any(givenTask) AS GivenTask, any(givenSource) AS GivenSource, any(givenDuration) AS GivenDuration,
		any(givenTime) AS GivenTime, any(coalesce(firstObject, nullIf(lastImport, 0))) AS FirstRecorded,
		any(ifNull(firstNote, 0)) AS NotesFrom, any(ifNull(lastNote, 0)) AS NotesTo, any(sizeOfNotes) AS NotesSize,
		any(ownersOfNotes) AS NoteOwners,
		max(ToolCall) AS Called, argMin(Source, Place) AS FirstSource,
		argMinIf(Task, Place, Task != '' AND Record != 'note') AS FirstTask, groupBitOr(Fallbacks) AS AnyFallbacks,
		minOrNullIf(` + at + `, ToolCall AND Dated) AS FirstCall, minOrNullIf(` + at + `, Dated) AS FirstRequest,
		min(` + at + `) AS SpansFrom, max(` + at + `) AS SpansTo,
		toBool(max(ToolCall AND (Outcome = 'continued' OR Method != 'tools/call'))) AS Chained
		$more
	FROM $spans AS spans $final GLOBAL LEFT JOIN (` + commonSQL + `) AS common ON spans.Run = common.Id
	WHERE (Record != 'note' OR Kind = 'run') AND $ids AND $owners
		AND (Record = 'request' OR if(Record = 'imported', ImportedAt = countedImport, alone))
	GROUP BY Run, RunAgent, RunRelease`

var headsSQL = fmt.Sprintf(`(
	SELECT *, toBool(Called OR Described AND NOT AnyCalled) AS Present,
		if(GivenTask = '', FirstTask, GivenTask) AS RunTask,
		if(Present AND NOT Called, GivenSource, FirstSource) AS RunSource,
		toUInt8(bitAnd(AnyFallbacks, 255 - AgentGiven * %d - ReleaseGiven * %d)) AS RunFallbacks,
		coalesce(GivenTime, FirstCall, FirstRecorded, FirstRequest, toInt64(%d)) AS RunStart,
		toBool(GivenDuration IS NOT NULL) AS DurationGiven, ifNull(GivenDuration, 0) AS RunDuration
	FROM (%s))`, telemetry.AgentFallback, telemetry.ReleaseFallback, int64(noTime), extentsSQL)

// belongs is the condition that a request is one of a head's, which has its id.
const belongs = `(AgentGiven OR Agent = RunAgent) AND (ReleaseGiven OR Release = RunRelease)
	AND (ImportedAt = 0 OR ImportedAt = CountedImport)`

// matching is fold.Matches, and a filter's server, as a condition on a request.
func (q *query) matching(m *telemetry.CallMatch, server string) (c conditions) {
	c.equal(q, "Server", server)
	c.equal(q, "Tool", m.Tool)
	c.equal(q, "Outcome", string(m.Outcome))
	if m.Failed {
		c.add("Outcome IN ('tool_error', 'protocol_error', 'transport_error', 'cancelled') AND NOT Expected")
	}
	if m.SlowerThan != 0 {
		c.add("Timed AND Duration > " + q.number(int64(m.SlowerThan)))
	}
	if m.Trace.IsValid() {
		c.equal(q, "TraceId", m.Trace.String())
	}
	return c
}
