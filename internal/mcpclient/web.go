package mcpclient

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
)

func (s *Session) webClient() (*http.Client, error) {
	config, err := s.server.TLS()
	if err != nil {
		return nil, err
	}
	way := &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	return &http.Client{Transport: statusNoter{way, &s.lastStatus}, CheckRedirect: stayAtOrigin}, nil
}

type statusNoter struct {
	*http.Transport
	last *atomic.Int32
}

func (n statusNoter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.Transport.RoundTrip(request)
	if err == nil {
		n.last.Store(int32(response.StatusCode))
	}
	return response, err
}

// stayAtOrigin keeps the configured headers, which are credentials, from any other server.
func stayAtOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(earlier) > 5 {
		return fmt.Errorf("the server redirects to %s://%s; give that as its url if you trust it", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// blameURL words the failures of a handshake that most often come from how the server's URL was given.
func (s *Session) blameURL(err error) error {
	switch {
	case strings.Contains(err.Error(), "unexpected content type: text/html"): // the library has no type for it
		return errors.New("this URL serves a web page, and no MCP server; check its path")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return errors.New("the server's certificate is from an unknown authority; give that as the server's ca in mcpcert.yaml")
	case s.lastStatus.Load() == 0 && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		return errors.New("the server closed the connection; check whether its URL should start with http or https")
	}
	return err
}
