package agent

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/baggage"

	"github.com/mcpcert/mcpcert/telemetry"
)

func endpointOf(t *testing.T, handler http.HandlerFunc) Endpoint {
	served := httptest.NewServer(handler)
	t.Cleanup(served.Close)
	return Endpoint{URL: served.URL + "/?k=" + secret, Headers: map[string]string{"X-Pass": secret, "baggage": "team=a"}}
}

func TestAnEndpointIsPostedTheTrial(t *testing.T) {
	trial := &Trial{
		Labels: telemetry.Labels{Agent: "shop", Release: "v 1+é,;=", Run: "r1", Task: "a\nb"}, Prompt: "hi",
		Servers: map[string]Server{"s": {Type: "http", URL: "http://127.0.0.1:1/s"}},
	}
	o, err := endpointOf(t, func(w http.ResponseWriter, r *http.Request) {
		const want = `{"agent":"shop","release":"v 1+é,;=","run":"r1","task":"a\nb","prompt":"hi","messages":` +
			`[{"role":"user","content":"hi"}],"mcpServers":{"s":{"type":"http","url":"http://127.0.0.1:1/s"}}}`
		body, _ := io.ReadAll(r.Body)
		bag, _ := baggage.Parse(r.Header.Get("Baggage"))
		if string(body) != want || r.Header.Get("Mcpcert-Run") != "r1" || r.Header.Get("X-Pass") != secret ||
			bag.Member("mcpcert.release").Value() != trial.Release || bag.Member("mcpcert.task").Value() != trial.Task ||
			bag.Member("team").Value() != "a" {
			t.Errorf("got %s with %v", body, r.Header)
		}
		fmt.Fprint(w, `{"answer": "hello", "cost": 0.5}`)
	}).Do(t.Context(), trial)
	if verdict(o, err) != "done: hi / hello" || *o.Cost != 0.5 {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestAnEndpointsReplies(t *testing.T) {
	const asJSON = "application/json; charset=utf-8"
	for _, c := range []struct {
		status           int
		kind, body, want string
	}{
		{200, "text/plain", " hello\n", "done: p / hello"},
		{200, "text/plain", `{"total": 3}`, `done: p / {"total": 3}`},
		{200, asJSON, `"hello"`, "done: p / hello"},
		{200, asJSON, `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`, "done: p / hello"},
		{204, asJSON, "", "done: p / "},
		{200, asJSON, `{"choices":[{"finish_reason":"length"}]}`, "failed: the agent ran out of tokens"},
		{200, asJSON, `{"answer":"so far","finished":false}`, "failed: the agent said that it did not finish"},
		{200, "text/plain", strings.Repeat("x", maxReply+1), "failed: the agent's reply is longer than 16 MiB"},
		{500, "text/plain", "boom " + secret, "failed: the agent answered HTTP 500 Internal Server Error: boom"},
		{200, asJSON, `{"choices":[{"finish_reason":"tool_calls"}]}`, "void: the agent's reply asks for tool calls"},
		{200, asJSON, `{"output":"hello"}`, "void: the agent's reply is neither"},
		{200, asJSON, `{"answer":"a","cost":"1"}`, "void: the agent's reply has a JSON string as its cost"},
		{200, "text/event-stream", "data: a\n\n", "void: the agent's reply is a stream"},
		{307, "text/plain", "", "void: the agent answered HTTP 307 Temporary Redirect; no redirect"},
		{401, "text/plain", secret, "void: the agent answered HTTP 401"},
		{403, "text/plain", "", "void: the agent answered HTTP 403"},
		{404, "text/plain", "", "void: the agent answered HTTP 404"},
		{422, asJSON, `{"input":"` + secret + `"}`, "void: the agent answered HTTP 422"},
	} {
		expect(t, verdict(endpointOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}).Do(t.Context(), &Trial{Prompt: "p"})), c.want)
	}
}

func TestAnEndpointThatDoesNotReply(t *testing.T) {
	dropping := endpointOf(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	expect(t, verdict(dropping.Do(t.Context(), &Trial{})), "failed: the agent dropped the connection")

	ctx, expire := untilExpired(t)
	slow := endpointOf(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		expire()
		<-r.Context().Done()
	})
	expect(t, verdict(slow.Do(ctx, &Trial{})), "failed: "+outOfTime)

	gone := httptest.NewServer(nil)
	gone.Close()
	expect(t, verdict(Endpoint{URL: gone.URL + "/" + secret}.Do(t.Context(), &Trial{})), "void: cannot reach the agent")
	expect(t, verdict(Endpoint{URL: "::" + secret}.Do(t.Context(), &Trial{})), "void: the agent's URL must start")
}
