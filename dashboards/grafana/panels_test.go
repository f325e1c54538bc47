package grafana

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/stacktest"
)

// panels says what each panel of a dashboard must show, by its title.
type panels map[string]rows

func livePanels(y tally) panels {
	return panels{
		"In the time range": y.table(
			"Calls", "Error rate", "p50", "p95", "p99", "Unknown tools", "Invalid arguments", "Unknown outcomes"),
		"Error rate": y.table("Agent", "Release", "Error rate"),
		"Latency":    y.table("p50", "p95", "p99"),
		"Traffic":    y.table("Agent", "Release", "Calls/s"),
		"Tools": y.table(
			"Server", "Tool", "Failed calls", "Calls", "Error rate", "Expected errors", "Invalid arguments", "p50", "p95", "p99"),
		"Failures by tool":  y.table("Server", "Tool", "Failed calls/s"),
		"p95 by tool":       y.table("Server", "Tool", "p95"),
		"Traffic by tool":   y.table("Server", "Tool", "Calls/s"),
		"Unknown tools":     y.table("Agent", "Release", "Unknown tools/s"),
		"Invalid arguments": y.table("Server", "Tool", "Invalid arguments/s"),
	}
}

func storedLivePanels(y tally) panels {
	all := livePanels(y)
	all["What was called wrongly"] = y.of(slices.Concat(fated(y.calls, invented), fated(y.calls, malformed))).table(
		"Agent", "Release", "Server", "Called", "Fault", "Calls", "Last seen", "Latest run")
	return all
}

func releasePanels(y tally, certificates []*certify.Certificate) panels {
	all := panels{
		"Side by side": y.table(
			"Agent", "Release", "Runs", "Calls", "Error rate", "p50", "p95", "p99",
			"Unknown tools", "Invalid arguments", "Last seen"),
		"Traffic":      y.table("Agent", "Release", "Calls/s"),
		"Error rate":   y.table("Agent", "Release", "Error rate"),
		"p95":          y.table("Agent", "Release", "p95"),
		"Tool by tool": y.table("Agent", "Server", "Tool", "Release", "Calls", "Error rate", "Invalid arguments", "p50", "p95"),
	}
	for _, r := range all["Side by side"] {
		r["Verdict"], r["Certified"] = "none", nil
		for _, c := range certificates {
			if c.Release == r["Release"] {
				r["Verdict"], r["Certified"] = string(c.Verdict), recently{}
			}
		}
	}
	for _, c := range certificates {
		var notPassed holding
		for name, m := range c.Metrics {
			if m.Verdict == "fail" || m.Verdict == "inconclusive" {
				notPassed = append(notPassed, name)
			} else if m.Verdict != "pass" {
				continue
			}
			all["Checks"] = append(all["Checks"], row{
				"Agent": c.Agent, "Release": c.Release, "Check": name, "Verdict": string(m.Verdict), "Of": int(m.N), "Reason": m.Reason,
				"Value": written(m.Value, m.Unit), "Low": written(m.Low, m.Unit), "High": written(m.High, m.Unit),
				"Threshold": written(m.Threshold, m.Unit),
			})
		}
		all["History"] = append(all["History"], row{
			"Time": recently{}, "Agent": c.Agent, "Release": c.Release, "Verdict": string(c.Verdict), "Not passed": notPassed,
			"Runs": int(c.Runs), "Error rate": *c.Metrics["error_rate"].Value, "p95": *c.Metrics["latency_p95"].Value,
			"Tasks passed": *c.Metrics["task_pass_rate"].Value, "Limited to": "", "Id": c.ID,
		})
	}
	return all
}

func written(value *float64, unit certify.Unit) string {
	switch {
	case value == nil:
		return "–"
	case unit == certify.Rate:
		return strconv.FormatFloat(math.RoundToEven(*value*100*100)/100, 'f', -1, 64) + "%"
	case unit == certify.Seconds:
		return strconv.FormatFloat(math.RoundToEven(*value*1000)/1000, 'f', -1, 64) + " s"
	}
	return fmt.Sprint(*value)
}

