package proxy

import (
	"io"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Streams stands between a client and a stdio server that somebody else has started.
type Streams struct {
	Options
	Route *telemetry.Route
	// Each end is closed, if it can be, when its direction ends.
	FromClient, FromServer io.Reader
	ToClient, ToServer     io.Writer
}

// Run relays until both directions have ended.
func (s *Streams) Run() {
	relay := newStdioRelay(s.ledger(), s.Route)
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		relay.pump(s.ToServer, s.FromClient, false)
	}()
	relay.pump(s.ToClient, s.FromServer, true)
	<-sent
	relay.close("the server exited before it answered")
}
