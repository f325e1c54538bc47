package relay

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"time"
)

var errBadChunks = errors.New("the server's chunks are not valid HTTP/1.1")

// gathering is how long a chunk's bytes wait for the rest of it, so that a long one goes on in few pieces.
const gathering = time.Millisecond

// chunkedBody reads a response in chunks. net/http's reader will not do: a whole event stays in it for as long as the
// server stalls further on in the same chunk. Requests, which anyone may send, are still left to that one.
type chunkedBody struct {
	link    *link
	trailer *http.Header
	next    chunkPart
	left    uint64 // of the chunk's data
	end     error
}

type chunkPart int

const (
	sizeLine chunkPart = iota
	chunkData
	chunkEnd
	trailerFields
)

func (b *chunkedBody) Read(p []byte) (n int, _ error) {
	defer func() { b.link.giveUpAt = time.Time{} }()
	var first time.Time // when the first bytes were in hand
	// With p full it still reads the framing that has come, so that the body's end comes with its last bytes.
	for b.end == nil && (n < len(p) || b.next != chunkData) {
		if n > 0 {
			if first.IsZero() {
				first = time.Now()
			}
			if b.link.giveUpAt = first; b.next == chunkData {
				b.link.giveUpAt = first.Add(gathering)
			}
		}
		var err error
		switch b.next {
		case sizeLine:
			err = b.readSize()
		case chunkData:
			var more int
			more, err = b.readData(p[n:])
			n += more
		case chunkEnd:
			err = b.readChunkEnd()
		case trailerFields:
			if err = b.readTrailer(); err == nil {
				b.end = io.EOF
			}
		}
		switch {
		case errors.Is(err, errWouldWait):
			return n, nil
		case errors.Is(err, io.EOF):
			b.end = io.ErrUnexpectedEOF
		case err != nil:
			b.end = err
		}
	}
	return n, b.end
}

// readSize takes nothing until the whole line has come.
func (b *chunkedBody) readSize() error {
	in := b.link.in
	waiting, _ := in.Peek(in.Buffered())
	line, _, whole := bytes.Cut(waiting, []byte("\n"))
	if !whole {
		if len(waiting) == in.Size() {
			return errBadChunks
		}
		_, err := in.Peek(len(waiting) + 1)
		return err
	}
	size, valid := parseSize(line)
	if !valid {
		return errBadChunks
	}
	if b.left, b.next = size, chunkData; size == 0 {
		b.next = trailerFields
	}
	_, err := in.Discard(len(line) + 1)
	return err
}

// parseSize reads a line up to its LF. Extensions are dropped, as RFC 9112 allows.
func parseSize(line []byte) (size uint64, valid bool) {
	line, endsInCR := bytes.CutSuffix(line, []byte("\r"))
	digits, _, _ := bytes.Cut(line, []byte(";"))
	digits = bytes.TrimRight(digits, " \t")
	size, err := strconv.ParseUint(string(digits), 16, 64)
	return size, err == nil && len(digits) <= 16 && endsInCR && !bytes.ContainsRune(line, '\r')
}

func (b *chunkedBody) readData(p []byte) (int, error) {
	n, err := b.link.in.Read(p[:min(uint64(len(p)), b.left)])
	if b.left -= uint64(n); b.left == 0 {
		b.next = chunkEnd
	}
	return n, err
}

func (b *chunkedBody) readChunkEnd() error {
	found, err := b.skipLineEnd()
	if found {
		b.next = sizeLine
	} else if err == nil {
		return errBadChunks
	}
	return err
}

func (b *chunkedBody) readTrailer() error {
	if empty, err := b.skipLineEnd(); empty || err != nil {
		return err
	}
	if !b.link.giveUpAt.IsZero() {
		return errWouldWait // the parser of fields cannot stop midway
	}
	b.link.headRoom = maxHead
	defer func() { b.link.headRoom = 0 }()
	fields, err := textproto.NewReader(b.link.in).ReadMIMEHeader()
	if err != nil {
		return io.ErrUnexpectedEOF // its own error would quote the server
	}
	*b.trailer = http.Header(fields)
	return nil
}

func (b *chunkedBody) skipLineEnd() (found bool, err error) {
	next, err := b.link.in.Peek(2)
	if string(next) != "\r\n" {
		return false, err
	}
	_, err = b.link.in.Discard(2)
	return true, err
}

func (*chunkedBody) Close() error { return nil }
