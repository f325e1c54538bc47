package relay

import (
	"bufio"
	"io"
	"net/http"
	"net/textproto"
)

// sizedBody reads as a body of net/http's does: its end comes with its last bytes.
type sizedBody struct {
	in   *bufio.Reader
	left int64
}

func (b *sizedBody) Read(p []byte) (n int, err error) {
	if b.left > 0 {
		n, err = b.in.Read(p[:min(int64(len(p)), b.left)])
	}
	if b.left -= int64(n); b.left == 0 {
		return n, io.EOF
	} else if err == io.EOF {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

func (*sizedBody) Close() error { return nil }

// chunkedBody is net/http's reader of chunks, and then of the trailer.
type chunkedBody struct {
	chunks  io.Reader
	link    *link
	trailer *http.Header
	end     error
}

func (b *chunkedBody) Read(p []byte) (n int, err error) {
	if b.end != nil {
		return 0, b.end
	}
	if n, err = b.chunks.Read(p); err == io.EOF {
		b.end = b.readTrailer()
		return n, b.end
	}
	return n, err
}

func (b *chunkedBody) readTrailer() error {
	in := b.link.in
	if next, _ := in.Peek(2); string(next) == "\r\n" {
		_, _ = in.Discard(2)
		return io.EOF
	}
	b.link.headRoom = maxHead
	defer func() { b.link.headRoom = 0 }()
	fields, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return io.ErrUnexpectedEOF // its own error would quote the server
	}
	*b.trailer = http.Header(fields)
	return io.EOF
}

func (*chunkedBody) Close() error { return nil }
