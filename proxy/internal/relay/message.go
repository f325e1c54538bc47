package relay

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Tap is shown a body before it is passed on.
type Tap interface {
	Write(piece []byte)
	// End comes once, before the body's last bytes are passed on. err says why the body broke off, if it did.
	End(err error)
}

// appendFields appends the header fields that are meant for the far end, rather than for this connection.
func appendFields(out []byte, header http.Header) []byte {
	named := header["Connection"]
	for name, values := range header {
		switch name {
		case "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Proxy-Authenticate", "Upgrade",
			"Transfer-Encoding", "Te":
			continue
		}
		// Were Connection able to remove Content-Length, a body would pass for the next message.
		ownHop := name != contentLength && httpguts.HeaderValuesContainsToken(named, name)
		if ownHop || !httpguts.ValidHeaderFieldName(name) {
			continue
		}
		for _, value := range values {
			out = appendField(out, name, value)
		}
	}
	return out
}

func appendField(out []byte, name, value string) []byte {
	return append(append(append(append(out, name...), ": "...), value...), "\r\n"...)
}

func (l *link) announceChunks(trailer http.Header) {
	l.writeText("Transfer-Encoding: chunked\r\n")
	if len(trailer) > 0 {
		l.writeText("Trailer: ", strings.Join(slices.Sorted(maps.Keys(trailer)), ", "), "\r\n")
	}
}

func (l *link) writePiece(piece []byte, chunked bool) {
	if len(piece) == 0 {
		return
	}
	if chunked {
		l.out = append(strconv.AppendInt(l.out, int64(len(piece)), 16), "\r\n"...)
	}
	l.write(piece)
	if chunked {
		l.writeText("\r\n")
	}
}

func (l *link) endChunks(trailer http.Header) {
	l.writeText("0\r\n")
	l.out = append(appendFields(l.out, trailer), "\r\n"...)
}

// pieces reads a body from a link, holding a large buffer only while bytes are flowing.
type pieces struct {
	body   io.Reader
	length int64 // -1 if it is not known
	buffer []byte
	small  *[bulky]byte
	// stream is the link of a body that may fall silent for hours, and otherwise nil.
	stream *link
	busy   bool
	// admit, if set, is called before a buffer is taken.
	admit func()
}

// next returns a piece that is valid until the next call.
func (p *pieces) next() ([]byte, error) {
	if p.stream != nil && !p.busy && p.stream.in.Buffered() == 0 {
		p.release()
		if _, err := p.stream.in.Peek(1); err != nil && err != io.EOF {
			return nil, err
		}
	}
	if 0 <= p.length && p.length < bulky || p.stream != nil && !p.busy && p.stream.in.Buffered() < bulky {
		// A thousand replies at one instant would otherwise each hold a large buffer while they are recorded.
		p.release()
		p.small = smallBuffers.Get().(*[bulky]byte)
		n, err := p.body.Read(p.small[:])
		p.busy = n == bulky
		return p.small[:n], err
	}
	if p.buffer == nil {
		if p.admit != nil {
			p.admit()
		}
		p.buffer = takeBuffer(p.length > bufferSize || p.stream != nil)
	}
	n, err := p.body.Read(p.buffer)
	p.busy = n == len(p.buffer)
	return p.buffer[:n], err
}

func (p *pieces) release() {
	if p.buffer != nil {
		returnBuffer(p.buffer)
		p.buffer = nil
	}
	if p.small != nil {
		smallBuffers.Put(p.small)
		p.small = nil
	}
}
