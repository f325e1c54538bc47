package agent

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/modeltest"
	"github.com/mcpcert/mcpcert/telemetry"
)

func addTool(s *server.MCPServer, name string, answer func(context.Context) *mcp.CallToolResult, options ...mcp.ToolOption) {
	s.AddTool(mcp.NewTool(name, options...), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return answer(ctx), nil
	})
}

func saying(text string) func(context.Context) *mcp.CallToolResult {
	return func(context.Context) *mcp.CallToolResult { return mcp.NewToolResultText(text) }
}

func newShop() *server.MCPServer {
	s := server.NewMCPServer("shop", "1", server.WithInstructions("Log in first."), server.WithToolCapabilities(true))
	addTool(s, "search", saying("boots"))
	addTool(s, "orders.list", saying(strings.Repeat("é", 50_000)))
	addTool(s, "refund", func(context.Context) *mcp.CallToolResult { return mcp.NewToolResultError("too late") })
	addTool(s, "login", func(context.Context) *mcp.CallToolResult {
		addTool(s, "account", saying("Ann"))
		s.DeleteTools("login")
		return mcp.NewToolResultText("in")
	})
	addTool(s, "die", func(context.Context) *mcp.CallToolResult { os.Exit(1); return nil })
	return s
}

func overStdio(part string) Server { return Server{Command: os.Args[0], Args: playing(part)[1:]} }

func overHTTP(t *testing.T, s *server.MCPServer) Server {
	served := httptest.NewServer(server.NewStreamableHTTPServer(s))
	t.Cleanup(served.Close)
	return Server{Type: "http", URL: served.URL}
}

func builtIn(t *testing.T, api string, replies ...modeltest.Reply) (BuiltIn, *modeltest.Server) {
	t.Helper()
	settings, served := startModel(t, api, modeltest.Script(replies...))
	chat, err := model.NewChat(settings)
	if err != nil {
		t.Fatal(err)
	}
	return BuiltIn{Model: chat, Instructions: "Be brief.", MaxTurns: 4}, served
}

// calling takes each call as a name, and perhaps a space and its arguments.
func calling(calls ...string) (r modeltest.Reply) {
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		r.Calls = append(r.Calls, modeltest.Call{Name: name, Arguments: arguments})
	}
	return r
}

func offered(r modeltest.Request) string {
	var all []string
	for _, tool := range r.Tools {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}

func TestTheBuiltInAgentUsesItsServers(t *testing.T) {
	wiki := server.NewMCPServer("wiki", "1")
	addTool(wiki, "search", saying("a page"))
	for _, api := range modeltest.APIs {
		agent, served := builtIn(t, api,
			calling("shop__search", "my_wiki__search", "search", "refund", "refunds", `refund {"id":`, "orders_list", "login"),
			calling("account", "login"), calling("die"), modeltest.Reply{Text: "<think>hm</think> Done."})
		servers := map[string]Server{"shop": overStdio("serve"), "my wiki": overHTTP(t, wiki)}
		o, err := agent.Do(t.Context(), &Trial{Prompt: "p", Servers: servers})
		const want = "done: p / +search+search+refund+refunds+orders.list+login / +account+login / +die / Done."
		if got := verdict(o, err); got != want || *o.Cost != 4 {
			t.Fatalf("%s: got %q", api, got)
		}
		requests := served.Requests()
		expect(t, offered(requests[0]), "my_wiki__search die login orders_list refund shop__search")
		expect(t, offered(requests[1]), "my_wiki__search account die orders_list refund shop__search")
		expect(t, requests[0].System, "Be brief.\n\nThe server \"shop\" says this of its tools:\nLog in first.")
		expect(t, o.Messages[0].Text.Text, requests[0].System)
		results := requests[3].Results
		for i, want := range []string{
			"false boots", "false a page", `true several servers have "search"`, "true too late",
			"true tool 'refunds' not found", "true the arguments must be one JSON object", "false éé", "false in",
			"false Ann", "true tool 'login' not found", "true the server exited",
		} {
			expect(t, fmt.Sprint(results[i].Failed, " ", results[i].Text), want)
		}
		if long := results[6].Text; !strings.HasSuffix(long, "é\n[cut: this is the first 21000 of 100000 bytes]") {
			t.Errorf("a huge result has %d bytes", len(long))
		}
	}
}

func TestReadsOfOneToolGoAtOnce(t *testing.T) {
	s, meeting := server.NewMCPServer("s", "1"), make(chan struct{})
	addTool(s, "meet", func(ctx context.Context) *mcp.CallToolResult {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		case <-ctx.Done():
		}
		return mcp.NewToolResultText("met")
	}, mcp.WithReadOnlyHintAnnotation(true))
	agent, _ := builtIn(t, "openai", calling("meet", "meet"), modeltest.Reply{Text: "ok"})
	trial := &Trial{Prompt: "p", Servers: map[string]Server{"s": overHTTP(t, s)}}
	expect(t, verdict(agent.Do(t.Context(), trial)), "done: p / +meet+meet / ok")
}

