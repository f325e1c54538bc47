package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/telemetry"
)

const wellKnown = "/.well-known/"

// mount is one server's place on the listener.
type mount struct {
	prefix     string // "/NAME", or empty when the server has the listener to itself
	url        *url.URL
	path       string // of its MCP endpoint
	public     *url.URL
	upstream   *relay.Upstream
	route      *telemetry.Route
	complaints rate.Sometimes
}

// mounts finds the server that a request is for.
type mounts struct {
	all        []*mount
	only       *mount // when there is just one
	byName     map[string]*mount
	public     *url.URL
	directions string
}

var mountName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.~-]*$`)

func newMounts(options HTTPOptions) (ms *mounts, err error) {
	ms = new(mounts)
	if options.PublicURL != "" {
		if ms.public, err = parseHTTPURL(options.PublicURL); err != nil {
			return nil, fmt.Errorf("the public URL %w", err)
		}
	}
	if options.Upstream != nil {
		ms.only, err = ms.add(*options.Upstream, "")
		return ms, err
	}
	if len(options.Mounted) == 0 {
		return nil, errors.New("no server to stand in front of")
	}
	ms.byName = map[string]*mount{}
	var prefixes []string
	for _, server := range options.Mounted {
		if !mountName.MatchString(server.Name) {
			return nil, fmt.Errorf("server %q: a name in a URL may have only letters, digits and _.~-", server.Name)
		}
		if ms.byName[server.Name], err = ms.add(server, "/"+server.Name); err != nil {
			return nil, fmt.Errorf("server %s: %w", server.Name, err)
		}
		prefixes = append(prefixes, "/"+server.Name)
	}
	if len(options.Mounted) == 1 {
		ms.only = ms.byName[options.Mounted[0].Name]
	}
	slices.Sort(prefixes)
	ms.directions = "no server is at this path; try " + strings.Join(prefixes, ", ")
	return ms, nil
}

func (ms *mounts) add(server Upstream, prefix string) (*mount, error) {
	u, err := parseHTTPURL(server.URL)
	if err != nil {
		return nil, fmt.Errorf("the upstream URL %w", err)
	}
	upstream, err := relay.NewUpstream(u, server.TLS)
	if err != nil {
		return nil, err
	}
	m := &mount{
		prefix: prefix, url: u, path: "/" + strings.TrimPrefix(u.EscapedPath(), "/"), public: ms.public, upstream: upstream,
		route: &telemetry.Route{
			Name: server.Name, Default: u.Host, Identity: identity(server.Name, server.URL),
			Transport: "tcp", Address: relay.Address(u),
		},
		complaints: rate.Sometimes{Interval: 10 * time.Second},
	}
	ms.all = append(ms.all, m)
	return m, nil
}

// parseHTTPURL keeps the URL out of its errors: it may hold a password or a key.
func parseHTTPURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case !strings.HasPrefix(strings.ToLower(text), "http://") && !strings.HasPrefix(strings.ToLower(text), "https://"):
		return nil, errors.New("must start with http:// or https://")
	case err != nil || u.Hostname() == "" || strings.ContainsAny(u.RawQuery, " "):
		return nil, errors.New("is not valid; check its host and port, and escape spaces and signs such as / and # in a password")
	}
	return u, nil
}

// find returns the server for a client's path and query, and what they are at that server.
func (ms *mounts) find(target string) (*mount, string) {
	path, query := target, ""
	if at := strings.IndexByte(target, '?'); at >= 0 {
		path, query = target[:at], target[at:]
	}
	m := ms.only
	if ms.byName != nil {
		if m, path = ms.findMounted(path, query != ""); m == nil {
			return nil, ""
		}
	}
	if m.url.RawQuery != "" && strings.TrimSuffix(path, "/") == strings.TrimSuffix(m.path, "/") {
		query = withDefaults(query, m.url.RawQuery)
	}
	return m, path + query
}

func (ms *mounts) findMounted(path string, hasQuery bool) (*mount, string) {
	// OAuth looks for /.well-known/KIND/PATH, and then for /.well-known/KIND.
	if rest, found := strings.CutPrefix(path, wellKnown); found {
		kind, about, _ := strings.Cut(rest, "/")
		if m, own := ms.findByName("/"+about, false); m != nil {
			return m, wellKnown + kind + strings.TrimSuffix(own, "/")
		}
		return ms.only, path
	}
	return ms.findByName(path, hasQuery)
}

func (ms *mounts) findByName(path string, hasQuery bool) (*mount, string) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	m := ms.byName[name]
	if m != nil && (path == m.prefix || rest == "" && !hasQuery) {
		return m, m.path
	}
	return m, "/" + rest
}

// withDefaults adds to a query, which is empty or starts with "?", the parameters that it does not have.
func withDefaults(query, defaults string) string {
	given, _ := url.ParseQuery(strings.TrimPrefix(query, "?"))
	for parameter := range strings.SplitSeq(defaults, "&") {
		key, _, _ := strings.Cut(parameter, "=")
		key, _ = url.QueryUnescape(key)
		switch {
		case given.Has(key):
		case len(query) > len("?"):
			query += "&" + parameter
		default:
			query = "?" + parameter
		}
	}
	return query
}

// outbound leaves the request's own header as it is, since the recorder reads it.
func (m *mount) outbound(r *http.Request, target string) relay.Outbound {
	out := relay.Outbound{To: m.upstream, Target: target, Header: r.Header}
	if m.url.User != nil && len(r.Header["Authorization"]) == 0 {
		out.Header = out.Header.Clone()
		out.Header.Set("Authorization", relay.BasicAuthorization(m.url.User))
	}
	if m.rewritesMetadata(target) {
		out.Header = out.Header.Clone()
		out.Header.Del("Accept-Encoding")
	}
	return out
}
