package clickhouse

import (
	"fmt"

	"github.com/mcpcert/mcpcert/telemetry"
)

// This file is fold.Outline in SQL: three templates for heads, with the same columns in the same order. The more a
// template may assume of a run's spans, the quicker it is. StatedStart and StatedSource are for a tally, which has
// a run's calls: they are RunStart and RunSource, or else empty where the first call tells those.

// extent is fold.Extent, of one owner's requests. Own marks those among the rows.
const extent = `max(ToolCall) AS Called, argMinIf(Source, Place, Own) AS FirstSource,
	` + firstTask + ` AS FirstTask, groupBitOr(Fallbacks) AS AnyFallbacks,
	minOrNullIf(` + at + `, ToolCall AND Dated) AS FirstCall, minOrNullIf(` + at + `, Dated AND Own) AS FirstRequest,
	minIf(` + at + `, Own) AS SpansFrom, maxIf(` + at + `, Own) AS SpansTo,
	toBool(max(ToolCall AND (Outcome = 'continued' OR Method != 'tools/call'))) AS Chained`

const firstTask = "argMinIf(Task, Place, Task != '' AND Record != 'note')"

// plainHeads is what anyHeads comes to where there are only recorded requests.
var plainHeads = fmt.Sprintf(`(
	WITH Agent AS ownerAgent, Release AS ownerRelease, Record = 'request' AS Own
	SELECT Run AS RunId, Agent AS RunAgent, Release AS RunRelease, $aggregates,
		toBool(Called) AS Present, FirstTask AS RunTask, FirstSource AS RunSource,
		false AS AgentGiven, false AS ReleaseGiven,
		AnyFallbacks AS RunFallbacks, coalesce(FirstCall, FirstRequest, toInt64(%d)) AS RunStart,
		false AS DurationGiven, toInt64(0) AS RunDuration,
		toInt64(0) AS CountedImport, false AS Annotated, toInt64(0) AS NotesFrom, toInt64(0) AS NotesTo, 0 AS NotesSize,
		CAST(NULL AS Nullable(Int64)) AS StatedStart, '' AS StatedSource
	FROM $spans $final WHERE Record = 'request' AND $ids AND $owners GROUP BY Run, Agent, Release)`, int64(noTime))

// tangledIDs selects the ids that soleHeads would get wrong: those with an import, with an object that was recorded
// again or that Place cannot order, or with an object and either no tool call or requests of several owners.
const tangledIDs = `
	SELECT Run FROM (
		SELECT Run, 0 AS owners,
			max(Record = 'imported' OR ObjectImported) OR min(` + at + `) != max(` + at + `) OR min(` + at + `) <= 0 AS odd
		FROM $spans WHERE (Record = 'imported' OR ` + isObject + `) AND $ids
		GROUP BY Run, if(Record = 'imported', 0, toUInt64(Place))
		UNION ALL
		SELECT Run, 1, NOT max(ToolCall) FROM $spans WHERE Record = 'request' AND $ids
			AND ` + halfHash + ` GLOBAL IN (SELECT ` + halfHash + ` FROM $spans WHERE ` + isObject + `)
		GROUP BY Run, Agent, Release
	) GROUP BY Run HAVING max(odd) OR sum(owners) != 1`

// soleHeads is what anyHeads comes to for an id that is not tangled. No object unites its runs, so its requests are
// grouped as in plainHeads, and only then meet its notes.
var soleHeads = fmt.Sprintf(`(
	SELECT Id AS RunId, if(givenAgent = '', ownAgent, givenAgent) AS RunAgent,
		if(givenRelease = '', ownRelease, givenRelease) AS RunRelease, requests.* EXCEPT (Id, ownAgent, ownRelease),
		toBool(Called) AS Present, if(givenTask = '', FirstTask, givenTask) AS RunTask, FirstSource AS RunSource,
		toBool(givenAgent != '') AS AgentGiven, toBool(givenRelease != '') AS ReleaseGiven,
		toUInt8(bitAnd(AnyFallbacks, 255 - AgentGiven * %d - ReleaseGiven * %d)) AS RunFallbacks,
		coalesce(givenTime, FirstCall, firstRecorded, FirstRequest, toInt64(%d)) AS RunStart,
		toBool(givenDuration IS NOT NULL) AS DurationGiven, ifNull(givenDuration, 0) AS RunDuration,
		toInt64(0) AS CountedImport, described OR arrayExists(owner -> `+ownsNote+`, ownersOfNotes) AS Annotated,
		firstNote AS NotesFrom, lastNote AS NotesTo, sizeOfNotes AS NotesSize,
		givenTime AS StatedStart, '' AS StatedSource
	FROM (
		WITH Record = 'request' AS Own
		SELECT Run AS Id, Agent AS ownAgent, Release AS ownRelease, $aggregates
		FROM $spans $final WHERE Record = 'request' AND $claimed AND $ids GROUP BY Run, Agent, Release
	) AS requests ANY LEFT JOIN (
		WITH Kind = 'run' AS Object
		SELECT Run, max(Object) AS described,
			argMaxIf(Agent, Place, Object AND Agent != '') AS givenAgent,
			argMaxIf(Release, Place, Object AND Release != '') AS givenRelease,
			argMaxIf(Task, Place, Object AND Task != '') AS givenTask,
			argMaxIf(ObjectTime, Place, Object) AS givenTime, argMaxIf(ObjectDuration, Place, Object) AS givenDuration,
			minOrNullIf(`+at+`, Object) AS firstRecorded, groupUniqArrayIf((Agent, Release), NOT Object) AS ownersOfNotes,
			min(`+at+`) AS firstNote, max(`+at+`) AS lastNote, sum(Size) AS sizeOfNotes
		FROM $spans WHERE Record = 'note' AND Run != '' AND $ids GROUP BY Run
	) AS notes ON requests.Id = notes.Run)`, telemetry.AgentFallback, telemetry.ReleaseFallback, int64(noTime))

