package boards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var (
	verdict     = column{name: "Verdict", verdict: true}
	releaseRuns = release.linkedTo("Its runs", "Agent", "Release")
)

// latestCertificates has each release's last certificate that meets a condition. One that was limited to a run, a task,
// a server or a source does not speak for the release.
func latestCertificates(condition string) string {
	return `(
  SELECT Agent, Release, Time, Verdict, Certificate FROM certificates FINAL
  WHERE ` + condition + ` AND NOT JSONHas(Certificate, 'scope')
    AND ` + picksRelease + `
  ORDER BY Time DESC LIMIT 1 BY Agent, Release
)`
}

func releases() board {
	source := storedCalls{}
	return board{
		name: "releases", title: "Releases", since: "7d",
		about:     "Releases side by side: what their calls did, and what their certificates say.",
		variables: source.variables(),
		sections: []section{
			{panels: []panel{
				sideBySide(),
				bars("Traffic", aboutTraffic+" A roll-out shows here.", third, source.overTime(byRelease, callRate)),
				lines("Error rate", aboutErrorRate, third, source.overTime(byRelease, errorRate)),
				lines("p95", "The time that 95% of finished calls are within.", third, source.overTime(byRelease, p95)),
				table("Tool by tool", "Each tool's releases are next to each other.", whole, 9, query(asTable, []column{
					agent, server, tool.linkedTo("Runs that call it", "Agent", "Release", "Server", "Tool"), release,
					calls, errorRate, invalidCalls, p50, p95,
				}, fromCalls+"\nGROUP BY Agent, Server, Tool, Release\nORDER BY Agent, Server, Tool, min(Timestamp)\nLIMIT 1000")),
			}},
			{"Certificates", []panel{checks(), certificates()}},
		},
	}
}

func sideBySide() panel {
	return table("Side by side", "The newest release comes first. The figures are of the picked calls; the verdict is "+
		"that of the release's latest certificate, which has its own window.", whole, 7, query(asTable, []column{
		agent, releaseRuns,
		{name: "Verdict", sql: "if(any(Latest) = '', 'none', any(Latest))", verdict: true},
		{name: "Certified", sql: "maxOrNullIf(Time, Latest != '')", unit: units.DateTimeFromNow},
		{name: "Runs", sql: "uniqExact(Run)", unit: units.Short},
		calls, errorRate, p50, p95, p99, unknownTools, invalidCalls, lastSeen,
	}, fromCalls+" AS calls\nLEFT JOIN (SELECT Agent, Release, Time, toString(Verdict) AS Latest FROM "+
		latestCertificates("Time <= $__toTime_ms")+`) AS certified USING (Agent, Release)
GROUP BY Agent, Release
ORDER BY min(Timestamp) DESC
LIMIT 100`))
}

func checks() panel {
	// A column holds rates, times and counts, so it has to be text.
	figure := func(name, key string) column {
		value := "JSONExtract(metric.2, '" + key + "', 'Nullable(Float64)')"
		return column{name: name, sql: fmt.Sprintf("ifNull(multiIf(unit = 'rate', toString(round(100 * %s, 2)) || '%%', "+
			"unit = 'seconds', toString(round(%[1]s, 3)) || ' s', toString(%[1]s)), '–')", value)}
	}
	return table("Checks", "The checks of each release's latest certificate in the time range. A check fails when its "+
		"value misses the threshold, and passes only when its bound meets it too.", whole, 10, query(asTable, []column{
		agent, {name: "Check", sql: "metric.1"}, releaseRuns,
		{name: "Verdict", sql: "JSONExtractString(metric.2, 'verdict')", verdict: true},
		figure("Value", "value"), figure("Low", "low"), figure("High", "high"), figure("Threshold", "threshold"),
		{name: "Of", sql: "JSONExtractInt(metric.2, 'n')", unit: units.Short},
		{name: "Reason", sql: "JSONExtractString(metric.2, 'reason')"},
	}, `FROM (
SELECT Agent, Release, arrayJoin(JSONExtractKeysAndValuesRaw(Certificate, 'metrics')) AS metric,
  JSONExtractString(metric.2, 'unit') AS unit
FROM `+latestCertificates("$__timeFilter_ms(Time)")+`)
WHERE Verdict IN ('pass', 'fail', 'inconclusive')
ORDER BY Agent, "Check", Release
LIMIT 1000`))
}

func certificates() panel {
	metric := func(c column, name string) column {
		c.sql = "JSONExtract(Certificate, 'metrics', '" + name + "', 'value', 'Nullable(Float64)')"
		c.steps = nil // a certificate has thresholds of its own
		return c
	}
	return table("History", "Every certificate in the time range. mcpcert certificates ID prints one in full.", whole, 8,
		query(asTable, []column{
			{name: "Time"}, agent, releaseRuns, verdict,
			{name: "Not passed", sql: "arrayStringConcat(arrayMap(m -> m.1, arrayFilter(m -> JSONExtractString(m.2, 'verdict') " +
				"IN ('fail', 'inconclusive'), JSONExtractKeysAndValuesRaw(Certificate, 'metrics'))), ', ')"},
			{name: "Runs", sql: "JSONExtractInt(Certificate, 'runs')", unit: units.Short},
			metric(errorRate, "error_rate"), metric(p95, "latency_p95"),
			metric(column{name: "Tasks passed", unit: units.PercentUnit}, "task_pass_rate"),
			{name: "Limited to", sql: "JSONExtractRaw(Certificate, 'scope')"}, {name: "Id"},
		}, "FROM certificates FINAL\nWHERE $__timeFilter_ms(Time)\n    AND "+picksRelease+"\nORDER BY Time DESC\nLIMIT 200"))
}
