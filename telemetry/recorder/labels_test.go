package recorder

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent = "00-" + traceID + "-00f067aa0ba902b7-01"
)

func allLabels(value string) telemetry.Labels {
	return telemetry.Labels{Agent: value, Release: value, Run: value, Task: value}
}

func baggageOf(value string) string {
	return strings.ReplaceAll("broken, mcpcert.agent=V,mcpcert.release=V;p=1, mcpcert.run=V,mcpcert.task=V", "V", value)
}

func TestEachLabelComesFromTheFirstPlaceThatGivesIt(t *testing.T) {
	request := telemetry.Request{
		Labels: allLabels("meta"), Baggage: baggageOf("meta%20baggage"),
		Header: http.Header{"Baggage": {"a=b", baggageOf("baggage")}},
		Peers:  telemetry.Peers{Client: telemetry.Peer{Name: "sdk", Version: "1.2"}},
	}
	for _, name := range []string{"agent", "release", "run", "task"} {
		request.Header.Set("mcpcert-"+name, "header")
	}
	s := newScene(t, Options{Labels: allLabels("flag")})
	for _, step := range []struct {
		want   string
		remove func()
	}{
		{"meta", func() { request.Labels = allLabels(" ") }},
		{"meta baggage", func() { request.Baggage = "" }},
		{"baggage", func() { request.Header.Del("Baggage") }},
		{"header", func() { request.Header = nil }},
		{"flag", func() {}},
	} {
		call := s.exchange(request, ok)
		equal(t, "labels", call.Labels, allLabels(step.want))
		equal(t, "fallbacks", call.Fallbacks, 0)
		step.remove()
	}

	request.Labels = telemetry.Labels{Run: "r"}
	call := newScene(t, Options{Labels: telemetry.Labels{Agent: "flag"}}).exchange(request, ok)
	equal(t, "mixed labels", call.Labels, telemetry.Labels{Agent: "flag", Release: "1.2", Run: "r"})
	equal(t, "fallbacks", call.Fallbacks, telemetry.ReleaseFallback)

	call = newScene(t, Options{}).exchange(telemetry.Request{Labels: request.Labels}, ok)
	equal(t, "a nameless client", call.Labels, telemetry.Labels{Agent: "unknown", Release: "unknown", Run: "r"})
	equal(t, "fallbacks", call.Fallbacks, telemetry.AgentFallback|telemetry.ReleaseFallback)
}

func TestRunFallsBackToIDsThatClientsSend(t *testing.T) {
	request := telemetry.Request{Conversation: "codex-meta", Header: http.Header{
		"Baggage": {"gen_ai.conversation.id=chat"}, "Agent-Session-Id": {"session"}, "Traceparent": {traceparent},
		"X-Codex-Turn-Metadata": {`{"session_id": "codex-session", "thread_id": "codex-thread"}`},
	}}
	s := newScene(t, Options{Labels: telemetry.Labels{Agent: "a", Release: "1"}})
	for _, step := range []struct {
		want   string
		remove func()
	}{
		{"chat", func() { request.Header.Del("Baggage") }},
		{"session", func() { request.Header.Del("Agent-Session-Id") }},
		{"codex-meta", func() { request.Conversation = "" }},
		{"codex-thread", func() { request.Header.Set("X-Codex-Turn-Metadata", `{"session_id": "codex-session"}`) }},
		{"codex-session", func() { request.Header.Set("X-Codex-Turn-Metadata", `{`) }},
		{traceID, func() { request.Header.Set("Traceparent", "00-nonsense") }},
	} {
		call := s.exchange(request, ok)
		equal(t, "run", call.Run, step.want)
		equal(t, "fallbacks", call.Fallbacks, 0)
		step.remove()
	}
	equal(t, "with no id", s.exchange(request, ok).Fallbacks, telemetry.RunInferred|telemetry.RunUnordered)
}