// ownsNote is the condition that a note whose agent and release are owner is one of a head's.
const ownsNote = `(owner.1 = '' OR RunAgent = '' OR owner.1 = RunAgent)
	AND (owner.2 = '' OR RunRelease = '' OR owner.2 = RunRelease)`

// anyHeads lets an object that has no request stand in for one.
var anyHeads = fmt.Sprintf(`(
	WITH if(givenAgent = '' AND Record != 'note', Agent, givenAgent) AS ownerAgent,
		if(givenRelease = '' AND Record != 'note', Release, givenRelease) AS ownerRelease, true AS Own
	SELECT any(Run) AS RunId, any(ownerAgent) AS RunAgent, any(ownerRelease) AS RunRelease, $aggregates,
		toBool(Called OR any(described AND NOT anyCalled)) AS Present,
		if(any(givenTask) = '', FirstTask, any(givenTask)) AS RunTask,
		if(Present AND NOT Called, any(givenSource), FirstSource) AS RunSource,
		toBool(any(givenAgent != '')) AS AgentGiven, toBool(any(givenRelease != '')) AS ReleaseGiven,
		toUInt8(bitAnd(AnyFallbacks, 255 - AgentGiven * %d - ReleaseGiven * %d)) AS RunFallbacks,
		coalesce(any(givenTime), FirstCall, any(firstRecorded), FirstRequest, toInt64(%d)) AS RunStart,
		toBool(any(givenDuration) IS NOT NULL) AS DurationGiven, ifNull(any(givenDuration), 0) AS RunDuration,
		any(countedImport) AS CountedImport,
		any(described) OR arrayExists(owner -> `+ownsNote+`, any(ownersOfNotes)) AS Annotated,
		any(firstNote) AS NotesFrom, any(lastNote) AS NotesTo, any(sizeOfNotes) AS NotesSize,
		toNullable(RunStart) AS StatedStart, RunSource AS StatedSource
	FROM $spans AS spans $final GLOBAL LEFT JOIN (%s) AS common ON spans.Run = common.Id
	WHERE (Record != 'note' OR Kind = 'run') AND $ids AND $owners
		AND (Record = 'request' OR if(Record = 'imported', ImportedAt = countedImport, alone))
	GROUP BY if(ownerAgent = Agent AND ownerRelease = Release,
		Owner, reinterpretAsUInt128(sipHash128(Run, ownerAgent, ownerRelease))))`,
	telemetry.AgentFallback, telemetry.ReleaseFallback, int64(noTime), common)

// common is fold.Common for each id that has more than recorded requests. The inner query takes each object's
// latest recording, and makes one row of all the id's other spans.
const common = `
	SELECT Run AS Id, max(Object) AS described,
		argMaxIf(agent, (last, span), agent != '') AS givenAgent,
		argMaxIf(release, (last, span), release != '') AS givenRelease,
		argMaxIf(task, (last, span), task != '') AS givenTask,
		argMinIf(source, (first, last, span), Object) AS givenSource,
		argMax(time, (last, span)) AS givenTime,
		argMax(duration, (last, span)) AS givenDuration,
		max(if(imports, last, importedAt)) AS lastImport,
		coalesce(minOrNullIf(first, Object), nullIf(lastImport, 0)) AS firstRecorded,
		if(max(recorded), 0, lastImport) AS countedImport,
		max(recorded) OR countedImport != 0 AND max(calledAt) = countedImport AS anyCalled,
		described AND NOT max(requested) AND NOT (countedImport != 0 AND max(importedAt) = countedImport) AS alone,
		ifNull(min(notesFrom), 0) AS firstNote, ifNull(max(notesTo), 0) AS lastNote, sum(notesSize) AS sizeOfNotes,
		groupArrayArray(noteOwners) AS ownersOfNotes
	FROM (
		SELECT Run, ` + isObject + ` AS Object, if(Object, SpanId, '') AS span,
			min(` + at + `) AS first, max(` + at + `) AS last,
			argMaxIf(Agent, Timestamp, Object) AS agent, argMaxIf(Release, Timestamp, Object) AS release,
			argMaxIf(Task, Timestamp, Object) AS task, argMaxIf(Source, Timestamp, Object) AS source,
			argMax(ObjectTime, Timestamp) AS time, argMax(ObjectDuration, Timestamp) AS duration,
			argMax(ObjectImported, Timestamp) AS imports,
			max(Record = 'request') AS requested, max(Record = 'request' AND ToolCall) AS recorded,
			max(ImportedAt) AS importedAt, maxIf(ImportedAt, ToolCall) AS calledAt,
			minOrNullIf(` + at + `, Record = 'note') AS notesFrom, maxOrNullIf(` + at + `, Record = 'note') AS notesTo,
			sumIf(Size, Record = 'note') AS notesSize, groupUniqArrayIf((Agent, Release), Record = 'note') AS noteOwners
		FROM $spans
		WHERE Run GLOBAL IN (SELECT Run FROM $spans WHERE ` + saysMore + ` AND $ids)
		GROUP BY Run, Object, span
	) GROUP BY Run`
