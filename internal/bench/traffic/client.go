package traffic

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"time"
)

// Client makes one call at a time, and checks each reply.
type Client struct {
	Results Results
	// Reencoded accepts any reply with the right id and text. Otherwise it must be the server's, byte for byte.
	Reencoded bool

	exchange      func(message []byte, answered bool) ([]byte, error)
	closer        io.Closer
	request, want []byte
}

// Dial connects to an HTTP server. The connection fails after patience, so that a lost reply hangs nothing.
func Dial(address string, patience time.Duration) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8080/mcp", address)
	}
	conn, err := net.Dial("tcp", u.Host)
	if err != nil {
		return nil, err
	}
	head := "POST " + u.RequestURI() + " HTTP/1.1\r\nHost: " + u.Host + "\r\nUser-Agent: bench/1.0\r\n" +
		"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n" +
		"Mcp-Protocol-Version: " + protocol + "\r\n"
	in := newHTTPReader(conn)
	var out []byte
	exchange := func(message []byte, _ bool) ([]byte, error) {
		if out = append(out[:0], head...); in.session != "" {
			out = append(append(append(out, "Mcp-Session-Id: "...), in.session...), "\r\n"...)
		}
		out = strconv.AppendInt(append(out, "Content-Length: "...), int64(len(message)), 10)
		out = append(append(out, "\r\n\r\n"...), message...)
		if _, err := conn.Write(out); err != nil {
			return nil, err
		}
		if err := in.next(); err != nil {
			return nil, err
		}
		if !bytes.HasPrefix(in.first, []byte("HTTP/1.1 20")) {
			return nil, fmt.Errorf("%s: %.200s", in.first, in.body.Bytes())
		}
		return bytes.TrimSuffix(bytes.TrimPrefix(in.body.Bytes(), []byte(eventStart)), []byte(eventEnd)), nil
	}
	return &Client{exchange: exchange, closer: conn}, conn.SetDeadline(time.Now().Add(patience))
}

// Attach makes a client of a stdio server's two streams.
func Attach(stdin io.WriteCloser, stdout io.Reader) *Client {
	lines := lineReader(stdout)
	return &Client{closer: stdin, exchange: func(message []byte, answered bool) ([]byte, error) {
		if _, err := stdin.Write(append(message, '\n')); err != nil || !answered {
			return nil, err
		}
		line, err := lines.ReadSlice('\n')
		return bytes.TrimSuffix(line, []byte("\n")), err
	}}
}

// Close hangs up.
func (c *Client) Close() error { return c.closer.Close() }

// Initialize makes the first request.
func (c *Client) Initialize() error {
	return c.expect(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+protocol+
		`","capabilities":{},"clientInfo":{"name":"bench","version":"1.0"}}}`, "serverInfo")
}

// ListTools ends the handshake, and asks for the tools.
func (c *Client) ListTools() error {
	if _, err := c.exchange([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), false); err != nil {
		return err
	}
	return c.expect(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, Tools[0])
}

func (c *Client) expect(request, word string) error {
	reply, err := c.exchange([]byte(request), true)
	if err == nil && !bytes.Contains(reply, []byte(word)) {
		return fmt.Errorf("%s was answered with %.200q", request, reply)
	}
	return err
}

// Call makes the nth call, and returns how long its reply took.
func (c *Client) Call(n int) (time.Duration, error) {
	var digits [20]byte
	id := strconv.AppendInt(digits[:0], int64(n+2), 10) // the handshake took two
	b := append(append(c.request[:0], `{"jsonrpc":"2.0","id":`...), id...)
	b = append(append(b, `,"method":"tools/call","params":{"name":"`...), Tool(n)...)
	b = AppendArguments(append(b, `","arguments":`...), n)
	b = append(b, `,"_meta":{"mcpcert/agent":"`+Agent+`","mcpcert/release":"`+Release+`","mcpcert/run":"`...)
	c.request = append(AppendRun(b, n), `"}}}`...)

	start := time.Now()
	reply, err := c.exchange(c.request, true)
	took := time.Since(start)
	if err != nil {
		return 0, fmt.Errorf("call %d: %w", n, err)
	}
	if !c.isAnswer(reply, id, n) {
		return 0, fmt.Errorf("call %d got a wrong reply of %d bytes: %.200q", n, len(reply), reply)
	}
	return took, nil
}

func (c *Client) isAnswer(reply, id []byte, n int) bool {
	text := c.Results.Text(n)
	if c.Reencoded {
		_, rest, _ := bytes.Cut(reply, []byte(`"text":`))
		return bytes.Equal(valueOf(reply, `"id":`), id) && bytes.HasPrefix(rest, text)
	}
	c.want = append(appendReplyStart(c.want[:0], id), resultStart...)
	rest, started := bytes.CutPrefix(reply, c.want)
	rest, ended := bytes.CutSuffix(rest, []byte(resultEnd+"}"))
	return started && ended && bytes.Equal(rest, text)
}
