package clickhouse

import "strings"

// toolCalls is the view that dashboards read: the whole tool calls that began from since to before until. It is
// fold.Joiner in SQL, and part of the first format.
func (l layout) toolCalls() string {
	const since, until = "{since:DateTime64(9)}", "{until:DateTime64(9)}"
	return strings.NewReplacer(
		"$spans", l.table("spans"), "$since", since,
		"$window", "Timestamp >= "+since+" AND Timestamp < "+until,
		"$around", "Timestamp >= "+since+" - INTERVAL 1 HOUR AND Timestamp < "+until+" + INTERVAL 1 HOUR",
	).Replace(`WITH` + viewLabels + `,
	inWindow AS (` + viewLegs("$window") + `),
	legs AS (` + viewLegs(`$around AND Run GLOBAL IN (
		SELECT Run FROM $spans WHERE Record != 'note' AND $around AND (Outcome = 'continued' OR Follows != '')
	)`) + `),` + viewChains + `
	SELECT *, toBool(Outcome != 'unknown') AS Finished,
		Outcome IN ('tool_error', 'protocol_error', 'transport_error', 'cancelled') AND NOT Expected AS Failed
	FROM (
		SELECT Timestamp, TraceId, SpanId, Agent, Release, Run, Task, Source, Server, Tool, Duration, Timed,
			KnownTool, ValidArguments, Outcome, ErrorType, Error, Signature, Expected
		FROM inWindow WHERE NOT Chained
		UNION ALL` + viewJoined + `
	)`)
}

const viewLabels = `
	labels AS (
		SELECT Run,
			argMaxIf(Agent, (Timestamp, SpanId), Kind = 'run' AND Agent != '') AS GivenAgent,
			argMaxIf(Release, (Timestamp, SpanId), Kind = 'run' AND Release != '') AS GivenRelease,
			argMaxIf(Task, (Timestamp, SpanId), Kind = 'run' AND Task != '') AS GivenTask,
			max(if(ObjectImported, toUnixTimestamp64Nano(Timestamp), ImportedAt)) AS LastImport
		FROM $spans
		WHERE (Record = 'imported' OR Record = 'note' AND Kind = 'run') AND Timestamp >= $since - INTERVAL 1 DAY
		GROUP BY Run
	)`

// viewLegs selects the requests that count, among those that a condition on the sorting key picks. The few that may be
// one of several legs are Chained.
func viewLegs(among string) string {
	return `
		SELECT s.* EXCEPT (Agent, Release, Task),
			if(GivenAgent = '', s.Agent, GivenAgent) AS Agent,
			if(GivenRelease = '', s.Release, GivenRelease) AS Release,
			if(GivenTask = '', s.Task, GivenTask) AS Task
		FROM (
			SELECT Timestamp, TraceId, SpanId, Agent, Release, Run, Task, Source, Server, Tool, Duration, Timed,
				KnownTool, ValidArguments, Outcome, ErrorType, Error, Signature, Expected,
				Method, LegKind, Awaits, Follows, Fingerprint, ImportedAt, Place,
				Outcome = 'continued' OR Follows != '' OR (Run, Tool, Fingerprint) GLOBAL IN (
					SELECT Run, Tool, Fingerprint FROM $spans
					WHERE Record != 'note' AND $around AND Outcome = 'continued' AND Awaits = '' AND Follows = ''
				) AS Chained
			FROM $spans FINAL PREWHERE Record != 'note' AND ` + among + `
			WHERE ToolCall AND (Record = 'request' OR Run GLOBAL NOT IN (
				SELECT Run FROM $spans WHERE Record = 'request' AND ToolCall
					AND Run GLOBAL IN (SELECT Run FROM $spans WHERE Record = 'imported' AND $around)
			))
		) AS s LEFT JOIN labels ON s.Run = labels.Run
		WHERE ImportedAt = 0 OR ImportedAt = LastImport`
}

