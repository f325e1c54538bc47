package httptap

import (
	"net/http"
	"strings"

	"github.com/mcpcert/mcpcert/proxy/internal/unpack"
)

// body hands on a body's bytes with their compression undone.
type body struct {
	sink    func([]byte) // nil when the body is of no interest
	decoder *unpack.Decoder
}

func (b *body) open(header http.Header, sink func([]byte)) {
	b.sink = sink
	if IsCompressed(header) {
		b.decoder = unpack.New(strings.Join(header["Content-Encoding"], ","), sink)
	}
}

func (b *body) Write(piece []byte) {
	switch {
	case len(piece) == 0:
	case b.decoder != nil:
		b.decoder.Write(piece)
	case b.sink != nil:
		b.sink(piece)
	}
}

func (b *body) gaveUp() bool { return b.decoder != nil && b.decoder.GaveUp() }

// close says why the body could not be decoded, if so.
func (b *body) close() (err error) {
	if b.decoder != nil {
		err = b.decoder.Close()
	}
	*b = body{}
	return err
}
