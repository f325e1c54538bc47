package proxy

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestMountedServersKeepTheirOwnPaths(t *testing.T) {
	mounts := must(newMounts(HTTPOptions{Mounted: []Upstream{
		{Name: "shop", URL: "https://shop.example/v1/mcp?key=k"}, {Name: "docs", URL: "http://docs.example"},
	}}))
	for target, want := range map[string]string{
		"/shop":              "shop /v1/mcp?key=k",
		"/shop/":             "shop /v1/mcp?key=k",
		"/shop?a=1":          "shop /v1/mcp?a=1&key=k",
		"/shop/v1/mcp/?key=": "shop /v1/mcp/?key=",
		"/shop/messages?s=1": "shop /messages?s=1",
		"/shop/?s=1":         "shop /?s=1",
		"/docs":              "docs /",
		"/.well-known/oauth-protected-resource/shop": "shop /.well-known/oauth-protected-resource/v1/mcp",
		"/.well-known/oauth-protected-resource/docs": "docs /.well-known/oauth-protected-resource",
		"/shop/.well-known/openid-configuration":     "shop /.well-known/openid-configuration",
		"/.well-known/oauth-protected-resource":      "",
		"/shopping":                                  "",
		"/":                                          "",
	} {
		got := ""
		if m, own := mounts.find(target); m != nil {
			got = m.route.Name + " " + own
		}
		if got != want {
			t.Errorf("%s goes to %q, want %q", target, got, want)
		}
	}
}

func TestBadUpstreamsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, server := range []Upstream{
		{Name: "a", URL: "localhost:1/?key=hunter2"}, {Name: "a", URL: "http://me:hunter2/x@host/"},
		{Name: "a", URL: "http:///hunter2"}, {Name: "a/b", URL: "http://host/"},
	} {
		if _, err := NewHTTP(HTTPOptions{Mounted: []Upstream{server}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: %v", server, err)
		}
	}
}

func TestCredentialsInTheUpstreamURLGoToTheServer(t *testing.T) {
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+" "+r.URL.RawQuery)
	}, func(o *HTTPOptions) { o.Upstream.URL = strings.Replace(o.Upstream.URL, "//", "//me:pw@", 1) + "?key=k" })
	s.get("/mcp").is(200, "Basic bWU6cHc= key=k")
	s.get("/other", "Authorization", "Bearer own").is(200, "Bearer own ")
}

func TestRedirectsKeepTheClientOnTheProxy(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		reply(307, "", "Location", strings.ReplaceAll(r.Header.Get("To"), "UPSTREAM", r.Host))(w, r)
	}
	alone, shop := startHTTP(t, redirect), startHTTP(t, redirect, mounted)
	for _, c := range []struct {
		scene          *httpScene
		path, to, want string
	}{
		{alone, "/mcp", "http://UPSTREAM/mcp/?a=1", alone.url + "/mcp/?a=1"},
		{alone, "/mcp", "mcp/", "mcp/"},
		{alone, "/mcp", "https://elsewhere.example/mcp", "https://elsewhere.example/mcp"},
		{shop, "/shop", "http://UPSTREAM/mcp/", shop.url + "/shop/mcp/"},
		{shop, "/shop", "/mcp/", "/shop/mcp/"},
		{shop, "/shop", "//elsewhere.example/mcp", "//elsewhere.example/mcp"},
	} {
		if got := c.scene.get(c.path, "To", c.to).Header.Get("Location"); got != c.want {
			t.Errorf("%s became %s, want %s", c.to, got, c.want)
		}
	}
}

func TestOAuthMetadataIsRewrittenOnlyForAPublicURL(t *testing.T) {
	const path = "/.well-known/oauth-protected-resource/mcp"
	challenge := func(base string) string {
		return `Bearer realm="x", resource_metadata="` + base + path + `", scope="a"`
	}
	metadata := func(resource string) string {
		return `{"authorization_servers":["https://login.example"],"resource":"` + resource + `"}`
	}
	server := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			reply(200, metadata("http://"+r.Host+"/mcp"))(w, r)
		} else {
			reply(401, "", "WWW-Authenticate", challenge("http://"+r.Host))(w, r)
		}
	}
	public := func(o *HTTPOptions) { o.PublicURL = "https://gate.example/" }
	plain := startHTTP(t, server)
	for _, c := range []struct {
		scene                            *httpScene
		endpoint, wantBase, wantResource string
	}{
		{plain, "/mcp", plain.upstream, plain.upstream + "/mcp"},
		{startHTTP(t, server, public), "/mcp", "https://gate.example", "https://gate.example/mcp"},
		{startHTTP(t, server, public, mounted), "/shop", "https://gate.example/shop", "https://gate.example/shop"},
	} {
		if got := c.scene.get(c.endpoint).Header.Get("WWW-Authenticate"); got != challenge(c.wantBase) {
			t.Errorf("got %s, want %s", got, challenge(c.wantBase))
		}
		c.scene.get("/.well-known/oauth-protected-resource"+c.endpoint).is(200, metadata(c.wantResource))
	}
}

func FuzzMountPaths(f *testing.F) {
	for _, seed := range []string{
		"/shop", "/shop/a?key=1", "/docs/?", "/.well-known/a/shop/b", "/.well-known/a/.well-known/b/shop",
	} {
		f.Add(seed)
	}
	mounts := must(newMounts(HTTPOptions{Mounted: []Upstream{
		{Name: "shop", URL: "https://shop.example/v1/mcp?key=k"}, {Name: "docs", URL: "http://docs.example"},
	}}))
	f.Fuzz(func(t *testing.T, target string) {
		m, own := mounts.find(target)
		if m == nil || !strings.HasPrefix(target, "/") {
			return
		}
		path, query, _ := strings.Cut(target, "?")
		ownPath, ownQuery, _ := strings.Cut(own, "?")
		parts, named := strings.Split(path, "/"), 1
		if parts[1] == ".well-known" {
			named = 3
		}
		if parts[named] != m.route.Name || !strings.HasPrefix(own, "/") || !strings.HasPrefix(ownQuery, query) {
			t.Fatalf("%q goes to %s as %q", target, m.route.Name, own)
		}
		if ownQuery != query && strings.TrimSuffix(ownPath, "/") != "/v1/mcp" {
			t.Fatalf("%q takes the endpoint's key to %q", target, own)
		}
	})
}

func TestTheUpstreamsQueryIsAddedOnce(t *testing.T) {
	const defaults = "a%5B%5D=1&a%5B%5D=2"
	if got := withDefaults(withDefaults("", defaults), defaults); got != "?"+defaults {
		t.Errorf("got %s", got)
	}
}

func TestOAuthMetadataThatBreaksOffBreaksOffForTheClient(t *testing.T) {
	s := startHTTP(t, reply(200, `{"resource":`, "Content-Length", "100"), func(o *HTTPOptions) {
		o.PublicURL = "https://gate.example"
	})
	s.client.Timeout = 10 * time.Second
	if _, err := io.ReadAll(s.get("/.well-known/oauth-protected-resource").Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
