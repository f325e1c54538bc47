package mock_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// request goes straight to the handler. headers are names and values in turn.
func request(h http.Handler, method, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "http://127.0.0.1/mcp", strings.NewReader(body)), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		if r.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	h.ServeHTTP(w, r)
	return w
}

func modernHeaders(method string, more ...string) []string {
	return append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", "get"}, more...)
}

func TestSessionsDoNotDisturbEachOther(t *testing.T) {
	h := threeRuns(t).serve().Handler()
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			session := request(h, http.MethodPost, initialize).Header().Get("Mcp-Session-Id")
			headers := []string{"Mcp-Session-Id", session, "Mcpcert-Run", "b"}
			for _, want := range []string{"b1", "b2"} {
				holds(t, request(h, http.MethodPost, callMessage("", get1), headers...).Body.String(), textResult(want))
			}
			equal(t, request(h, http.MethodDelete, "", headers...).Code, http.StatusNoContent)
			equal(t, request(h, http.MethodPost, listTools, headers...).Code, http.StatusNotFound)
		})
	}
	clients.Wait()
}

func TestWithNoSessionARunStartsAgainAtItsEndOrAtDiscovery(t *testing.T) {
	h := threeRuns(t).serve().Handler()
	var texts []string
	ask := func(calls ...string) {
		for _, call := range calls {
			reply := request(h, http.MethodPost, callMessage(modernMeta, call), modernHeaders("tools/call", "Mcpcert-Run", "b")...)
			texts = append(texts, said(t, reply.Body.String()))
		}
	}
	ask(get1, get1, get2, get1)
	discover := `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":{` + modernMeta + `}}}`
	found := request(h, http.MethodPost, discover, modernHeaders("server/discover", "Mcpcert-Run", "b")...)
	holds(t, found.Body.String(), mockInfo)
	ask(get1)
	request(h, http.MethodPost, discover, modernHeaders("server/discover", "Mcpcert-Run", "a")...)
	ask(get1)
	equal(t, strings.Join(texts, " "), "b1 b2 b3 b1 b1 b2")
}

func TestHTTPStatuses(t *testing.T) {
	h := threeRuns(t).serve().Handler()
	modernCall := callMessage(modernMeta, get1)
	for name, c := range map[string]struct {
		body    string
		headers []string
		status  int
	}{
		"notification":   {`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil, 202},
		"not JSON":       {"{", nil, 400},
		"foreign host":   {listTools, []string{"Host", "shop.example"}, 403},
		"foreign origin": {listTools, []string{"Origin", "https://shop.example"}, 403},
		"own origin":     {listTools, []string{"Origin", "http://localhost:6274"}, 200},
		"no revision":    {modernCall, nil, 400},
		"other revision": {listTools, []string{"Mcp-Protocol-Version", "2099"}, 400},
		"other method":   {modernCall, modernHeaders("ping"), 400},
		"other name":     {modernCall, modernHeaders("tools/call", "Mcp-Name", "cancel"), 400},
		"encoded name":   {modernCall, modernHeaders("tools/call", "Mcp-Name", "=?base64?Z2V0?="), 200},
		"no such method": {strings.Replace(modernCall, "tools/call", "prompts/get", 1), modernHeaders("prompts/get"), 404},
	} {
		if got := request(h, http.MethodPost, c.body, c.headers...); got.Code != c.status {
			t.Errorf("%s: %d %s, want %d", name, got.Code, got.Body, c.status)
		}
	}
	equal(t, request(h, http.MethodGet, "").Code, http.StatusMethodNotAllowed)
}
