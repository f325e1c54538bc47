package boards

import "github.com/grafana/grafana-foundation-sdk/go/units"

// callSource is a data source's way to figures of tool calls.
type callSource interface {
	overTime(by []column, figures ...column) data
	totals(by []column, figures ...column) data
}

const (
	aboutErrorRate = "Failed calls, of finished calls, as on a certificate: a call of several legs counts once, and an " +
		"expected error is no failure. The dashed line is the default threshold."
	aboutTraffic = "Finished tool calls a second."
)

var byRelease = []column{agent, release}

func livePrometheus() board {
	source := metrics{"agent", "release", "server", "tool"}
	return board{
		name: "live-prometheus", title: "Live (Prometheus)", since: "1h", refresh: "30s",
		about:     "Tool calls through the proxies that Prometheus scrapes.",
		variables: source.variables("mcpcert_tool_calls_total"),
		sections:  live(source, "Estimated from a histogram's buckets."),
	}
}

func liveClickHouse() board {
	sections := live(storedCalls{}, "Exact.")
	sections[len(sections)-1].panels = append(sections[len(sections)-1].panels, misusedTools())
	return board{
		name: "live-clickhouse", title: "Live (ClickHouse)", since: "1h", refresh: "1m",
		about:     "Tool calls through every proxy that writes to the store, stdio proxies among them.",
		variables: storedCalls{}.variables(), sections: sections,
	}
}

func live(source callSource, precision string) []section {
	aboutLatency := "The time of finished calls. One that got no answer counts with the time that it waited. " + precision
	byTool := []column{server, tool}
	return []section{
		{panels: []panel{
			stats("In the time range", "Red is past a certificate's default threshold. Calls of unknown outcome are in no rate.",
				source.totals(nil, calls, errorRate, p50, p95, p99, unknownTools, invalidCalls, unknownEnds)),
			lines("Error rate", aboutErrorRate, third, source.overTime(byRelease, errorRate)),
			lines("Latency", aboutLatency, third, source.overTime(nil, p50, p95, p99)),
			bars("Traffic", aboutTraffic, third, source.overTime(byRelease, callRate)),
		}},
		{"By tool", []panel{
			table("Tools", "The tools that failed most come first. (unlisted) is every tool that its server does not list.",
				whole, 9, source.totals([]column{server, tool.linkedTo("Runs that call it", "Server", "Tool")},
					failedCalls, calls, errorRate, expectedErrors, invalidCalls, p50, p95, p99)),
			bars("Failures by tool", "Failed calls a second.", third, source.overTime(byTool, failureRate)),
			lines("p95 by tool", aboutLatency, third, source.overTime(byTool, p95)),
			bars("Traffic by tool", aboutTraffic, third, source.overTime(byTool, callRate)),
		}},
		{"Wrong calls", []panel{
			bars("Unknown tools", "Calls a second to a tool that the server does not list: the agent invented it, or the "+
				"server dropped it.", half, source.overTime(byRelease, unknownToolRate)),
			bars("Invalid arguments", "Calls a second whose arguments do not fit the tool's schema.",
				half, source.overTime(byTool, invalidCallRate)),
		}},
	}
}

var (
	occurrences = column{name: "Calls", sql: "count()", unit: units.Short}
	lastSeen    = column{name: "Last seen", sql: "max(Timestamp)", unit: units.DateTimeFromNow}
)

func misusedTools() panel {
	return table("What was called wrongly", "Unknown tools by the name that the agent used, and tools with invalid arguments.",
		whole, 8, query(asTable, []column{
			agent, release, server, {name: "Called", sql: "Tool"},
			{name: "Fault", sql: "if(KnownTool = 'no', 'unknown tool', 'invalid arguments')"},
			occurrences, lastSeen, latestRun,
		}, fromCalls+`
WHERE KnownTool = 'no' OR ValidArguments = 'no'
GROUP BY Agent, Release, Server, Called, Fault
ORDER BY Calls DESC
LIMIT 100`))
}
