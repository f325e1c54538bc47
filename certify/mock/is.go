package mock

import (
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Is reports whether a server says that it is a mock, whose tools change nothing.
func Is(server mcp.Implementation) bool { return server.Version == telemetry.MockVersion }
