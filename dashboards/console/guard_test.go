package console

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const certifyForm = "agent=shop&release=v1"

func TestWithNoTokenOnlyThisMachinesOwnPagesGetIn(t *testing.T) {
	s := newSite(t)
	s.twoReleases("shop", "")
	for _, c := range []struct {
		method, path string
		headers      []string
		status       int
	}{
		{"GET", "/certificates", []string{"Host", "rebound.example"}, 403},
		{"POST", "/certificates", []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{"POST", "/certificates", []string{"Sec-Fetch-Site", "same-site"}, 403},
		{"POST", "/api/certificates", []string{"Origin", "http://localhost:1"}, 403},
		{"POST", "/runs/v10/label", []string{"Origin", "https://other.example"}, 403},
		{"POST", "/api/certificates", []string{"Sec-Fetch-Site", "same-origin"}, 200},
	} {
		if w := s.send(c.method, c.path, certifyForm, c.headers...); w.Code != c.status {
			t.Errorf("%+v: status %d", c, w.Code)
		}
	}
	if kept, _ := s.store.Certificates(t.Context(), "", "", 0); len(kept) != 1 {
		t.Errorf("%d certificates were made", len(kept))
	}
}

func TestATokenGuardsAllThatWasRecorded(t *testing.T) {
	s := newSite(t)
	s.twoReleases("shop", "")
	s.options.Token, s.options.Metrics = "open sesame", http.NotFoundHandler()
	s.restart()
	want := func(status int, method, path, body string, headers ...string) http.Header {
		t.Helper()
		w := s.send(method, path, body, headers...)
		if w.Code != status {
			t.Errorf("%s %s %q: status %d, want %d", method, path, headers, w.Code, status)
		}
		return w.Header()
	}
	for _, path := range []string{"/", "/api/certificates", "/runs/v10", "/metrics", "/labels.csv"} {
		want(401, "GET", path, "")
		want(401, "GET", path, "", "Authorization", "Bearer wrong")
	}
	want(200, "GET", "/healthz", "")
	want(200, "GET", "/static/look.css", "")
	want(200, "GET", "/api/certificates", "", "Authorization", "Bearer open sesame", "Host", "console.example")
	signIn := want(303, "GET", "/runs?agent=shop", "", "Accept", "text/html").Get("Location")
	want(200, "GET", signIn, "")
	want(401, "POST", signIn, "token=wrong")
	welcome := want(303, "POST", signIn, "token=open+sesame")
	cookie, attributes, _ := strings.Cut(welcome.Get("Set-Cookie"), ";")
	if welcome.Get("Location") != "/runs?agent=shop" || strings.Contains(cookie, "sesame") ||
		!strings.Contains(attributes, "HttpOnly") {
		t.Errorf("%v", welcome)
	}
	want(200, "GET", "/certificates", "", "Cookie", cookie)
	want(403, "POST", "/certificates", certifyForm, "Cookie", cookie, "Sec-Fetch-Site", "cross-site")
	expired := (&console{Options: s.options}).session(time.Now().Unix() - 1)
	for _, forged := range []string{expired, strings.Replace(cookie, sessionCookie+"=", "9", 1)} {
		want(401, "GET", "/certificates", "", "Cookie", sessionCookie+"="+forged)
	}
	for _, away := range []string{"//other.example", "/%5Cother.example", "https://other.example", "/%09/other.example"} {
		if to := want(303, "POST", "/sign-in?next="+away, "token=open+sesame").Get("Location"); to != "/" {
			t.Errorf("signing in led to %s", to)
		}
	}
	s.options.Token = "another"
	s.restart()
	want(401, "GET", "/certificates", "", "Cookie", cookie)
}
