package recorder

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
)

// server is what is known of the server at the end of one route.
type server struct {
	route   *telemetry.Route
	opening sync.Once
	catalog *catalog.Catalog
	startup startup
	noted   atomic.Pointer[lastNoted]
}

func (r *Recorder) server(route *telemetry.Route) *server {
	found, ok := r.servers.Load(route.Identity)
	if !ok {
		found, _ = r.servers.LoadOrStore(route.Identity, &server{route: route})
	}
	s := found.(*server)
	s.opening.Do(func() {
		path := r.options.dataPath("tools", shortDigest("route", route.Identity)+".json")
		s.catalog = catalog.Open(path, r.options.redactTool, r.options.Log)
	})
	return s
}

// serverName prefers the user's name for a server to its own, which it may have given only to an earlier proxy.
func (r *Recorder) serverName(s *server, peers telemetry.Peers) string {
	if given := r.givenName(s.route); given != "" {
		return given
	}
	return cmp.Or(s.catalog.Name(label(peers.Server.Name)), label(s.route.Default))
}

func (r *Recorder) givenName(route *telemetry.Route) string {
	return cmp.Or(label(route.Name), r.options.Server)
}
