package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

const rareSchema = `{"type":"object","oneOf":[{"maxProperties":9007199254740993}],"x-own":1}`

func connect(t *testing.T, url string) *Session {
	t.Helper()
	session, err := Connect(t.Context(), Server{URL: url}, "test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func serve(t *testing.T, handler http.Handler) string {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

func TestToolsAndResultsComeAsTheyWereSent(t *testing.T) {
	shop := server.NewMCPServer("shop", "1", server.WithPaginationLimit(2))
	for _, name := range []string{"a", "b", "c"} {
		shop.AddTool(mcp.NewToolWithRawSchema(name, "", json.RawMessage(rareSchema)),
			func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return mcp.NewToolResultStructured(json.RawMessage(`{"id":9007199254740993}`), "done"), nil
			})
	}
	old := serve(t, server.NewSSEServer(shop, server.WithUseFullURLForMessageEndpoint(false)))
	for url, legacy := range map[string]bool{serve(t, server.NewStreamableHTTPServer(shop)): false, old + "/sse": true} {
		session := connect(t, url)
		if session.Legacy() != legacy || !legacy && session.ProtocolVersion() != "2026-07-28" {
			t.Errorf("legacy is %v, at revision %s", session.Legacy(), session.ProtocolVersion())
		}
		tools, err := session.Tools(t.Context())
		if err != nil || len(tools) != 3 || string(tools[2].InputSchema) != rareSchema ||
			tools[2].Annotations != (telemetry.ToolHints{}) {
			t.Errorf("%+v, %v", tools, err)
		}
		if result, err := session.Call(t.Context(), "a", nil); !strings.Contains(string(result), "9007199254740993") {
			t.Errorf("%s, %v", result, err)
		}
		_, err = session.Call(t.Context(), "gone", nil)
		if refusal, ok := errors.AsType[*RPCError](err); !ok || refusal.Code != mcp.INVALID_PARAMS {
			t.Errorf("an unknown tool gave %v", err)
		}
	}
}

// handshaking is a server of revision 2025-11-25 that answers tools/list with page.
func handshaking(page func(cursor string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		reply := `"error":{"code":-32601,"message":"no such method"}`
		if request.Method == "initialize" {
			reply = `"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"old","version":"1"}}`
		} else if request.Method == "tools/list" && page != nil {
			reply = `"result":` + page(request.Params.Cursor)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, reply)
	}
}

func TestAWrongURLIsExplained(t *testing.T) {
	answering := func(status int) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(status)
		}))
	}
	private := httptest.NewTLSServer(http.NotFoundHandler())
	defer private.Close()
	hangingUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for url, want := range map[string]string{
		answering(404): "(HTTP 404); check its path", answering(405): "(HTTP 405); check its path",
		answering(200): "a web page", private.URL: "the server's ca", hangingUp: "http or https",
	} {
		if _, err := Connect(t.Context(), Server{URL: url}, "test"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnEmptyAnswerIsNotBlamedOnTheScheme(t *testing.T) {
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
	}))
	if _, err := Connect(t.Context(), Server{URL: url}, "test"); err == nil || strings.Contains(err.Error(), "https") {
		t.Errorf("got %v", err)
	}
}

func TestOddLists(t *testing.T) {
	always := func(page string) func(string) string { return func(string) string { return page } }
	for _, c := range []struct {
		page  func(string) string
		tools int
		err   string
	}{
		{nil, 0, ""},
		{always(`{"tools":[{"name":"a","inputSchema":"text"},{"name":"a","inputSchema":{"required":true}}]}`), 2, ""},
		{always(`{"tools":{}}`), 0, "malformed"},
		{always(`{"tools":[],"nextCursor":"x"}`), 0, "same cursor twice"},
		{func(cursor string) string { return `{"tools":[],"nextCursor":"x` + cursor + `"}` }, 0, "after 1000 pages"},
	} {
		tools, err := connect(t, serve(t, handshaking(c.page))).Tools(t.Context())
		if len(tools) != c.tools || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%d tools and %v, want %d and %q", len(tools), err, c.tools, c.err)
		}
	}
}

func TestEachTrialGetsItsOwnScratch(t *testing.T) {
	text := func(s string) yamlfile.EnvText { return yamlfile.EnvText{Text: s} }
	shared, err := Settings{fields{
		At: yamlfile.Position{File: filepath.Join("conf", "mcpcert.yaml")}, Cwd: text("{scratch}"),
		Command: []yamlfile.EnvText{text("files"), text("--in={scratch}")},
		Env:     map[string]yamlfile.EnvText{"DB": text("{scratch}/db")},
	}}.Expand()
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"/one", "/two"} {
		if s := shared.InScratch(dir); s.Dir != dir || s.Command[1] != "--in="+dir || s.Env["DB"] != dir+"/db" {
			t.Errorf("in %s: %+v", dir, s)
		}
	}
}