// runPanels takes the calls of the run that is shown apart, since no filter applies to them.
func runPanels(y tally, certificates []*certify.Certificate, shown []call) panels {
	all := panels{
		"Failing runs": slices.DeleteFunc(y.table("Last seen", "Run", "Agent", "Release", "Task", "Calls", "Failed calls",
			"Unknown tools", "Invalid arguments", "First error"), func(r row) bool { return r["Failed calls"] == 0 }),
		"Errors": y.of(where(y.calls, call.failed)).table("Server", "Called", "Outcome", "Signature", "Calls", "Latest run"),
	}
	for _, r := range all["Errors"] {
		r["Tool"] = r["Called"]
		delete(r, "Called")
	}
	for _, r := range y.table("Run") {
		took := y.of(where(y.calls, func(c call) bool { return c.run == r["Run"] })).quantile(0.999)
		maps.Copy(r, row{"Took": took, "Server": holding{}, "Tool": holding{}, "Outcome": holding{}})
		all["Slowest calls"] = append(all["Slowest calls"], r)
	}
	for _, c := range certificates {
		for _, task := range c.FailedTasks {
			all["Failed tasks"] = append(all["Failed tasks"], row{
				"Agent": c.Agent, "Release": c.Release, "Task": task.Task, "Run": task.Run,
				"Fault": string(task.Fault), "Message": task.Message,
			})
		}
	}
	for _, c := range shown {
		outcome, problem, status := "ok", "", 0
		if c.failed() {
			outcome, problem = c.ending()
			status = 2
		}
		for _, ended := range append(slices.Repeat([]string{"continued"}, legs([]call{c})-1), outcome) {
			all["Calls of the run"] = append(all["Calls of the run"], row{
				"Time": recently{}, "Run": c.run, "Server": c.server, "Request": "tools/call " + c.tool, "Ended": ended,
				"Took": between{c.wait.Seconds(), c.measured.Seconds()}, "Arguments": holding{string(c.fate)},
				"Result": holding{problem}, "Problem": problem, "Trace": holding{},
			})
			now := float64(time.Now().UnixMilli())
			all["Trace"] = append(all["Trace"], row{
				"traceID": holding{}, "spanID": holding{}, "parentSpanID": "", "serviceName": c.server, "kind": "client",
				"operationName": "tools/call " + c.tool, "statusCode": status, "statusMessage": problem,
				"startTime": between{now - 3600e3, now}, "duration": between{c.wait.Seconds() * 1e3, c.measured.Seconds() * 1e3},
				"tags":        holding{"key:gen_ai.tool.name value:" + c.tool, "key:arguments value:{", string(c.fate)},
				"serviceTags": holding{"key:service.name value:mcpcert"},
			})
		}
	}
	return all
}

// recorderPanels are those of the stalled proxy, whose figures are not zero.
func (s *scene) recorderPanels(t *testing.T) panels {
	metric := func(name string, at time.Time) float64 { return s.metric(t, s.stalled, "mcpcert_"+name, at) }
	from, to := s.outage.From.Add(time.Millisecond), s.outage.To
	seconds := to.Sub(from).Seconds()
	lost, lag := metric("journal_lost_calls_total", to), metric("shipping_lag_seconds", to)
	journal, backlog := metric("journal_bytes", to)/(1<<20), metric("shipping_backlog_calls", to)
	failures := metric("shipping_failures_total", to) - metric("shipping_failures_total", from)
	if lost == 0 || lag == 0 || journal < 0.5 {
		t.Fatalf("the proxy is not stalled: it lost %v calls, lags by %v s and uses %v of its journal", lost, lag, journal)
	}
	ofStore := func(name string, value any) rows {
		return rows{{"Instance": s.stalled, "Destination": "store", name: value}}
	}
	now := row{"Failing destinations": 1, "Lag": lag, "Backlog": backlog, "Journal used": journal, "Lost calls": lost}
	proxy := row{
		"Instance": s.stalled, "In flight": 0, "Label sets used": 3.0 / 2000, "Unreadable messages": 0,
		"Held in memory": metric("journal_held_bytes", to),
	}
	maps.Copy(proxy, now)
	now["Proxies"] = 1
	return panels{
		"Now": {now}, "Proxies": {proxy}, "Journal": {{"Instance": s.stalled, "Journal used": journal}},
		"Lag": ofStore("Lag", lag), "Backlog": ofStore("Backlog", backlog), "Shipped": ofStore("Shipped", 0),
		"Failed attempts": ofStore("Failures", failures/seconds),
		"Losses":          {{"Before the journal": lost / seconds, "After the journal": 0}},
	}
}

// writerPanels are over the last hour, which has both rounds and the mock's call.
func (s *scene) writerPanels() panels {
	writer := func(name, releases any, state string, lost int, cause string) row {
		return row{
			"Writer": name, "Releases": releases, "State": state, "Reported": recently{}, "Lost calls": lost, "Cause": cause,
		}
	}
	return panels{
		"In the time range": {{"Live writers": 1, "Silent writers": 1, "Lost calls": 3}},
		"Stored":            {{"Calls": float64(2*legs(s.calls)+1) / stacktest.Interval.Seconds()}},
		"Delay":             {{"Longest delay": between{0, s.stored.To.Sub(s.began).Seconds()}}},
		"Writers": {
			writer(holding{}, "research r9, support v1, support v2", "live", 0, ""),
			writer("gone", "support v0", "silent", 3, "disk full"), writer("done", "support v0", "closed", 0, ""),
		},
	}
}
