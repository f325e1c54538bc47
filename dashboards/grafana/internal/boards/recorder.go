package boards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/mcpcert/mcpcert/telemetry"
)

// stalledAfter is the lag, in seconds, at which the alert rules call a recording stalled.
const stalledAfter = 120

const aboutLosses = "Calls that went through, but are not on record. A gap can keep a release from passing."

// highest is a gauge's worst value. Proxies that share a data folder report the same journal, so a sum would mislead.
func highest(name, unit, gauge string, steps []dashboard.Threshold) column {
	return column{name: name, unit: unit, steps: steps, promQL: "max by (<labels>) (" + gauge + ")"}
}

func recorderPrometheus() board {
	source := metrics{"instance"}
	instance := column{name: "Instance"}
	byProxy, byDestination := []column{instance}, []column{instance, {name: "Destination"}}
	rate := func(name, counter string) column {
		return column{name: name, unit: units.CountsPerSecond, promQL: rateOf(counter)}
	}
	var (
		proxies = column{name: "Proxies", unit: units.Short, promQL: "count(mcpcert_build_info<picked>)"}
		failing = column{
			name: "Failing destinations", unit: units.Short, steps: above(1, "red"),
			promQL: "sum by (<labels>) (1 - mcpcert_shipping_up<picked>)",
		}
		lost = column{
			name: "Lost calls", unit: units.Short, steps: above(1, "red"),
			promQL: increaseOf("mcpcert_journal_lost_calls_total") + " + " + increaseOf("mcpcert_shipping_lost_calls_total"),
		}
		lag     = highest("Lag", units.Seconds, "mcpcert_shipping_lag_seconds<picked>", above(stalledAfter, "red"))
		backlog = highest("Backlog", units.Short, "mcpcert_shipping_backlog_calls<picked>", nil)
		journal = highest("Journal used", units.PercentUnit,
			"mcpcert_journal_bytes<picked> / mcpcert_journal_limit_bytes", above(0.8, "red"))
		labelSets = highest("Label sets used", units.PercentUnit,
			"mcpcert_label_sets<picked> / mcpcert_label_sets_limit", above(0.9, "orange"))
		inFlight = highest("In flight", units.Short, "mcpcert_tool_calls_in_flight<picked>", nil)
		held     = highest("Held in memory", units.BytesIEC, "mcpcert_journal_held_bytes<picked>", nil)
		garbled  = warning(column{
			name: "Unreadable messages", unit: units.Short, promQL: increaseOf("mcpcert_unreadable_messages_total"),
		})
	)
	return board{
		name: "recorder-prometheus", title: "Recorder (Prometheus)", since: "3h", refresh: "30s",
		about:     "Whether the calls through each scraped proxy reach the store.",
		variables: source.variables("mcpcert_build_info"),
		sections: []section{{panels: []panel{
			stats("Now", "The worst proxy's lag, backlog and journal. Lost calls are those of the whole time range.",
				source.totals(nil, proxies, failing, lag, backlog, journal, lost)),
			lines("Lag", "The age of the oldest call that waits for a destination; a few seconds at most while all is well. "+
				"If it climbs, the proxy's log has the cause.", third, source.overTime(byDestination, lag)),
			lines("Backlog", "Calls that wait in the journal. They are safe while the data folder is.",
				third, source.overTime(byDestination, backlog)),
			lines("Journal", "The journal's size, of journal_limit. When it is full, calls go through unrecorded.",
				third, source.overTime(byProxy, journal)),
			lines("Shipped", "Calls a second that each destination took, each leg apart.",
				third, source.overTime(byDestination, rate("Shipped", "mcpcert_shipping_calls_total"))),
			bars("Failed attempts", "Attempts a second to ship that failed, and will be made again.",
				third, source.overTime(byDestination, rate("Failures", "mcpcert_shipping_failures_total"))),
			bars("Losses", aboutLosses, third, source.overTime(nil,
				rate("Before the journal", "mcpcert_journal_lost_calls_total"),
				rate("After the journal", "mcpcert_shipping_lost_calls_total"))),
			table("Proxies", "Records are held in memory while the disk is slow or full. When the label sets run out, "+
				"new ones are counted under (other).", whole, 8,
				source.totals(byProxy, lag, backlog, failing, lost, journal, held, inFlight, labelSets, garbled)),
		}}},
	}
}

