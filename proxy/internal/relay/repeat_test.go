package relay

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// script is a connection whose peer has sent these pieces.
type script struct {
	net.Conn
	pieces []string
	// A peer that stalls between pieces outlasts any deadline.
	stalls, between, timed bool
}

func (s *script) SetReadDeadline(at time.Time) error {
	s.timed = !at.IsZero()
	return nil
}

func (s *script) Read(p []byte) (int, error) {
	if len(s.pieces) == 0 {
		return 0, io.EOF
	} else if s.stalls && s.between && s.timed {
		return 0, os.ErrDeadlineExceeded
	}
	n := copy(p, s.pieces[0])
	s.pieces[0] = s.pieces[0][n:]
	if s.between = s.pieces[0] == ""; s.between {
		s.pieces = s.pieces[1:]
	}
	return n, nil
}

// drawMessages makes messages whose heads mostly repeat, and otherwise differ where that is easiest to miss.
func drawMessages(random *rand.Rand, firstLines ...string) (pieces []string) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var head, framing string
	for i := range 12 {
		if i == 0 || random.IntN(4) == 0 {
			head = pick(firstLines...) + "\r\n" +
				pick("", "", "x-Token: a\r\n", "x-Token: b\r\n", "X: a\r\n content-length: 5\r\n", "Connection: close\r\n")
			framing = pick("Content-Length: N\r\n", "content-length: N\r\nX: 5\r\n", "X: 5\r\nContent-Length: N\r\n",
				"Content-Length: N\r\nContent-Length: 5\r\n", "Content-Length: 5\nContent-Length: N\r\n",
				"Transfer-Encoding: chunked\r\n", "Content-Length: N\r\nTransfer-Encoding: chunked\r\n",
				"Transfer-Encoding: chunked\r\nTrailer: Sum\r\n")
		}
		body := pick("hello", "hello", "hello, world")
		length := fmt.Sprint(len(body))
		if random.IntN(8) == 0 {
			length = pick("0", "05", "+5", "-5", " 5", "5 ", "5_0", "5\nX: y", "", "99999999999999999999")
		}
		if strings.Contains(framing, "chunked") {
			body = fmt.Sprintf("%x\r\n%s\r\n0\r\n%s\r\n", len(body), body, pick("", "", "", "Sum: 1\r\n", "no field\r\n"))
		}
		message := head + strings.ReplaceAll(framing, "N", length) + "\r\n" + body
		if cut := 1 + random.IntN(8*len(message)); cut < len(message) {
			pieces, message = append(pieces, message[:cut]), message[cut:]
		}
		pieces = append(pieces, message)
	}
	last := &pieces[len(pieces)-1]
	*last = (*last)[:max(len(*last)-random.IntN(3), 1)]
	return pieces
}

// agree holds what two readers make of the same bytes against each other, and counts the heads that were not parsed.
func agree(t *testing.T, firstLines []string, library func(*bufio.Reader) string, ours func() func(*link) (string, bool)) {
	t.Helper()
	random, repeats := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		pieces := drawMessages(random, firstLines...)
		whole := strings.Join(pieces, "")
		in, l, read := bufio.NewReader(strings.NewReader(whole)), newLink(&script{pieces: pieces}), ours()
		for want := "first"; want != ""; {
			want = library(in)
			got, repeat := read(l)
			if got != want {
				t.Fatalf("in %q\n got %s\nwant %s", whole, got, want)
			}
			if repeat {
				repeats++
			}
		}
	}
	if repeats < 2000 {
		t.Errorf("only %d heads were known", repeats)
	}
}

func isRepeat(body io.Reader) bool { return strings.HasPrefix(fmt.Sprintf("%T", body), "*relay.") }

func TestARepeatedRequestIsReadAsNetHTTPReadsIt(t *testing.T) {
	show := func(r *http.Request, err error) string {
		if err != nil || !wellFormed(r) {
			return ""
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return ""
		}
		return fmt.Sprintln(r.Method, r.URL, r.Proto, r.Host, r.Header, r.ContentLength, r.Close, string(body), r.Trailer)
	}
	agree(t, []string{"POST /a HTTP/1.1\r\nHost: a", "POST /b HTTP/1.1\r\nHost: a", "PUT /a HTTP/1.0"},
		func(in *bufio.Reader) string { return show(http.ReadRequest(in)) },
		func() func(*link) (string, bool) {
			var reader requestReader
			return func(l *link) (string, bool) {
				_, _ = l.in.Peek(1)
				request, err := reader.read(l)
				return show(request, err), err == nil && isRepeat(request.Body)
			}
		})
}

func TestARepeatedResponseIsReadAsNetHTTPReadsIt(t *testing.T) {
	post := &http.Request{Method: http.MethodPost}
	show := func(r *http.Response, err error) string {
		if err != nil {
			return ""
		}
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return ""
		}
		return fmt.Sprintln(r.Status, r.Proto, r.Header, r.ContentLength, r.Close, string(body), r.Trailer)
	}
	agree(t, []string{"HTTP/1.1 200 OK", "HTTP/1.1 200 OK", "HTTP/1.1 500 No", "HTTP/1.1 204 None", "HTTP/1.0 200 OK"},
		func(in *bufio.Reader) string { return show(http.ReadResponse(in, post)) }, //nolint:bodyclose // show does
		func() func(*link) (string, bool) {
			var reader responseReader
			return func(l *link) (string, bool) {
				response, err := reader.read(l, post) //nolint:bodyclose // show does
				return show(response, err), err == nil && isRepeat(response.Body)
			}
		})
}