func TestTheBuiltInAgentsEndings(t *testing.T) {
	trial := &Trial{Prompt: "p", Servers: map[string]Server{"shop": overHTTP(t, newShop())}}
	for _, api := range modeltest.APIs {
		for want, reply := range map[string]modeltest.Reply{
			"failed: the agent was cut off at its limit of turns (4)": calling("search"),
			"failed: the model's context is full":                     {Status: 400, Text: "prompt is too long"},
			"failed: the model's reply was cut off":                   {CutOff: true, Calls: calling("die").Calls},
			"void: the agent's model: HTTP 503":                       {Status: 503},
			"void: the agent's model: the model cannot be used":       {Status: 401},
			"done: p / ": {Refused: true},
		} {
			agent, _ := builtIn(t, api, reply)
			expect(t, verdict(agent.Do(t.Context(), trial)), want)
		}
	}
}

func TestAServerThatFailsTheBuiltInAgent(t *testing.T) {
	agent, _ := builtIn(t, "openai", calling("stall", "stall"))
	trial := &Trial{Prompt: "p", Servers: map[string]Server{"a": overStdio("serve"), "b": overStdio("crash")}}
	expect(t, verdict(agent.Do(t.Context(), trial)), `failed: server "b" did not start: `)

	ctx, expire := untilExpired(t)
	s := server.NewMCPServer("s", "1")
	addTool(s, "stall", func(ctx context.Context) *mcp.CallToolResult {
		expire()
		<-ctx.Done()
		return mcp.NewToolResultText("late")
	})
	trial.Servers = map[string]Server{"s": overHTTP(t, s)}
	o, err := agent.Do(ctx, trial)
	if verdict(o, err) != "failed: "+outOfTime || said(o) != "p / +stall" {
		t.Errorf("got %+v, %v", o, err)
	}
	trial.Servers = map[string]Server{"s": overStdio("echo")}
	expect(t, verdict(agent.Do(ctx, trial)), `failed: server "s" did not start in time`)
}

func TestNamesAreLegalUniqueAndLeadBack(t *testing.T) {
	long := strings.Repeat("x", 50)
	own := []string{"a.b", "a_b", "a/b", "", "検索", long + "1" + long, long + "2" + long}
	l := &link{name: "s"}
	for _, name := range slices.Concat(own, own) {
		l.tools = append(l.tools, telemetry.Tool{Name: name})
	}
	var n names
	var got []string
	for i, tool := range n.offer([]*link{l}) {
		got = append(got, tool.Name)
		if r, err := n.find(tool.Name, nil); err != nil || r.tool != own[i] {
			t.Errorf("%s leads to %q, %v", tool.Name, r.tool, err)
		}
	}
	want := []string{"a_b_2", "a_b", "a_b_3", "tool", "__", strings.Repeat("x", 64), strings.Repeat("x", 62) + "_2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestResultsBecomeText(t *testing.T) {
	for raw, want := range map[string]string{
		`{"content":[],"structuredContent":{"n":9007199254740993}}`:                         `{"n":9007199254740993}`,
		`{"content":[{"type":"text","text":"{\"n\": 1}"}],"structuredContent":{"n":1}}`:     `{"n": 1}`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"content":"hi"}}`:    "hi",
		`{"content":[{"type":"text","text":"Found one."}],"structuredContent":{"id":"W1"}}`: "Found one.\n{\"id\":\"W1\"}",
		`{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]}`:               "[image image/png, not shown]",
		`{"content":[{"type":"resource","resource":{"uri":"a:b","text":"inner"}}]}`:         "inner",
		`{"content":[{"type":"resource_link","uri":"a:b"}]}`:                                "[a link to a:b]",
		`{"content":"odd"}`: `{"content":"odd"}`,
	} {
		if got, _ := readResult([]byte(raw)); got != want {
			t.Errorf("%s: got %q", raw, got)
		}
	}
}
