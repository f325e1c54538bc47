package demo

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// ShopHandler serves the shop at /mcp to any number of agents. Its orders never change. A read takes about latency,
// a write three times that, and a few calls take much longer.
func ShopHandler(latency time.Duration) http.Handler {
	slowly := func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			usual := float64(latency)
			if name := request.Params.Name; name == "create_return" || name == "cancel_order" || name == "update_ticket" {
				usual *= 3
			}
			Pause(ctx, time.Duration(usual*(1+rand.ExpFloat64())/2))
			return next(ctx, request)
		}
	}
	shop := newShopServer(&shop{forgets: true}, server.WithToolHandlerMiddleware(slowly))
	routes := http.NewServeMux()
	routes.Handle("/mcp", server.NewStreamableHTTPServer(shop))
	return routes
}
