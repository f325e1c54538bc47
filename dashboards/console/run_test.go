package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestRunOpensAtItsGuiltyCall(t *testing.T) {
	s := refundSite(t)
	s.wantPage("/runs/wrong", "Why it failed", `href="#call-1"`, `id="call-1" data-call="1" data-faulty open`,
		"<mark>17</mark>", "<mark>18</mark>", "not done")
	s.wantPage("/runs/good", "Passed its task", "✓ step 1")
	s.wantPage("/api/runs/wrong", `"tool_calls":[`, `"passed":false`)
	s.wantPage("/task?run=wrong", "order 17", "Before you add it")
	s.wantPage("/task.yaml?run=wrong", "id: wrong")
	for _, path := range []string{"/runs/absent", "/runs/good?call=2", "/runs/good/calls/0", "/task?run=absent"} {
		if w := s.send(http.MethodGet, path, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, w.Code)
		}
	}
}

func TestEveryCallOfALongRunCanBeReached(t *testing.T) {
	s := newSite(t)
	s.addCalls(shopRun("long", ""), 130, 20<<10)
	s.wantPage("/runs/long?call=120", `id="call-120" data-call="120" open`, "first 101.", "first 130.", "See the whole call",
		"12345678901234567890.10", `id="earlier"`)
	s.wantPage("/runs/long/calls/120", "last 120.")
	s.wantPage("/api/runs/long/calls/130", "last 130.")
	s.wantPage("/runs?q=nowhere", "In 1 long run, only the first")
	if page := s.get("/runs/long"); strings.Contains(page, `id="call-101"`) || strings.Contains(page, "Not kept") {
		t.Error("the first page has more than its calls, or lacks results")
	}
}

func TestRecordedTextStaysTextInRuns(t *testing.T) {
	const hostile = `"><script>alert(1)</script>` + "\u202e"
	for _, id := range []string{hostile, "..", "/", "a/b?c#d%", "a/../b"} {
		s := newSite(t)
		labels := telemetry.Labels{Agent: hostile, Release: hostile, Run: id, Task: hostile}
		s.importRuns(oneCall(labels, hostile, "Error "+hostile+strings.Repeat("w", 5000)))
		var list listedRuns
		s.getJSON("/api/runs", &list)
		run := runAddress{Labels: telemetry.Labels{Run: list.Runs[0].Run}}
		s.postLabel(run.To("/label"), `{"reviewer":"<script>","passed":false,"comment":"<script>\u202e",`+
			`"faults":[{"type":"wrong_tool","call":1,"message":"<script>\u202e"}]}`, http.StatusOK)
		for _, path := range []string{"/runs", "/runs?q=alert", run.To(""), run.To("/calls/1"), link("/task", "run", run.Run)} {
			page := s.get(path)
			if strings.Contains(page, "<script>") || strings.Contains(page, "\u202e") || !strings.Contains(page, "&lt;script") {
				t.Errorf("%s does not show text as text:\n%s", path, page)
			}
		}
	}
}

func TestCutAndRedactedValuesAreSaid(t *testing.T) {
	for payload, want := range map[telemetry.Payload]string{
		{Cut: true}: "Not kept", {JSON: `{"a":"b`, Cut: true}: "Cut:", {JSON: `{"key":"[REDACTED]"}`}: "redacted",
	} {
		if got := showResult(payload, 100).Remarks; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%v is said to be %q", payload, got)
		}
	}
}

func (s *site) postLabel(path, body string, status int) {
	s.t.Helper()
	if w := s.send(http.MethodPost, "/api"+path, body, "Content-Type", "application/json"); w.Code != status {
		s.t.Errorf("%s %s: status %d, want %d: %s", path, body, w.Code, status, w.Body)
	}
}

func TestLabelIsGivenChangedAndWithdrawn(t *testing.T) {
	s := refundSite(t)
	w := s.send(http.MethodPost, "/runs/good/label?queue=random",
		"reviewer=reviewer-1&verdict=fail&fault_call=1&fault_type=domain_gap&fault_call=&fault_type=")
	if to := w.Header().Get("Location"); to != "/review/next?after=good&agent=shop&queue=random&release=v1" {
		t.Fatalf("sent on to %q: %s", to, w.Body)
	}
	s.wantPage("/api/runs/good", `"passed":false`, `"type":"domain_gap","call":1`)
	page := s.send(http.MethodGet, "/runs/good", "", "Cookie", w.Header().Get("Set-Cookie")).Body.String()
	for _, want := range []string{`value="reviewer-1"`, "Withdraw", "<option selected>domain_gap"} {
		if !strings.Contains(page, want) {
			t.Errorf("the form lacks %q", want)
		}
	}
	s.postLabel("/runs/good/label", `{"reviewer":"reviewer-1","passed":true}`, http.StatusOK)
	s.wantPage("/runs/good", "Passed by its label")
	s.postLabel("/runs/good/label", `{"reviewer":"reviewer-1","withdraw":true}`, http.StatusOK)
	for body, status := range map[string]int{
		`{"reviewer":"reviewer-1"}`: 400, `{"passed":true}`: 400, `{"reviewer":"reviewer-1","pased":true}`: 400,
		`{"reviewer":"reviewer-1","passed":false,"faults":[{"type":"wrong_tool","call":2}]}`: 400,
		`{"reviewer":"reviewer-1","passed":false,"fingerprint":"old"}`:                       409,
	} {
		s.postLabel("/runs/good/label", body, status)
	}
	s.wantPage("/runs/good", "Passed its task")
}

func TestJudgeAndTrialAreShown(t *testing.T) {
	s := refundSite(t)
	run, err := readRun(t.Context(), s.store, &telemetry.Run{Labels: shopRun("good", "")}, telemetry.RunQuery{})
	s.must(err)
	for kind, body := range map[telemetry.NoteKind]string{
		telemetry.NoteTrial: `{"number":2,"failure":"exit status 3","probes":[{"held":false,"actual":"still open"}]}`,
		telemetry.NoteJudgement: `{"model":"m1","fingerprint":"` + run.Fingerprint() + `","ruling":{"scores":{"grounding":4},` +
			`"faults":[{"type":"misread_data","call":1,"message":"took the wrong sum"}]}}`,
	} {
		span := telemetry.Span{Labels: run.Labels, Start: run.Start}
		s.must(s.options.Record(t.Context(), &telemetry.Note{Span: span, Kind: kind, Body: []byte(body)}))
	}
	s.wantPage("/runs/good", "Trial 2", "exit status 3", "still open", "model-labelled", "4 of 5", "took the wrong sum")
}

func BenchmarkRunOf5000Calls(b *testing.B) {
	s := newSite(b)
	s.addCalls(shopRun("long", ""), 5000, 64<<10)
	for b.Loop() {
		s.get("/runs/long?call=4321")
	}
}
