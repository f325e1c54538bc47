// Sdkserver is an MCP server for tests, on the official Go SDK. It speaks stdio, or with -http listens on a loopback
// port and prints its URL: /mcp is Streamable HTTP with sessions, /stateless is without, and /sse is HTTP+SSE.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	overHTTP := flag.Bool("http", false, "listen on a loopback port")
	flag.Parse()
	server := mcp.NewServer(&mcp.Implementation{Name: "sdkserver", Version: "1.0"}, nil)
	addTools(server)
	if *overHTTP {
		log.Fatal(serveHTTP(server))
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func serveHTTP(server *mcp.Server) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	always := func(*http.Request) *mcp.Server { return server }
	resumable := &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}
	stateless := &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(always, resumable))
	mux.Handle("/stateless", mcp.NewStreamableHTTPHandler(always, stateless))
	mux.Handle("/sse", mcp.NewSSEHandler(always, nil))
	fmt.Printf("listening at http://%s\n", listener.Addr())
	return http.Serve(listener, mux)
}