// fromWriters has a row for each process that reported in the time range. Its closing report may be of any time.
var fromWriters = fmt.Sprintf(`FROM (
  SELECT JSONExtractString(Body, 'writer') AS Writer, max(Timestamp) AS Reported,
    arrayStringConcat(arraySort(groupUniqArrayIf(10)(Agent || ' ' || Release, Agent != '')), ', ') AS Releases,
    sumIf(JSONExtractInt(Body, 'lost'), Timestamp >= $__fromTime_ms) AS Lost,
    argMaxIf(JSONExtractString(Body, 'cause'), Timestamp, JSONExtractInt(Body, 'lost') > 0) AS Cause,
    multiIf(max(JSONExtractBool(Body, 'closed')), 'closed',
      Reported < least($__toTime_ms, now64()) - INTERVAL %.0f SECOND, 'silent', 'live') AS State
  FROM spans FINAL
  WHERE Record = 'note' AND Kind = 'writer' AND Timestamp <= $__toTime_ms
  GROUP BY Writer HAVING Reported >= $__fromTime_ms
)`, telemetry.WriterSilence.Seconds())

func recorderClickHouse() board {
	// Received is in whole seconds. The copy of a span that a certificate keeps is made much later.
	const fromRequests = "FROM spans FINAL\nWHERE Record = 'request' AND Kind = '' AND $__timeFilter_ms(Timestamp)"
	delay := column{
		name: "Longest delay", unit: units.Seconds, steps: above(stalledAfter, "red"),
		sql: "maxOrNullIf(greatest(dateDiff('second', Timestamp + toIntervalNanosecond(Duration), Received), 0), NOT Kept)",
	}
	lost := column{name: "Lost calls", sql: "Lost", unit: units.Short, steps: above(1, "red")}
	allLost := lost
	allLost.sql = "sum(Lost)"
	aboutSilence := fmt.Sprintf("A writer is a proxy's process. A silent one has neither ended nor reported for %.0f minutes: "+
		"it cannot reach the store, or it died and nothing has shipped its journal since.", telemetry.WriterSilence.Minutes())
	return board{
		name: "recorder-clickhouse", title: "Recorder (ClickHouse)", since: "24h", refresh: "1m",
		about:     "What the store knows of the proxies that write to it, stdio proxies among them.",
		variables: []cog.Builder[dashboard.VariableModel]{sourceVariable("ClickHouse", clickHouseSource)},
		sections: []section{{panels: []panel{
			stats("In the time range", aboutSilence, query(asTable, []column{
				{name: "Live writers", sql: "countIf(State = 'live')", unit: units.Short},
				warning(column{name: "Silent writers", sql: "countIf(State = 'silent')", unit: units.Short}), allLost,
			}, fromWriters)),
			bars("Stored", "Tool calls a second, each leg apart, by when they began. Calls that still wait in a journal are "+
				"missing until it is shipped.", half, series("Timestamp", fromRequests, nil,
				column{name: "Calls", sql: "countIf(ToolCall) / $__interval_s", unit: units.CountsPerSecond})),
			lines("Delay", "From a request's end to its arrival in the store. An outage shows here once it is over.",
				half, series("Timestamp", fromRequests, nil, delay)),
			table("Writers", "Those that lost calls or fell silent come first. "+aboutLosses, whole, 9, query(asTable, []column{
				{name: "Writer"}, {name: "Releases"}, {name: "State"}, {name: "Reported", unit: units.DateTimeFromNow},
				lost, {name: "Cause"},
			}, fromWriters+"\nORDER BY Lost DESC, State = 'silent' DESC, Reported DESC\nLIMIT 200")),
		}}},
	}
}
