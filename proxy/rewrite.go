package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/internal/access"
	"github.com/mcpcert/mcpcert/proxy/internal/httptap"
	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/proxy/internal/sse"
)

// keepClientOnProxy rewrites the URLs in a response that would lead the client straight to the server.
func (m *mount) keepClientOnProxy(x *relay.Exchange, target string, response *http.Response) {
	if len(response.Header["Location"]) > 0 || len(response.Header["Www-Authenticate"]) > 0 {
		response.Header = response.Header.Clone() // the next response may share it
	}
	header := response.Header
	if location := header["Location"]; len(location) == 1 {
		location[0] = m.throughProxy(x, target, location[0])
	}
	if m.public != nil {
		for i, challenge := range header["Www-Authenticate"] {
			header["Www-Authenticate"][i] = m.rewriteChallenge(x, target, challenge)
		}
	}
	if x.Request.Method != http.MethodGet || response.StatusCode != http.StatusOK || httptap.IsCompressed(header) {
		return
	}
	if m.rewritesMetadata(target) {
		m.rewriteMetadata(x, response)
	} else if httptap.IsEventStream(header) && response.ContentLength < 0 {
		response.Body = io.NopCloser(sse.RewriteEndpoint(response.Body, func(endpoint string) string {
			return m.throughProxy(x, target, endpoint)
		}))
	}
}

// throughProxy returns a reference that leads through the proxy to where the server's own reference leads. It changes
// none that does so already, and none to another origin.
func (m *mount) throughProxy(x *relay.Exchange, target, reference string) string {
	written, err := url.Parse(reference)
	if err != nil || written.Host == "" && m.prefix == "" && m.public == nil {
		return reference
	}
	base, err := url.Parse(m.url.Scheme + "://" + m.url.Host + target)
	if err != nil {
		return reference
	}
	meant := base.ResolveReference(written)
	if !m.isOwn(meant) {
		return reference
	}
	path := m.prefix + meant.RequestURI()
	if meant.Fragment != "" {
		path += "#" + meant.EscapedFragment()
	}
	if written.Host == "" && (m.public == nil || strings.Trim(m.public.Path, "/") == "") {
		return path
	}
	return m.base(x) + path
}

// isOwn allows for a server that does not know that it is behind TLS, or that has another name for loopback.
func (m *mount) isOwn(u *url.URL) bool {
	theirs, ours := hostname(u.Host), hostname(m.url.Host)
	if u.Scheme != "http" && u.Scheme != "https" || u.Scheme == "https" && m.url.Scheme == "http" {
		return false
	}
	if theirs != ours && (!access.IsLoopback(ours) || !access.IsLoopback(theirs) && theirs != "0.0.0.0") {
		return false
	}
	return u.Port() == m.url.Port() || strings.EqualFold(relay.Address(u), m.route.Address)
}

// base is the URL of the proxy as the client knows it.
func (m *mount) base(x *relay.Exchange) string {
	switch {
	case m.public != nil:
		return m.public.Scheme + "://" + m.public.Host + strings.TrimSuffix(m.public.EscapedPath(), "/")
	case x.Secure || x.Request.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + x.Request.Host
	}
	return "http://" + x.Request.Host
}

var metadataParameter = regexp.MustCompile(`(?i)\bresource_metadata\s*=\s*"?([^",\s]+)`)

func (m *mount) rewriteChallenge(x *relay.Exchange, target, challenge string) string {
	at := metadataParameter.FindStringSubmatchIndex(challenge)
	if at == nil {
		return challenge
	}
	return challenge[:at[2]] + m.throughProxy(x, target, challenge[at[2]:at[3]]) + challenge[at[3]:]
}

func (m *mount) rewritesMetadata(target string) bool {
	return m.public != nil && strings.Contains(target, wellKnown+"oauth-protected-resource")
}

// rewriteMetadata makes the "resource" of protected resource metadata the URL that clients dial.
func (m *mount) rewriteMetadata(x *relay.Exchange, response *http.Response) {
	const limit = 1 << 20
	document, err := io.ReadAll(io.LimitReader(response.Body, limit))
	if err != nil {
		// A body says only once that it broke off.
		response.Body = io.NopCloser(brokenOff{err})
		return
	}
	if len(document) == limit {
		response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(document), response.Body))
		return
	}
	var fields map[string]json.RawMessage
	var resource string
	if json.Unmarshal(document, &fields) == nil && json.Unmarshal(fields["resource"], &resource) == nil {
		dialled := m.base(x) + m.prefix
		if u, err := url.Parse(resource); err == nil && m.prefix == "" {
			dialled += u.EscapedPath()
		}
		// Neither can fail: these are a string, and JSON that was just read.
		fields["resource"], _ = json.Marshal(dialled)
		document, _ = json.Marshal(fields)
		response.Header.Del("Etag")
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(document)), int64(len(document))
	response.Header.Set("Content-Length", strconv.Itoa(len(document)))
}

type brokenOff struct{ err error }

func (b brokenOff) Read([]byte) (int, error) { return 0, b.err }
