package main

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func TestMetricsCountWhatPassesTheProxy(t *testing.T) {
	p := startWatchedProxy(t, "tools: {find: {expected_errors: [not found]}}")
	wantAll(t, p.send(http.MethodGet, p.admin+"/metrics", ""), "send the token")
	p.ask("tools/list", "")
	for _, params := range []string{
		`"name": "get", "arguments": {"id": 1}`, `"name": "get"`, `"name": "find"`, `"name": "gone"`,
		`"name": "` + strings.Repeat("x", 1<<20) + `"`,
	} {
		p.ask("tools/call", params)
	}
	p.send(http.MethodPost, p.address, "this is not JSON")
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer close(p.release)
	waiting.Go(func() { p.ask("tools/call", `"name": "wait"`) })

	const labels = `{agent="shop",release="v1",server="orders",tool=`
	for _, line := range []string{
		`mcpcert_tool_calls_in_flight 1`,
		`mcpcert_tool_calls_total` + labels + `"get"} 2`,
		`mcpcert_tool_calls_total` + labels + `"wait"} 0`,
		`mcp_client_operation_duration_seconds_bucket` + labels + `"get",le="300"} 2`,
		`mcpcert_invalid_arguments_total` + labels + `"get"} 1`,
		`mcpcert_tool_expected_errors_total` + labels + `"find"} 1`,
		`mcpcert_tool_errors_total{agent="shop",outcome="tool_error",release="v1",server="orders",tool="find"} 0`,
		`mcpcert_tool_errors_total{agent="shop",outcome="protocol_error",release="v1",server="orders",tool="(unlisted)"} 2`,
		`mcpcert_unknown_tools_total` + labels + `"(unlisted)"} 2`,
		`mcpcert_unreadable_messages_total 1`,
		`mcpcert_label_sets 4`,
		`mcpcert_journal_calls_total 5`,
		`mcpcert_shipping_calls_total{destination="store"} 5`,
		`mcpcert_shipping_lost_calls_total{destination="store",reason="damaged"} 0`,
	} {
		awaitMatch(t, p.scrape, "\n"+regexp.QuoteMeta(line)+"\n")
	}
}
