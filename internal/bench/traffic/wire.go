package traffic

import (
	"bufio"
	"bytes"
	"io"
	"net/http/httputil"
	"strconv"
)

// httpReader reads HTTP/1.1 messages from a connection, reusing its buffers.
type httpReader struct {
	in      *bufio.Reader
	first   []byte // the request or status line
	session string
	body    bytes.Buffer
}

func newHTTPReader(r io.Reader) *httpReader { return &httpReader{in: bufio.NewReaderSize(r, 16<<10)} }

func (r *httpReader) next() error {
	line, err := r.in.ReadSlice('\n')
	r.first = append(r.first[:0], bytes.TrimSpace(line)...)
	length, chunked := 0, false
	for err == nil && len(line) > len("\r\n") {
		line, err = r.in.ReadSlice('\n')
		name, value, _ := bytes.Cut(line, []byte(":"))
		switch value = bytes.TrimSpace(value); {
		case bytes.EqualFold(name, []byte("Content-Length")):
			length, err = strconv.Atoi(string(value))
		case bytes.EqualFold(name, []byte("Transfer-Encoding")):
			chunked = true
		case r.session == "" && bytes.EqualFold(name, []byte("Mcp-Session-Id")):
			r.session = string(value)
		}
	}
	if err != nil {
		return err
	}
	return r.readBody(length, chunked)
}

func (r *httpReader) readBody(length int, chunked bool) error {
	r.body.Reset()
	if !chunked {
		r.body.Grow(length)
		body := r.body.AvailableBuffer()[:length]
		_, err := io.ReadFull(r.in, body)
		r.body.Write(body)
		return err
	}
	if _, err := r.body.ReadFrom(httputil.NewChunkedReader(r.in)); err != nil {
		return err
	}
	_, err := r.in.Discard(len("\r\n"))
	return err
}

// lineReader holds the longest line that the benchmarks send.
func lineReader(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, 1<<20) }

// valueOf returns the number or simple string after the first key, which includes its quotes and colon.
func valueOf(message []byte, key string) []byte {
	_, rest, _ := bytes.Cut(message, []byte(key))
	return rest[:max(bytes.IndexAny(rest, ",}"), 0)]
}

func appendReplyStart(b, id []byte) []byte {
	return append(append(append(b, `{"jsonrpc":"2.0","id":`...), id...), `,"result":`...)
}
