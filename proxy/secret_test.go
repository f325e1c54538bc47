package proxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestErrorsThatRepeatTheURLOrTheSessionAreRecordedWithoutThem(t *testing.T) {
	const target, session = "/s/hunter2-in-path/mcp?k=hunter2-in-query", "hunter2-as-session"
	const page, refusal = "Cannot POST " + target, `{"id":2,"error":{"code":-32001,"message":"no session ` + session + `"}}`
	var log strings.Builder
	s := startHTTP(t, by(map[string]http.HandlerFunc{
		"page": reply(404, page), "refusal": reply(404, refusal),
		"echo": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\n\r\n", r.RequestURI)
		},
	}), mounted, func(o *HTTPOptions) {
		o.Mounted[0].URL = strings.TrimSuffix(o.Mounted[0].URL, "/mcp") + target
	}, loggingTo(&log))
	post := func(id int, want string) answer {
		return s.send(http.MethodPost, "/shop", strings.NewReader(call(id, "a")), "Want", want, "Mcp-Session-Id", session)
	}
	post(1, "page").is(404, page)
	post(2, "refusal").is(404, refusal)
	told := string(must(io.ReadAll(post(3, "echo").Body)))
	s.stop()

	told += log.String()
	all := s.has(t, "1 a transport_error 404", "2 a protocol_error -32001", "3 a transport_error connection_closed")
	for _, e := range all {
		told += e.reply.Error + string(e.reply.Result.JSON) + "\n"
	}
	explained := strings.Contains(told, "Cannot POST /s/") && strings.Contains(told, "not valid HTTP")
	if strings.Contains(told, "hunter2") || !explained {
		t.Errorf("got:\n%s", told)
	}
}
