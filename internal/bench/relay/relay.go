// Package relay holds the Go proxies that mcpcert is compared with. Neither records anything.
package relay

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// keepAlive keeps a connection for each of the benchmark's, where Go's default keeps two.
func keepAlive() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
}

// ReverseProxy is the standard library's proxy, set up as well as it can be.
func ReverseProxy(upstream *url.URL) http.Handler {
	origin := &url.URL{Scheme: upstream.Scheme, Host: upstream.Host}
	proxy := &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(origin) },
		Transport:  keepAlive(),
		BufferPool: &buffers{},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Without it, replies of a fast upstream are cut short. HTTP/1 always has it to give.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}

const bufferSize = 64 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }

// SDK is an mcp-go server that hands each tool call to an mcp-go client.
func SDK(ctx context.Context, upstream *url.URL) (http.Handler, error) {
	way, err := transport.NewStreamableHTTP(upstream.String(),
		transport.WithHTTPBasicClient(&http.Client{Transport: keepAlive()}))
	if err != nil {
		return nil, err
	}
	back := client.NewClient(way, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	if err := back.Start(ctx); err != nil {
		return nil, err
	}
	if _, err := back.Initialize(ctx, mcp.InitializeRequest{}); err != nil {
		return nil, err
	}
	list, err := back.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	front := server.NewMCPServer("relay", "1.0")
	for _, tool := range list.Tools {
		front.AddTool(tool, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return back.CallTool(ctx, mcp.CallToolRequest{Params: request.Params})
		})
	}
	return server.NewStreamableHTTPServer(front), nil
}
