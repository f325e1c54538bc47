package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type note struct {
	Text string `json:"text" jsonschema:"what the note says"`
}

func serveNotes(overHTTP bool) error {
	delay, _ := time.ParseDuration(os.Getenv("NOTES_DELAY"))
	time.Sleep(delay)
	server := newNotes()
	if !overHTTP {
		return server.Run(context.Background(), &mcp.StdioTransport{})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	always := func(*http.Request) *mcp.Server { return server }
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(always, nil))
	stateless := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	mux.Handle("/stateless", mcp.NewStreamableHTTPHandler(always, stateless))
	mux.Handle("/moved", http.RedirectHandler("http://"+listener.Addr().String()+"/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/sse", mcp.NewSSEHandler(always, nil))
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, mux)
}

func newNotes() *mcp.Server {
	var mu sync.Mutex
	var notes []string
	all := func(added ...string) (*mcp.CallToolResult, any, error) {
		mu.Lock()
		defer mu.Unlock()
		notes = append(notes, added...)
		text := fmt.Sprintf("%d in all: %s", len(notes), strings.Join(notes, ", "))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "notebook", Version: "2.1.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "add_note", Description: "Keep a note."},
		func(_ context.Context, _ *mcp.CallToolRequest, n note) (*mcp.CallToolResult, any, error) {
			if n.Text == "lost" { // a write that succeeds and changes nothing
				return all()
			}
			return all(n.Text)
		})
	readers := map[string]string{"list_notes": "Show every note.", "search_notes": ""} // one for lint to find
	if os.Getenv("NOTES_DESCRIBED") != "" {
		delete(readers, "search_notes")
	}
	for name, description := range readers {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) { return all() })
	}
	return server
}
