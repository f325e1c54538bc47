package sse

import (
	"bytes"
	"io"
)

// maxEndpointEvent is the most that is held back while waiting for the end of an event.
const maxEndpointEvent = 8 << 10

// RewriteEndpoint returns a stream that differs from body only in the URL of its first event, if that is the
// "endpoint" of MCP's legacy transport. Nothing but that URL's event is held back. A Read reads body once at most,
// and so may return nothing.
func RewriteEndpoint(body io.Reader, rewrite func(string) string) io.Reader {
	e := &endpointRewriter{body: body, rewrite: rewrite}
	e.parser = NewParser(e)
	return e
}

type endpointRewriter struct {
	body    io.Reader
	rewrite func(string) string
	parser  *Parser // nil once the first event with data has passed
	data    []byte
	held    []byte
	ready   []byte
	err     error
}

func (e *endpointRewriter) Read(p []byte) (int, error) {
	if len(e.ready) == 0 && e.err == nil {
		n, err := e.body.Read(p)
		if e.parser == nil {
			return n, err
		}
		e.scan(p[:n])
		if e.err = err; err != nil {
			e.release()
		}
	}
	n := copy(p, e.ready)
	if e.ready = e.ready[n:]; len(e.ready) > 0 {
		return n, nil
	}
	e.ready = nil
	return n, e.err
}

func (e *endpointRewriter) scan(chunk []byte) {
	for ; len(chunk) > 0 && e.parser != nil; chunk = chunk[1:] {
		e.held = append(e.held, chunk[0])
		e.parser.Write(chunk[:1])
		switch {
		case len(e.data) == 0:
			e.ready, e.held = append(e.ready, e.held...), e.held[:0]
		case e.data[0] == '{' || e.data[0] == '[' || len(e.held) > maxEndpointEvent:
			e.release()
		}
	}
	e.ready = append(e.ready, chunk...)
}

func (e *endpointRewriter) Data(piece []byte) { e.data = append(e.data, piece...) }

func (e *endpointRewriter) EndEvent(name, _ string) {
	if len(e.data) == 0 {
		return
	}
	if endpoint := bytes.TrimSpace(e.data); name == "endpoint" {
		e.held = bytes.Replace(e.held, endpoint, []byte(e.rewrite(string(endpoint))), 1)
	}
	e.release()
}

func (e *endpointRewriter) release() {
	e.ready = append(e.ready, e.held...)
	e.parser, e.data, e.held = nil, nil, nil
}
