package relay

import (
	"net"
	"time"
)

// quiet trusts a socket that was in use a moment ago: Windows cannot look into one without waiting.
func quiet(_ net.Conn, idle time.Duration) bool { return idle < 100*time.Millisecond }
