package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

// oneConnection returns a function that posts a call on it. The calls differ in length.
func (s *httpScene) oneConnection() func(path, moreHead string) answer {
	conn := s.raw("")
	in, id := bufio.NewReader(conn), 1
	return func(path, moreHead string) answer {
		id *= 10
		body := call(id, "a")
		must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n%s",
			path, moreHead, len(body), body))
		return readAnswer(s.t, in)
	}
}

func TestTheGuardSeesANewHeadAfterRepeatedOnes(t *testing.T) {
	post := startHTTP(t, reply(200, "in")).oneConnection()
	for range 3 {
		post("/mcp", "").is(200, "in")
	}
	if got := post("/mcp", "Origin: http://foreign.example\r\n").StatusCode; got != http.StatusForbidden {
		t.Errorf("a foreign origin got %d", got)
	}
}

func TestOneConnectionReachesEachServerWithItsOwnHead(t *testing.T) {
	serve := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, _, _ := r.BasicAuth()
			body := must(io.ReadAll(r.Body))
			w.Header()["Date"] = nil // so that heads repeat
			reply(307, fmt.Sprint(name, " ", user, " ", len(body)), "Location", "/mcp/")(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL + "/mcp"
	}
	mounts := []Upstream{
		{Name: "shop", URL: strings.Replace(serve("shop"), "//", "//ann:pw@", 1)}, {Name: "bank", URL: serve("bank")},
	}
	s := startProxy(t, "", func(o *HTTPOptions) { o.Mounted, o.Upstream = mounts, nil })
	post, id := s.oneConnection(), 1
	var lengths []string
	for name := range strings.FieldsSeq("shop shop shop bank bank bank shop bank shop") {
		id *= 10
		length := strconv.Itoa(len(call(id, "a")))
		got := post("/"+name, "")
		got.is(307, name+" "+map[string]string{"shop": "ann"}[name]+" "+length)
		if location := got.Header.Get("Location"); location != "/"+name+"/mcp/" {
			t.Errorf("%s redirects to %s", name, location)
		}
		lengths = append(lengths, length)
	}
	s.stop()
	all := s.exchanges()
	if len(all) != len(lengths) {
		t.Fatalf("%d calls are on record, want %d", len(all), len(lengths))
	}
	for i, e := range all {
		if got := e.request.Header.Get("Content-Length"); got != lengths[i] {
			t.Errorf("request %d is on record with the length %s, want %s", i, got, lengths[i])
		}
	}
}
