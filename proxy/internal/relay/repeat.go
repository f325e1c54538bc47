package relay

import (
	"bufio"
	"bytes"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
)

const contentLength = "Content-Length"

// knownHead is the last head that net/http parsed on a connection, if its body was framed. The next one most often
// differs only in the body's length, and then needs no parsing.
type knownHead struct {
	text     []byte
	from, to int         // where the length stands in text; 0 for a body in chunks
	header   http.Header // nil unless text is known
	fields   []byte      // header as it is passed on, without the length

	// The head that was last read, if it was this one again.
	again  http.Header
	length [1]string

	// The link's state when text was kept.
	reads, buffered int
}

// watch keeps the head that is about to be parsed, if all of it has come. The parser changes what it reads.
func (k *knownHead) watch(l *link) {
	waiting, _ := l.in.Peek(l.in.Buffered())
	k.header, k.again, k.text, k.reads, k.buffered = nil, nil, k.text[:0], l.reads, len(waiting)
	if end := bytes.Index(waiting, []byte("\r\n\r\n")); end >= 0 {
		k.text = append(k.text, waiting[:end+len("\r\n\r\n")]...)
	}
}

// learn takes what the parser made of the watched head, and reports whether the head is now known.
func (k *knownHead) learn(l *link, header http.Header, length int64, chunked bool) bool {
	if length <= 0 && !chunked || l.reads != k.reads || k.buffered-l.in.Buffered() != len(k.text) {
		return false
	}
	if chunked {
		k.keep(header, 0, 0)
		return true
	}
	const name = "\r\ncontent-length: "
	lower, digits := lowerASCII(k.text), strconv.FormatInt(length, 10)
	at := bytes.Index(lower, []byte(name+digits+"\r\n"))
	if at >= 0 && bytes.Count(lower, []byte("content-length")) == 1 {
		k.keep(header, at+len(name), at+len(name)+len(digits))
	}
	return k.header != nil
}

func (k *knownHead) keep(header http.Header, from, to int) {
	k.from, k.to, k.header = from, to, maps.Clone(header)
	delete(k.header, contentLength)
	if k.fields = appendFields(k.fields[:0], k.header); to > 0 {
		k.header[contentLength] = k.length[:]
	}
}

// appendFields appends the fields that are passed on. It has them ready if the header is the very one that was last
// read again; a clone may have been changed.
func (k *knownHead) appendFields(out []byte, header http.Header) []byte {
	if k.again == nil || reflect.ValueOf(header).UnsafePointer() != reflect.ValueOf(k.again).UnsafePointer() {
		return appendFields(out, header)
	}
	if out = append(out, k.fields...); k.to > 0 {
		out = appendField(out, contentLength, k.length[0])
	}
	return out
}

func lowerASCII(text []byte) []byte {
	lower := bytes.Clone(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c - 'A' + 'a'
		}
	}
	return lower
}

// readAgain reads a head that is the known one but for its length. Of any other, it reads nothing.
func (k *knownHead) readAgain(in *bufio.Reader) (length int64, read bool) {
	waiting, _ := in.Peek(in.Buffered())
	switch {
	case k.header == nil || k.to == 0 && !bytes.HasPrefix(waiting, k.text):
		return 0, false
	case k.to == 0:
		_, _ = in.Discard(len(k.text))
		return -1, true
	}
	rest, same := bytes.CutPrefix(waiting, k.text[:k.from])
	digits, _, _ := bytes.Cut(rest, []byte("\r"))
	if !same || len(digits) == 0 || digits[0] < '1' || !bytes.HasPrefix(rest[len(digits):], k.text[k.to:]) {
		return 0, false
	}
	written := string(digits)
	length, err := strconv.ParseInt(written, 10, 64)
	if err != nil {
		return 0, false
	}
	_, _ = in.Discard(k.from + len(digits) + len(k.text) - k.to)
	k.length[0] = written
	return length, true
}

// requestReader reads a connection's requests. Each holds until the next is read.
type requestReader struct {
	known knownHead
	last  http.Request
	body  sizedBody
}

func (r *requestReader) read(l *link) (*http.Request, error) {
	if length, read := r.known.readAgain(l.in); read {
		header := maps.Clone(r.known.header) // the recorder keeps it for as long as the call lasts
		header[contentLength] = slices.Clone(r.known.length[:])
		r.known.again, r.body = header, sizedBody{l.in, length}
		r.last.Header, r.last.Body, r.last.ContentLength = header, &r.body, length
		return &r.last, nil
	}
	r.known.watch(l)
	request, err := http.ReadRequest(l.in)
	if err != nil {
		return nil, err
	}
	if !wellFormed(request) {
		return nil, errMalformed
	}
	if r.known.learn(l, request.Header, request.ContentLength, false) {
		r.last = *request
	}
	return request, nil
}

// responseReader reads a connection's responses. Each holds until the next is read, which may share its header: whoever
// changes one must clone it.
type responseReader struct {
	known         knownHead
	last, current http.Response
	body          sizedBody
}

func (r *responseReader) read(l *link, request *http.Request) (*http.Response, error) {
	response, err := r.readHead(l, request)
	if err == nil && inChunks(response) {
		response.Body = &chunkedBody{link: l, trailer: &response.Trailer}
	}
	return response, err
}

func inChunks(response *http.Response) bool {
	return len(response.TransferEncoding) > 0 && response.Body != http.NoBody
}

func (r *responseReader) readHead(l *link, request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost { // whether a response has a body hangs on the method
		return http.ReadResponse(l.in, request)
	}
	if _, err := l.in.Peek(1); err != nil {
		return nil, err
	}
	if length, read := r.known.readAgain(l.in); read {
		r.known.again, r.current = r.known.header, r.last
		response := &r.current
		response.Header, response.ContentLength = r.known.header, length
		if length >= 0 {
			r.body = sizedBody{l.in, length}
			response.Body = &r.body
		}
		return response, nil
	}
	r.known.watch(l)
	response, err := http.ReadResponse(l.in, request)
	if err != nil {
		return nil, err
	}
	if r.known.learn(l, response.Header, response.ContentLength, inChunks(response) && response.Trailer == nil) {
		r.last = *response
		r.last.Request, r.last.Body = nil, nil // both lead to the request, whose head may be large
	}
	return response, nil
}
