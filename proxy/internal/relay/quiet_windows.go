package relay

import (
	"net"
	"time"
)

// quietCheck trusts a socket that was in use a moment ago: Windows cannot look into one without waiting.
func quietCheck(net.Conn) func(idle time.Duration) bool {
	return func(idle time.Duration) bool { return idle < 100*time.Millisecond }
}
