package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const refundSuite = "tasks:\n- id: refund\n  expect:\n  - tool: refund_order\n    args: {text: order 17}\n"

func shopRun(id, task string) telemetry.Labels {
	return telemetry.Labels{Agent: "shop", Release: "v1", Run: id, Task: task}
}

func refundSite(t *testing.T) *site {
	s := newSite(t)
	s.useSuite(refundSuite)
	s.importRuns(
		oneCall(shopRun("good", "refund"), "refund_order", "order 17"),
		oneCall(shopRun("wrong", "refund"), "refund_order", "order 18"),
		oneCall(shopRun("loose", ""), "get_order", `Error: no "Café" here`),
	)
	return s
}

type listedRuns struct {
	Runs []struct{ Run, Release, Link string }
	Next string
}

// allRuns follows a list to its end.
func (s *site) allRuns(path string) (ids []string) {
	for path != "" {
		var page listedRuns
		s.getJSON(path, &page)
		for _, run := range page.Runs {
			ids = append(ids, run.Run)
		}
		path = page.Next
	}
	return ids
}

func TestRunsAreFilteredAndSearched(t *testing.T) {
	s := refundSite(t)
	for query, want := range map[string]string{
		"": "good loose wrong", "grade=pass": "good", "grade=fail": "wrong", "grade=ungraded": "loose",
		"fault=invalid_arguments": "wrong", "failed=1": "loose", "tool=refund_order&limit=1": "good wrong",
		"outcome=tool_error": "loose", "task=refund": "good wrong", "source=live": "", "agent=other": "",
		"since=1h": "good loose wrong", "until=1h": "", "slower_than=1s": "",
		"q=ORDER+18": "wrong", "q=" + url.QueryEscape(`"CAFÉ"`): "loose", "q=goo": "good",
	} {
		got := s.allRuns("/api/runs?" + query)
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
		s.wantPage("/runs?"+query, "<h1>Runs</h1>")
	}
	s.wantPage("/runs?grade=fail", `href="/runs/wrong?agent=shop&amp;call=1&amp;release=v1#call-1"`)
	for _, query := range []string{"grade=good", "since=soon", "slower_than=5", "limit=0", "before=x", "failed=maybe"} {
		name, _, _ := strings.Cut(query, "=")
		if w := s.send(http.MethodGet, "/api/runs?"+query, ""); w.Code != 400 || !strings.Contains(w.Body.String(), name) {
			t.Errorf("%s: %d %s", query, w.Code, w.Body)
		}
	}
}

func TestSearchReadsThroughEscapes(t *testing.T) {
	for text, want := range map[string]string{
		`caf\u00e9 \ud83d\ude00 \"a\" \u12 \`: `café 😀 "a" \u12 \`,
		`\\u00e9 \\ud83d\\ude00`:              `é 😀`,
		`C:\\users\\\u00e9cole\\new`:          `C:\users\école\new`,
	} {
		if got := unescapeJSON(text); got != want {
			t.Errorf("%s reads as %s, want %s", text, got, want)
		}
	}
}

// addCalls records a run of timed calls, whose results end with their number.
func (s *site) addCalls(labels telemetry.Labels, calls, resultSize int) {
	var batch telemetry.Batch
	for i := range calls {
		call := telemetry.Call{
			Method: telemetry.MethodToolCall, Tool: "get_order", Outcome: telemetry.OK,
			Span: telemetry.Span{
				Labels: labels, Source: telemetry.Live, Start: time.Unix(1e9+int64(i), 0), Duration: time.Second, Timed: true,
			},
			Arguments: telemetry.Payload{JSON: fmt.Sprintf(`{"id":%d,"sum":12345678901234567890.10}`, i)},
			Result: telemetry.Payload{
				JSON: fmt.Sprintf(`{"content":[{"type":"text","text":"first %d. %s last %[1]d."}]}`,
					i+1, strings.Repeat("x ", resultSize/2)),
			},
		}
		copy(call.SpanID[:], fmt.Sprintf("%s%06d", labels.Release, i))
		batch.Calls = append(batch.Calls, call)
	}
	s.must(s.store.Add(s.t.Context(), &batch))
}

func TestPagesPartRunsThatStartedTogether(t *testing.T) {
	s := newSite(t)
	var want []string
	for i := 11; i >= 0; i-- {
		for _, release := range []string{"v1", "v2"} {
			id := fmt.Sprintf("r%02d", i)
			s.addCalls(telemetry.Labels{Agent: "shop", Release: release, Run: id}, 1, 0)
			want = append(want, id)
		}
	}
	for _, query := range []string{"limit=5", "limit=3&tool=get_order", "limit=24"} {
		if got := s.allRuns("/api/runs?" + query); !slices.Equal(got, want) {
			t.Errorf("%s lists %v", query, got)
		}
	}
	s.wantPage("/runs/r03", "2 runs have this id")
}

func TestScanWithNoTimeStillGetsFurther(t *testing.T) {
	s := refundSite(t)
	search, err := parseRunSearch(url.Values{"q": {"nowhere"}}, time.Now())
	s.must(err)
	for step := 1; step <= 3; step++ {
		scan := runScan{console: &console{Options: s.options}, store: s.store, search: search, work: leastWork - 1}
		s.must(scan.fill(t.Context()))
		if search.before = scan.last; scan.list.Scanned != 1 || scan.ended != (step == 3) {
			t.Fatalf("step %d looked at %d runs; ended is %t", step, scan.list.Scanned, scan.ended)
		}
	}
}
