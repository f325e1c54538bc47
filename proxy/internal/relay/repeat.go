package relay

import (
	"bufio"
	"bytes"
	"maps"
	"net/http"
	"net/http/httputil"
	"strconv"
)

// knownHead is the last head that net/http parsed on a connection, if its body was framed. The next one most often
// differs only in the body's length, and then needs no parsing.
type knownHead struct {
	text     []byte
	from, to int         // where the length stands in text; 0 for a body in chunks
	header   http.Header // nil unless text is known

	// The link's state when text was kept.
	reads, buffered int
}

// watch keeps the head that is about to be parsed, if all of it has come. The parser changes what it reads.
func (k *knownHead) watch(l *link) {
	waiting, _ := l.in.Peek(l.in.Buffered())
	k.header, k.text, k.reads, k.buffered = nil, k.text[:0], l.reads, len(waiting)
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
		k.from, k.to, k.header = 0, 0, maps.Clone(header)
		return true
	}
	const name = "\r\ncontent-length: "
	lower, digits := lowerASCII(k.text), strconv.FormatInt(length, 10)
	at := bytes.Index(lower, []byte(name+digits+"\r\n"))
	if at >= 0 && bytes.Count(lower, []byte("content-length")) == 1 {
		k.from, k.to, k.header = at+len(name), at+len(name)+len(digits), maps.Clone(header)
	}
	return k.header != nil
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

// readAgain reads a head that is the known one but for its length. It returns a nil header for any other, and then has
// read nothing. The header is the known head's own.
func (k *knownHead) readAgain(in *bufio.Reader) (_ http.Header, length int64) {
	waiting, _ := in.Peek(in.Buffered())
	switch {
	case k.header == nil || k.to == 0 && !bytes.HasPrefix(waiting, k.text):
		return nil, 0
	case k.to == 0:
		_, _ = in.Discard(len(k.text))
		return k.header, -1
	}
	rest, same := bytes.CutPrefix(waiting, k.text[:k.from])
	digits, _, _ := bytes.Cut(rest, []byte("\r"))
	if !same || len(digits) == 0 || digits[0] < '1' || !bytes.HasPrefix(rest[len(digits):], k.text[k.to:]) {
		return nil, 0
	}
	written := string(digits)
	length, err := strconv.ParseInt(written, 10, 64)
	if err != nil {
		return nil, 0
	}
	_, _ = in.Discard(k.from + len(digits) + len(k.text) - k.to)
	k.header["Content-Length"] = []string{written}
	return k.header, length
}

// requestReader reads a connection's requests. Each holds until the next is read.
type requestReader struct {
	known knownHead
	last  http.Request
}

func (r *requestReader) read(l *link) (*http.Request, error) {
	if header, length := r.known.readAgain(l.in); header != nil {
		// The recorder keeps the header for as long as the call lasts.
		r.last.Header, r.last.Body, r.last.ContentLength = maps.Clone(header), &sizedBody{l.in, length}, length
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

// responseReader reads a connection's responses. They may share a header, so whoever changes one must clone it.
type responseReader struct {
	known knownHead
	last  http.Response
}

func (r *responseReader) read(l *link, request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost { // whether a response has a body hangs on the method
		return http.ReadResponse(l.in, request)
	}
	if _, err := l.in.Peek(1); err != nil {
		return nil, err
	}
	if header, length := r.known.readAgain(l.in); header != nil {
		response := r.last
		response.Request, response.Header, response.ContentLength = request, header, length
		if length < 0 {
			response.Body = &chunkedBody{chunks: httputil.NewChunkedReader(l.in), link: l, trailer: &response.Trailer}
		} else {
			response.Body = &sizedBody{l.in, length}
		}
		return &response, nil
	}
	r.known.watch(l)
	response, err := http.ReadResponse(l.in, request)
	if err != nil {
		return nil, err
	}
	chunked := len(response.TransferEncoding) > 0 && response.Body != http.NoBody && response.Trailer == nil
	if r.known.learn(l, response.Header, response.ContentLength, chunked) {
		r.last = *response
		r.last.Request = nil // whose head may be large
	}
	return response, nil
}
