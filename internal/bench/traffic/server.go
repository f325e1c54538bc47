package traffic

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"

	"github.com/mcpcert/mcpcert/internal/timeslice"
)

const eventStart, eventEnd = "event: message\ndata: ", "\n\n"

// Upstream is an MCP server that answers at once.
type Upstream struct {
	results func() Results // made when the tools are listed: after a start-up is timed, and before a call is
	sse     bool
}

// NewUpstream returns a server of results of size bytes. Over HTTP they are events if sse is set.
func NewUpstream(size int, sse bool) *Upstream {
	return &Upstream{results: sync.OnceValue(func() Results { return NewResults(size) }), sse: sse}
}

func (u *Upstream) appendReply(b, id, request []byte) []byte {
	switch string(valueOf(request, `"method":`)) {
	case `"tools/call"`:
		n, _ := strconv.Atoi(string(valueOf(request, `"offset":`))) // the client's check finds a wrong one
		b = u.results().AppendResult(appendReplyStart(b, id), max(n, 0))
	case `"initialize"`:
		b = append(appendReplyStart(b, id), `{"protocolVersion":"`+protocol+`","capabilities":{"tools":{}},`+
			`"serverInfo":{"name":"`+Server+`","version":"1.0"}}`...)
	case `"tools/list"`:
		u.results()
		b = append(appendReplyStart(b, id), `{"tools":`+ToolList()+`}`...)
	default:
		b = append(b, `{"jsonrpc":"2.0","id":`+string(id)+`,"error":{"code":-32601,"message":"no such method"}`...)
	}
	return append(b, '}')
}

// ServeStdio answers requests until in ends.
func (u *Upstream) ServeStdio(in io.Reader, out io.Writer) error {
	var (
		reply []byte
		slice timeslice.Slice
	)
	for lines := lineReader(in); ; slice.Renew() {
		request, err := lines.ReadSlice('\n')
		if id := valueOf(request, `"id":`); err == nil && len(id) > 0 {
			reply = append(u.appendReply(reply[:0], id, request), '\n')
			_, err = out.Write(reply)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Serve answers HTTP requests until the listener is closed.
func (u *Upstream) Serve(listener net.Listener) error {
	u.results()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go u.serveConn(conn)
	}
}

func (u *Upstream) serveConn(conn net.Conn) {
	defer conn.Close()
	var head, body []byte
	for in := newHTTPReader(conn); in.next() == nil; {
		head, body = u.respond(head[:0], body[:0], in.body.Bytes())
		if _, err := (&net.Buffers{head, body}).WriteTo(conn); err != nil {
			return
		}
	}
}

func (u *Upstream) respond(head, body, request []byte) (_, _ []byte) {
	id := valueOf(request, `"id":`)
	if len(id) == 0 {
		return append(head, "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n"...), body
	}
	head = append(head, "HTTP/1.1 200 OK\r\n"...)
	if string(valueOf(request, `"method":`)) == `"initialize"` {
		head = append(head, "Mcp-Session-Id: "+rand.Text()+"\r\n"...)
	}
	if u.sse {
		body = append(u.appendReply(append(body, eventStart...), id, request), eventEnd...)
		head = append(head, "Content-Type: text/event-stream\r\nCache-Control: no-cache\r\n"...)
		head = strconv.AppendInt(append(head, "Transfer-Encoding: chunked\r\n\r\n"...), int64(len(body)), 16)
		return append(head, "\r\n"...), append(body, "\r\n0\r\n\r\n"...)
	}
	body = u.appendReply(body, id, request)
	head = strconv.AppendInt(append(head, "Content-Type: application/json\r\nContent-Length: "...), int64(len(body)), 10)
	return append(head, "\r\n\r\n"...), body
}
