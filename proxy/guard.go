package proxy

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/access"
)

// guard keeps web pages away from a loopback listener. The server cannot do that itself any more, since the Host
// that it gets is its own.
type guard struct {
	off     bool
	own     string // the listener's address, which most requests name
	allowed []string
}

func newGuard(listening net.Addr, allowed []string, public *url.URL) *guard {
	g := &guard{off: !access.IsLoopback(listening.String()), own: listening.String()}
	for _, host := range allowed {
		g.allowed = append(g.allowed, hostname(host))
	}
	if public != nil {
		g.allowed = append(g.allowed, hostname(public.Host))
	}
	return g
}

// refusal says why a request is not let through, or nothing.
func (g *guard) refusal(r *http.Request) string {
	const advice = "%s %.100q is foreign to this loopback listener; --allow-host lets it in"
	if g.off {
		return ""
	}
	if r.Host != "" && r.Host != g.own && !g.allows(r.Host) {
		return fmt.Sprintf(advice, "Host", r.Host)
	}
	for _, origin := range r.Header["Origin"] {
		if u, err := url.Parse(origin); err != nil || !g.allows(u.Host) {
			return fmt.Sprintf(advice, "Origin", origin)
		}
	}
	return ""
}

func (g *guard) allows(host string) bool {
	name := hostname(host)
	return access.IsLoopback(name) || slices.Contains(g.allowed, name)
}

func hostname(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }
