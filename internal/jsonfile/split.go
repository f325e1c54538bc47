package jsonfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/internal/textfile"
)

// MaxObjectSize bounds the memory that reading takes.
const MaxObjectSize = 64 << 20

// Objects yields each top-level object of r, or of the arrays in r. One that has a list under a key among longLists
// comes in parts, so that the list may be of any length. An object's text is valid until the next, and is UTF-8 but
// maybe not JSON. An error starts with name and the line, and ends the stream.
func Objects(r io.Reader, name string, longLists ...string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		s := splitter{in: bufio.NewReaderSize(textfile.NewReader(r), 64<<10), file: name, line: 1, longLists: longLists}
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
	longLists []string
	line      int
	arrayLine int    // where the open top-level array starts; 0 outside one
	list      string // the key of the open long list
	listLine  int
	buffer    []byte
}

func (s *splitter) next() (Object, error) {
	for {
		c, _, err := s.in.ReadRune()
		switch open := max(s.arrayLine, s.listLine); {
		case errors.Is(err, io.EOF) && open > 0:
			return Object{}, fmt.Errorf("%s:%d: the array that starts here is never closed; was the file cut short?",
				s.file, open)
		case err != nil:
			return Object{}, fmt.Errorf("%s: %w", s.file, err)
		case c == '{' && s.list != "":
			return s.restOfObject("{", Item)
		case c == '{':
			return s.restOfObject("{", Whole)
		case c == '\n':
			s.line++
		case strings.ContainsRune(" \t\r,\ufeff", c): // files that were joined have a byte order mark each
		case c == '[' && open == 0:
			s.arrayLine = s.line
		case c == ']' && s.list != "":
			tail, err := s.restOfObject(`{"`+s.list+`":[]`, Tail)
			s.list, s.listLine = "", 0
			return tail, err
		case c == ']' && open > 0:
			s.arrayLine = 0
		default:
			rest, _ := s.in.Peek(min(s.in.Buffered(), 20))
			found, _, _ := strings.Cut(string(c)+string(rest), "\n")
			return Object{}, fmt.Errorf("%s:%d: expected a JSON object, found %q", s.file, s.line, strings.TrimSpace(found))
		}
	}
}

func (s *splitter) restOfObject(start string, part Part) (Object, error) {
	o := Object{File: s.file, Line: s.line, Text: append(s.buffer[:0], start...), List: s.list, Part: part}
	nest := nesting{depth: 1}
	for nest.depth > 0 && o.Part != Head {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			return Object{}, o.SyntaxError()
		} else if err != nil {
			return Object{}, fmt.Errorf("%s: %w", s.file, err)
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		n, atList := nest.scan(chunk)
		o.Text = append(o.Text, chunk[:n]...)
		_, _ = s.in.Discard(n) // cannot fail, since the bytes are buffered
		if len(o.Text) > MaxObjectSize {
			return Object{}, o.ErrorAt(0, fmt.Errorf("the object that starts here is not closed within %d MiB, "+
				"which is the limit for one object", MaxObjectSize>>20))
		}
		if atList && part == Whole {
			s.openLongList(&o)
		}
	}
	s.buffer = o.Text
	s.line = o.lineAt(len(o.Text))
	return o, o.encodingError()
}

// openLongList makes o a Head, if the bracket that its text ends in starts a long list.
func (s *splitter) openLongList(o *Object) {
	before := bytes.TrimRight(o.Text[:len(o.Text)-1], ": \t\r\n")
	for _, key := range s.longLists {
		if rest, found := bytes.CutSuffix(before, []byte(`"`+key+`"`)); found && !bytes.HasSuffix(rest, []byte(`\`)) {
			s.list, s.listLine = key, o.lineAt(len(o.Text))
			o.List, o.Part, o.Text = key, Head, append(o.Text, "]}"...)
			return
		}
	}
}

// nesting follows the braces and brackets outside strings.
type nesting struct {
	depth            int
	quoted, escaping bool
}

// scan returns how many bytes of chunk belong to the object. It stops early where one of the object's own lists opens.
func (n *nesting) scan(chunk []byte) (length int, atList bool) {
	for i := 0; i < len(chunk); i++ {
		if n.quoted && !n.escaping {
			if i = jsonstring.Skip(chunk, i); i == len(chunk) {
				break
			}
		}
		switch c := chunk[i]; {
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
			atList = c == '[' && n.depth == 2
		case c == '}' || c == ']':
			n.depth--
		}
		if n.depth == 0 || atList {
			return i + 1, atList
		}
	}
	return len(chunk), false
}