// viewChains walks each run's legs. Its state is the links that open calls wait on, those calls' numbers, and the
// number of each leg's call, which is 0 for a poll of a task that is already counted.
const viewChains = `
	steps AS (
		SELECT Agent, Release, Run, arraySort(leg -> leg.1, groupArray((
			Place, Follows, concat(Tool, '/', toString(Fingerprint)), Method != 'tools/call',
			if(Awaits != '', Awaits, Follows),
			Outcome = 'continued' OR Method != 'tools/call' AND Outcome IN ('transport_error', 'cancelled', 'unknown'),
			CAST((Timestamp, TraceId, SpanId, Task, Source, Server, Tool, Duration, Timed, KnownTool, ValidArguments,
				Outcome, ErrorType, Error, Signature, Expected, LegKind, Method != 'tools/call'),
				'Tuple(Timestamp DateTime64(9, \'UTC\'), TraceId String, SpanId String, Task String, Source String,
				Server String, Tool String, Duration UInt64, Timed Bool, KnownTool Int8, ValidArguments Int8,
				Outcome String, ErrorType String, Error String, Signature String, Expected Bool, LegKind String, Poll Bool)')
		))) AS Steps
		FROM legs WHERE Chained GROUP BY Agent, Release, Run
	),
	chains AS (
		SELECT Agent, Release, Run, arrayMap(pair -> pair.2, arraySort(pair -> pair.1, groupArray((Step.1, Step.7)))) AS Legs
		FROM steps ARRAY JOIN Steps AS Step, arrayFold((state, follows, retry, poll, awaits, goesOn, n) ->
			arrayMap(claimed -> arrayMap(call -> (
					arrayConcat(arrayFilter((link, i) -> i != claimed, state.1, arrayEnumerate(state.1)),
						if(goesOn AND call > 0, [if(awaits = '', concat('r', retry), concat('h', awaits))], [])),
					arrayConcat(arrayFilter((open, i) -> i != claimed, state.2, arrayEnumerate(state.2)),
						if(goesOn AND call > 0, [call], [])),
					arrayPushBack(state.3, call)
				), [toUInt32(multiIf(claimed > 0, state.2[claimed], poll, 0, n))])[1],
				[if(poll OR has(state.1, concat('h', follows)),
					indexOf(state.1, concat('h', follows)), indexOf(state.1, concat('r', retry)))])[1],
			Steps.2, Steps.3, Steps.4, Steps.5, Steps.6, arrayEnumerate(Steps),
			(emptyArrayString(), emptyArrayUInt32(), emptyArrayUInt32())).3 AS Call
		WHERE Call > 0 GROUP BY Agent, Release, Run, Call
	)`

// viewJoined makes one call of a chain: the request of its first leg, and the ending of its last.
const viewJoined = `
	WITH Legs[1] AS head, Legs[-1] AS tail, tail.Outcome = 'continued' AS abandoned,
		'Enum8(\'unknown\' = 0, \'yes\' = 1, \'no\' = 2)' AS fact
	SELECT head.Timestamp AS Timestamp, head.TraceId, head.SpanId, Agent, Release, Run, head.Task, head.Source,
		arrayLast(leg -> leg.Server != '' AND NOT leg.Poll, Legs).Server, head.Tool,
		arrayFold((took, leg, before) -> toUInt64(if(before.LegKind IN ('task', 'stream') OR leg.Poll,
				greatest(toInt64(took), dateDiff('nanosecond', head.Timestamp, leg.Timestamp) + toInt64(leg.Duration)),
				toInt64(took + leg.Duration))),
			arrayPopFront(Legs), arrayPopBack(Legs), head.Duration),
		toBool(arrayAll(leg -> leg.Timed, Legs)),
		CAST(arrayFirst(leg -> leg.KnownTool != 0 AND NOT leg.Poll, Legs).KnownTool, fact),
		CAST(arrayFirst(leg -> leg.ValidArguments != 0 AND NOT leg.Poll, Legs).ValidArguments, fact),
		multiIf(NOT abandoned, tail.Outcome, tail.LegKind = 'challenge', 'transport_error',
			tail.LegKind = 'retry', 'protocol_error', 'unknown'),
		tail.ErrorType,
		if(abandoned AND tail.Error = '',
			concat('no request went on with the call after its ', tail.LegKind, ' leg'), tail.Error),
		if(abandoned AND tail.Signature = '', concat('unresolved ', tail.LegKind), tail.Signature),
		tail.Expected
	FROM chains WHERE $window`
