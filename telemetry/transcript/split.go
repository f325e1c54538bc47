package transcript

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/mcpcert/mcpcert/internal/textfile"
)

// maxObjectSize bounds the memory that reading takes.
const maxObjectSize = 64 << 20

// objects yields each top-level object of r, or of the arrays in r. An object's text is valid until the next.
func objects(r io.Reader, name string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		s := splitter{in: bufio.NewReaderSize(textfile.NewReader(r), 64<<10), file: name, line: 1}
		for {
			next, err := s.next()
			if errors.Is(err, io.EOF) || !yield(next, err) || err != nil {
				return
			}
		}
	}
}

// splitter finds where objects start and end. Whether they are valid is for encoding/json to say.
type splitter struct {
	in        *bufio.Reader
	file      string
	line      int
	arrayLine int // where the open array starts; 0 outside one
	buffer    []byte
}

func (s *splitter) next() (object, error) {
	for {
		c, _, err := s.in.ReadRune()
		switch {
		case errors.Is(err, io.EOF) && s.arrayLine > 0:
			return object{}, fmt.Errorf("%s:%d: the array that starts here is never closed; was the file cut short?",
				s.file, s.arrayLine)
		case err != nil:
			return object{}, fmt.Errorf("%s: %w", s.file, err)
		case c == '{':
			return s.restOfObject()
		case c == '\n':
			s.line++
		case strings.ContainsRune(" \t\r,\ufeff", c): // files that were joined have a byte order mark each
		case c == '[' && s.arrayLine == 0:
			s.arrayLine = s.line
		case c == ']' && s.arrayLine > 0:
			s.arrayLine = 0
		default:
			rest, _ := s.in.Peek(min(s.in.Buffered(), 20))
			found, _, _ := strings.Cut(string(c)+string(rest), "\n")
			return object{}, fmt.Errorf("%s:%d: expected a JSON object, found %q", s.file, s.line, strings.TrimSpace(found))
		}
	}
}

func (s *splitter) restOfObject() (object, error) {
	o := object{file: s.file, line: s.line, text: append(s.buffer[:0], '{')}
	nest := nesting{depth: 1}
	for nest.depth > 0 {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			return object{}, o.syntaxError()
		} else if err != nil {
			return object{}, fmt.Errorf("%s: %w", s.file, err)
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		n := nest.scan(chunk)
		o.text = append(o.text, chunk[:n]...)
		_, _ = s.in.Discard(n) // cannot fail, since the bytes are buffered
		if len(o.text) > maxObjectSize {
			return object{}, o.errorAt(0, fmt.Errorf("the object that starts here is not closed within %d MiB, "+
				"which is the limit for one object", maxObjectSize>>20))
		}
	}
	s.buffer = o.text
	s.line = o.lineAt(len(o.text))
	return o, o.encodingError()
}

// nesting follows the braces and brackets outside strings.
type nesting struct {
	depth            int
	quoted, escaping bool
}

// scan returns how many bytes of chunk belong to the object.
func (n *nesting) scan(chunk []byte) int {
	for i, c := range chunk {
		switch {
		case n.escaping:
			n.escaping = false
		case c == '"':
			n.quoted = !n.quoted
		case n.quoted && c == '\n':
			n.depth = 0 // no string holds a line break, so the fault is on this line
		case n.quoted:
			n.escaping = c == '\\'
		case c == '{' || c == '[':
			n.depth++
		case c == '}' || c == ']':
			n.depth--
		}
		if n.depth == 0 {
			return i + 1
		}
	}
	return len(chunk)
}
