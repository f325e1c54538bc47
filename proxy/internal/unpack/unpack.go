// Package unpack decodes a copy of a compressed HTTP body as it passes, within bounds.
package unpack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// A body is decoded until it has grown past allowance plus maxRatio times its size on the wire.
const (
	allowance  = 16 << 20
	maxRatio   = 100
	maxCodings = 2
	zstdWindow = 8 << 20 // the most that RFC 9659 lets HTTP use
)

var (
	errTooLarge = errors.New("it unpacks to too much")
	errFault    = errors.New("a fault in the decoder")
)

// Decoder passes the decoded bytes of a body to a function. Decoding libraries pull their input while the relay
// pushes it, so the library runs as a coroutine.
type Decoder struct {
	resume func() (struct{}, bool)
	stop   func()
	input  []byte
	packed int64
	err    error
}

// New returns a decoder for the value of a Content-Encoding header. It must be closed.
func New(contentEncoding string, sink func([]byte)) *Decoder {
	d := new(Decoder)
	d.resume, d.stop = iter.Pull(func(wait func(struct{}) bool) {
		if err := d.decode(contentEncoding, feed{d, wait}, sink); err != nil {
			d.err = fmt.Errorf("cannot decode a body in %.40q: %w", contentEncoding, err)
		}
	})
	return d
}

// Write returns once all that can be decoded from chunk has gone to the sink.
func (d *Decoder) Write(chunk []byte) {
	d.input = chunk
	d.packed += int64(len(chunk))
	d.resume()
	d.input = nil
}

// GaveUp reports whether the body has turned out to be undecodable, whatever is still to come of it.
func (d *Decoder) GaveUp() bool { return d.err != nil }

// Close ends the body, and says why it could not be decoded, if so.
func (d *Decoder) Close() error {
	d.stop()
	return d.err
}

func (d *Decoder) decode(contentEncoding string, body io.Reader, sink func([]byte)) (err error) {
	// A fault in a library must not end the exchange, or the proxy.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errFault, cause)
		}
	}()
	codings := strings.Split(strings.ToLower(contentEncoding), ",")
	if len(codings) > maxCodings {
		return errors.New("too many codings")
	}
	for _, coding := range slices.Backward(codings) {
		decoded, err := open(strings.TrimSpace(coding), body)
		if err != nil {
			return err
		}
		defer decoded.Close()
		body = &bounded{Reader: decoded, decoder: d}
	}
	buffer := make([]byte, 16<<10)
	for {
		n, err := body.Read(buffer)
		sink(buffer[:n])
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func open(coding string, body io.Reader) (io.ReadCloser, error) {
	switch coding {
	case "identity":
		return io.NopCloser(body), nil
	case "gzip", "x-gzip":
		return io.NopCloser(&gzipMembers{body: bufio.NewReader(body)}), nil
	case "deflate":
		// Some servers leave out the zlib wrapper that the standard asks for.
		buffered := bufio.NewReader(body)
		if head, err := buffered.Peek(2); err == nil && (head[0]&0x0f != 8 || (int(head[0])<<8|int(head[1]))%31 != 0) {
			return flate.NewReader(buffered), nil
		}
		return zlib.NewReader(buffered)
	case "br":
		return io.NopCloser(brotli.NewReader(body)), nil
	case "zstd":
		reader, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(zstdWindow))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return nil, errors.New("unknown coding")
}

// gzipMembers reads a body's members in turn. The library, left to do that, would hold back the end of each until the
// next had begun.
type gzipMembers struct {
	body     *bufio.Reader
	member   gzip.Reader
	inMember bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	if !g.inMember {
		if err := g.member.Reset(g.body); err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(p)
	if g.inMember = !errors.Is(err, io.EOF); !g.inMember {
		err = nil
	}
	return n, err
}

// feed is the compressed body as the library reads it: when the input runs out, it waits for the next Write.
type feed struct {
	decoder *Decoder
	wait    func(struct{}) bool
}

func (f feed) Read(p []byte) (int, error) {
	for len(f.decoder.input) == 0 {
		if !f.wait(struct{}{}) {
			return 0, io.EOF
		}
	}
	n := copy(p, f.decoder.input)
	f.decoder.input = f.decoder.input[n:]
	return n, nil
}

type bounded struct {
	io.Reader
	decoder *Decoder
	read    int64
}

func (b *bounded) Read(p []byte) (int, error) {
	if b.read > allowance+maxRatio*b.decoder.packed {
		return 0, errTooLarge
	}
	n, err := b.Reader.Read(p)
	b.read += int64(n)
	return n, err
}
