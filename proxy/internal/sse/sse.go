// Package sse reads a stream of server-sent events in passing, as the HTML standard parses it, without holding an
// event's data.
package sse

import "bytes"

// Handler is told of a stream's events.
type Handler interface {
	// Data is given the next piece of the current event's data.
	Data(piece []byte)
	// EndEvent is called at the blank line that ends an event. id is the stream's last event id.
	EndEvent(name, id string)
}

// maxValue is how much is kept of an event's name or id.
const maxValue = 1 << 10

const byteOrderMark = "\xEF\xBB\xBF"

type field uint8

const (
	inName field = iota
	ignored
	data
	event
	id
)

// Parser parses one stream.
type Parser struct {
	handler Handler

	field     field
	text      []byte // the line's field name, and then the value of an event or id field
	atValue   bool   // at the first byte of a value, where one space is dropped
	afterCR   bool
	pastStart bool
	hasData   bool
	name, id  string
}

// NewParser returns a parser that reports to handler from within Write.
func NewParser(handler Handler) *Parser { return &Parser{handler: handler} }

// Write reads the next piece of the stream.
func (p *Parser) Write(chunk []byte) {
	for len(chunk) > 0 {
		if p.afterCR && chunk[0] == '\n' {
			chunk = chunk[1:]
		}
		p.afterCR = false
		end := lineEnd(chunk)
		p.linePiece(chunk[:end])
		if end == len(chunk) {
			return
		}
		p.endLine()
		p.afterCR, chunk = chunk[end] == '\r', chunk[end+1:]
	}
}

// lineEnd looks in windows, so that a stream with only one kind of line end is not searched whole for each line.
func lineEnd(chunk []byte) int {
	const window = 4 << 10
	for from := 0; from < len(chunk); from += window {
		part := chunk[from:min(from+window, len(chunk))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return from + end
		}
	}
	return len(chunk)
}

func (p *Parser) linePiece(piece []byte) {
	if p.field == inName {
		name, value, found := bytes.Cut(piece, []byte{':'})
		p.keep(name)
		if !found {
			return
		}
		p.beginValue()
		piece = value
	}
	if p.atValue && len(piece) > 0 {
		p.atValue, piece = false, bytes.TrimPrefix(piece, []byte{' '})
	}
	if p.field == data && len(piece) > 0 {
		p.handler.Data(piece)
	} else if p.field == event || p.field == id {
		p.keep(piece)
	}
}

func (p *Parser) keep(piece []byte) {
	p.text = append(p.text, piece[:min(len(piece), maxValue-len(p.text))]...)
}

func (p *Parser) fieldName() []byte {
	if !p.pastStart {
		return bytes.TrimPrefix(p.text, []byte(byteOrderMark))
	}
	return p.text
}

func (p *Parser) beginValue() {
	switch string(p.fieldName()) {
	case "data":
		if p.hasData {
			p.handler.Data([]byte{'\n'})
		}
		p.field, p.hasData = data, true
	case "event":
		p.field = event
	case "id":
		p.field = id
	default:
		p.field = ignored
	}
	p.text, p.atValue = p.text[:0], true
}

func (p *Parser) endLine() {
	if p.field == inName && len(p.fieldName()) == 0 {
		p.handler.EndEvent(p.name, p.id)
		p.name, p.hasData = "", false
	} else if p.field == inName {
		p.beginValue()
	}
	if p.field == event {
		p.name = string(p.text)
	} else if p.field == id && bytes.IndexByte(p.text, 0) < 0 {
		p.id = string(p.text)
	}
	p.field, p.text, p.pastStart = inName, p.text[:0], true
}
