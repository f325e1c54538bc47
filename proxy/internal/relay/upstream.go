package relay

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	// maxIdle is under the minute after which many load balancers forget a connection.
	maxIdle = 50 * time.Second
)

// Upstream is an origin that requests can be sent to.
type Upstream struct {
	host    string // as in a Host header
	address string
	tls     *tls.Config // nil for plain HTTP
	tunnel  *url.URL    // the forward proxy that leads there, if any
}

// NewUpstream returns the origin of an http or https URL. An https one is reached through HTTPS_PROXY, if that
// applies to it, and is checked against config, which may be nil.
func NewUpstream(origin *url.URL, config *tls.Config) (*Upstream, error) {
	u := &Upstream{host: origin.Host, address: Address(origin)}
	if origin.Scheme != "https" {
		return u, nil
	}
	u.tls = cmp.Or(config, new(tls.Config)).Clone()
	u.tls.ServerName, u.tls.NextProtos = origin.Hostname(), []string{"http/1.1"}
	u.tls.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	var err error
	u.tunnel, err = http.ProxyFromEnvironment(&http.Request{URL: origin})
	if err != nil || u.tunnel != nil && u.tunnel.Scheme != "http" {
		return nil, errors.New("HTTPS_PROXY must be an http:// URL")
	}
	return u, nil
}

// Address returns the host and port of an http or https URL.
func Address(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

// BasicAuthorization returns the header value for the name and password in a URL.
func BasicAuthorization(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

func (u *Upstream) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address := u.address
	if u.tunnel != nil {
		address = Address(u.tunnel)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil || u.tls == nil {
		return conn, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if u.tunnel != nil {
		err = u.openTunnel(conn)
	}
	secure := tls.Client(conn, u.tls)
	if err == nil {
		err = secure.HandshakeContext(ctx)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}

func (u *Upstream) openTunnel(conn net.Conn) error {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: u.address}, Host: u.address, Header: http.Header{},
	}
	if u.tunnel.User != nil {
		request.Header.Set("Proxy-Authorization", BasicAuthorization(u.tunnel.User))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("HTTPS_PROXY answered %s", response.Status)
	}
	return err
}

// upstreamLink is a connection to an upstream.
type upstreamLink struct {
	*link
	to        *Upstream
	quiet     func(idle time.Duration) bool
	responses responseReader
	idleSince time.Time
	idleLimit time.Duration
}

func newUpstreamLink(to *Upstream, conn net.Conn) *upstreamLink {
	l := newLink(conn)
	return &upstreamLink{link: l, to: to, quiet: quietCheck(l.socket())}
}

// rest notes that the connection is idle after a response, and how long the server will keep it so.
func (l *upstreamLink) rest(header http.Header) {
	l.idleSince, l.idleLimit = time.Now(), maxIdle
	if _, hint, found := strings.Cut(strings.Join(header["Keep-Alive"], ","), "timeout="); found {
		hint, _, _ = strings.Cut(hint, ",")
		if seconds, err := strconv.Atoi(strings.TrimSpace(hint)); err == nil {
			l.idleLimit = min(maxIdle, time.Duration(seconds)*time.Second*3/4)
		}
	}
}

// usable reports whether an idle connection is still open. A request is never sent twice, since a tool may have run,
// so this is settled before it is sent at all.
func (l *upstreamLink) usable() bool {
	idle := time.Since(l.idleSince)
	if idle > l.idleLimit || l.in.Buffered() > 0 {
		return false
	}
	if l.quiet(idle) {
		return true
	}
	// What has come may be only TLS's own housekeeping.
	_ = l.conn.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := l.in.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded) && l.conn.SetReadDeadline(time.Time{}) == nil
}
