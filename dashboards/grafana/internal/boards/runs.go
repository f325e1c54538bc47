package boards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var (
	run       = column{name: "Run"}.linkedTo("Show this run", "Run")
	latestRun = column{name: "Latest run", sql: "argMax(Run, Timestamp)"}.linkedTo("Show this run", "Latest run")
	took      = column{name: "Took", sql: "if(Timed, Duration / 1e9, NULL)", unit: units.Seconds}
)

// shownRun is the run that was typed or clicked, else the one with the latest failed call. It is found at any time,
// since it may have begun before the time range.
var shownRun = "if(" + typed("run") + " != '', " + typed("run") + ", (\nSELECT argMax(Run, Timestamp) " + fromCalls +
	"\nWHERE Failed AND " + typed("run") + " = ''))"

var inShownRun = "Record != 'note' AND Run != '' AND Run = " + shownRun

func runs() board {
	return board{
		name: "runs", title: "Runs", since: "6h",
		about: "Runs that went wrong, down to each call's arguments, result and trace.",
		variables: append(storedCalls{}.variables(),
			textBox("run", "The run to show. Empty: the one with the latest failed call."),
			textBox("trace", "The trace to show. Empty: that of the run's first failed call.")),
		sections: []section{
			{panels: []panel{failingRuns(), commonErrors(), slowestCalls(), failedTasks()}},
			{"One run", []panel{callsOfRun(), traceView()}},
		},
	}
}

func failingRuns() panel {
	return table("Failing runs", "The latest runs with a failed call, an unknown tool or invalid arguments, among the "+
		"picked calls. Click a run to see it below.", whole, 9, query(asTable, []column{
		lastSeen, run, agent, release, {name: "Task", sql: "max(Task)"}, calls, failedCalls, unknownTools, invalidCalls,
		{name: "First error", sql: "argMinIf(Error, Timestamp, Failed)"},
	}, fromCalls+`
GROUP BY Run, Agent, Release
HAVING "Failed calls" + "Unknown tools" + "Invalid arguments" > 0
ORDER BY "Last seen" DESC
LIMIT 200`))
}

func commonErrors() panel {
	return table("Errors", "Failed calls that are alike but for ids and numbers, the commonest first.", half, 9,
		query(asTable, []column{server, {name: "Tool"}, {name: "Outcome"}, {name: "Signature"}, occurrences, latestRun},
			fromCalls+"\nWHERE Failed\nGROUP BY Server, Tool, Outcome, Signature\nORDER BY Calls DESC\nLIMIT 100"))
}

func slowestCalls() panel {
	return table("Slowest calls", "The 20 slowest calls, at most one of each run.", half, 9,
		query(asTable, []column{took, server, {name: "Tool"}, {name: "Outcome"}, run},
			fromCalls+"\nWHERE Timed\nORDER BY Duration DESC\nLIMIT 1 BY Run\nLIMIT 20"))
}

func failedTasks() panel {
	field := func(c column, key string) column {
		c.sql = "JSONExtractString(failure, '" + key + "')"
		return c
	}
	return table("Failed tasks", "A run can fail its task without a failed call. These are the tasks that each release's "+
		"latest certificate in the time range names, with one run and its first fault.", whole, 8, query(asTable, []column{
		agent, release, field(column{name: "Task"}, "task"), field(run, "run"),
		field(column{name: "Fault"}, "fault"), field(column{name: "Message"}, "message"),
	}, "FROM "+latestCertificates("$__timeFilter_ms(Time)")+
		"\nARRAY JOIN JSONExtractArrayRaw(Certificate, 'failed_tasks') AS failure\nLIMIT 200"))
}

func callsOfRun() panel {
	return table("Calls of the run", "Every request of the run as it was recorded, each leg apart. Hover over a cell to "+
		"open it in full. mcpcert show RUN adds the faults that grading finds.", whole, 10, query(asTable, []column{
		{name: "Time", sql: "Timestamp"}, {name: "Run"}, server, {name: "Request", sql: "SpanName"},
		{name: "Ended", sql: "if(Expected, 'expected error', Outcome)"}, took,
		{name: "Arguments"}, {name: "Result"}, {name: "Problem", sql: "if(Error != '', Error, Mismatch)"},
		column{name: "Trace", sql: "TraceId"}.linkedTo("Show this trace", "Run", "Trace"),
	}, "FROM spans FINAL\nWHERE "+inShownRun+"\nORDER BY Timestamp, Position\nLIMIT 1000"))
}

// traceView has the columns that the plugin's own query builder gives Grafana's trace view. Times are in milliseconds.
func traceView() panel {
	pairs := func(attributes string) string {
		return "arrayMap(pair -> map('key', toString(pair.1), 'value', pair.2), " + attributes + ")"
	}
	const asPairs = "::Array(Tuple(String, String))"
	d := query(asTrace, []column{
		{name: "traceID", sql: "TraceId"}, {name: "spanID", sql: "SpanId"}, {name: "parentSpanID", sql: "ParentSpanId"},
		{name: "serviceName", sql: "if(Server != '', Server, ServiceName)"}, {name: "operationName", sql: "SpanName"},
		{name: "startTime", sql: "toUnixTimestamp64Nano(Timestamp) / 1e6"}, {name: "duration", sql: "Duration / 1e6"},
		{name: "tags", sql: pairs("arrayConcat(SpanAttributes" + asPairs + ", [('arguments', Arguments), ('result', Result)])")},
		{name: "serviceTags", sql: pairs("ResourceAttributes" + asPairs)},
		{name: "kind", sql: "lower(SpanKind)"}, {name: "statusCode", sql: "if(StatusCode = 'Error', 2, 0)"},
		{name: "statusMessage", sql: "StatusMessage"},
	}, "FROM spans FINAL\nWHERE Record != 'note' AND TraceId = if("+typed("trace")+" != '', "+typed("trace")+
		", (\nSELECT argMin(TraceId, (StatusCode != 'Error', Timestamp)) FROM spans WHERE "+inShownRun+
		"))\nORDER BY Timestamp\nLIMIT 1000")
	return panel{
		title: "Trace", width: whole, height: 16, view: dashboard.NewPanelBuilder().Type("traces"), data: d,
		about: "The calls of one trace. The agent's own spans are not in this store.",
	}
}