func TestParentIsTheTraceparentElseTheRunSharesATrace(t *testing.T) {
	s := newScene(t, Options{})
	other := http.Header{"Traceparent": {"00-" + strings.Repeat("1", 32) + "-1111111111111111-00"}}
	call := s.exchange(telemetry.Request{Traceparent: traceparent, Header: other}, ok)
	equal(t, "parent in _meta", call.TraceID.String()+call.ParentID.String(), traceID+"00f067aa0ba902b7")
	call = s.exchange(telemetry.Request{Traceparent: "bad", Header: other}, ok)
	equal(t, "parent in the header", call.ParentID.String(), "1111111111111111")

	in := func(run string) *telemetry.Call {
		return newScene(t, Options{}).exchange(telemetry.Request{Labels: telemetry.Labels{Run: run}}, ok)
	}
	first, second, third := in("a"), in("a"), in("b")
	if first.TraceID != second.TraceID || first.TraceID == third.TraceID || first.SpanID == second.SpanID ||
		!first.TraceID.IsValid() || first.ParentID.IsValid() {
		t.Errorf("spans of the runs a, a and b: %+v, %+v, %+v", first.Span, second.Span, third.Span)
	}
}

func TestLabelsAreBoundedValidAndStayApart(t *testing.T) {
	s, long := newScene(t, Options{}), strings.Repeat("é", 1<<19)
	one := s.exchange(telemetry.Request{Labels: allLabels(long + "1"), Name: long, ID: long}, ok)
	two := s.exchange(telemetry.Request{Labels: allLabels(long + "2"), Name: "a\xff"}, ok)
	for _, text := range []string{one.Agent, one.Release, one.Run, one.Task, one.Tool, one.RequestID, two.Tool} {
		if len(text) > maxLabel || !utf8.ValidString(text) {
			t.Errorf("recorded %d bytes: %.300q", len(text), text)
		}
	}
	if one.Run == two.Run {
		t.Errorf("two long ids both became %s", one.Run)
	}
}

func TestInferredRunOverHTTP(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{})
		after := func(pause time.Duration, client string) string {
			time.Sleep(pause)
			return s.exchange(telemetry.Request{Client: client}, ok).Run
		}
		first := after(0, "a")
		equal(t, "another client shares it", after(0, "b") == first, false)
		equal(t, "after 4 minutes", after(4*time.Minute, "a"), first)
		equal(t, "after 8 minutes", after(4*time.Minute, "a"), first)
		second := after(4*time.Minute, "a")
		equal(t, "it outlasts 10 minutes", second == first, false)
		time.Sleep(3 * time.Minute)
		equal(t, "a ping's run", s.exchange(telemetry.Request{Client: "a", Method: "ping"}, ok).Run, second)
		equal(t, "a ping keeps it going", after(3*time.Minute, "a") == second, false)
	})
}

func TestStdioProxiesOfOneClientShareTheirRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := Options{DataDir: t.TempDir()}
		proxy := func() *scene {
			s := newScene(t, options)
			s.route.Transport = "pipe"
			return s
		}
		after := func(pause time.Duration, s *scene) string {
			time.Sleep(pause)
			return s.call("a", "", ok).Run
		}
		a, b := proxy(), proxy()
		first := after(0, a)
		equal(t, "fallbacks", a.calls[0].Fallbacks&^(telemetry.AgentFallback|telemetry.ReleaseFallback), telemetry.RunInferred)
		for range 4 {
			equal(t, "the second proxy's run", after(4*time.Minute, b), first)
		}
		equal(t, "the first's, which alone had paused", after(time.Minute, a), first)

		end := a.begin(telemetry.Request{})
		time.Sleep(20 * time.Minute)
		end(ok)
		equal(t, "after a long call", after(time.Minute, b), first)

		second := after(6*time.Minute, b)
		equal(t, "a pause of all keeps the run", second == first, false)
		equal(t, "the first proxy's next run", after(time.Millisecond, a), second)
		equal(t, "a proxy that starts late", after(time.Minute, proxy()), second)
		ofTask := a.exchange(telemetry.Request{Labels: telemetry.Labels{Task: "t"}}, ok)
		equal(t, "another task shares it", ofTask.Run == second, false)
	})
}
