// Package jsonscan finds fields in JSON that arrives in pieces, in bounded memory. JSON libraries hold a whole
// string before they report it, and a string here may be 100 MB long.
package jsonscan

const (
	// maxDepth is the deepest nesting that is read; past it, the text counts as broken.
	maxDepth = 1 << 20
	// plainDepth is the deepest nesting that parsers elsewhere can be trusted with.
	plainDepth = 500
	// maxKey is room for any key of a plan, with every character escaped.
	maxKey = 6 * 64
)

type state uint8

const (
	wantValue state = iota
	wantValueOrEnd
	wantKey
	wantKeyOrEnd
	wantColon
	wantCommaOrEnd
	ended // the states up to here allow white space
	inString
	inEscape
	inHex
	inLiteral
	inNumber
	broken
)

// Scanner reads one JSON text at a time. A record is the text itself if it is an object, and each object in it if
// it is an array.
type Scanner struct {
	plan     *Plan
	onRecord func(whole bool)

	state   state
	number  numberState
	literal string // what is still to come of true, false or null
	hex     int    // digits still to come of a \u escape
	started bool

	depth   int
	objects []uint64 // a bit a level: object or array
	base    int      // the depth at which records start
	deep    bool

	path     []*node // the open containers, as far down as the plan goes
	next     *node   // the plan's node for the coming value
	inKey    bool
	key      []byte
	inRecord bool
	open     []capture
	slots    []slot
	found    fieldSet // the slots that hold something of this record
}

// New returns a scanner that calls onRecord as soon as it has read a record's last byte. If a record breaks off,
// whole is false, and the fields are those found so far.
func New(plan *Plan, onRecord func(whole bool)) *Scanner {
	return &Scanner{plan: plan, onRecord: onRecord, slots: make([]slot, len(plan.limits))}
}

// Deep reports whether the current record nests deeper than other parsers can be trusted with.
func (s *Scanner) Deep() bool { return s.deep }

// InArray reports whether the text is an array of records.
func (s *Scanner) InArray() bool { return s.base == 1 }

// Verdict is what a text turned out to be.
type Verdict int

// The verdicts.
const (
	Blank Verdict = iota
	Valid
	Broken
)

// End ends the text, and makes the scanner ready for the next.
func (s *Scanner) End() Verdict {
	verdict := Broken
	switch {
	case !s.started:
		verdict = Blank
	case s.state == ended, s.state == inNumber && s.depth == 0 && s.number.complete():
		verdict = Valid
	default:
		s.fail(nil)
	}
	if len(s.objects) > plainDepth {
		s.objects = nil
	}
	s.state, s.started, s.depth, s.base, s.path, s.next, s.inKey = wantValue, false, 0, 0, s.path[:0], nil, false
	return verdict
}

// Write reads the next piece of the text.
func (s *Scanner) Write(chunk []byte) {
	for i := 0; i < len(chunk) && s.state != broken; {
		switch c := chunk[i]; {
		case s.state > ended:
			i = s.token(chunk, i)
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			i++
		default:
			s.started = true
			i = s.structure(chunk, i)
		}
	}
	for i := range s.open {
		s.save(s.open[i], chunk[s.open[i].from:])
		s.open[i].from = 0
	}
	s.returnChunk()
}

// structure reads the byte at i, which lies between tokens or starts one, and returns the offset that it reached.
func (s *Scanner) structure(chunk []byte, i int) int {
	switch c := chunk[i]; {
	case c == ']' && (s.state == wantValueOrEnd || s.state == wantCommaOrEnd && !s.inObject()),
		c == '}' && (s.state == wantKeyOrEnd || s.state == wantCommaOrEnd && s.inObject()):
		if s.container() != nil {
			s.path = s.path[:len(s.path)-1]
		}
		s.depth--
		s.endValue(chunk, i+1)
	case s.state == wantValue || s.state == wantValueOrEnd:
		if s.beginValue(chunk, i); s.state == inString {
			return s.stringBody(chunk, i+1)
		}
	case c == '"' && (s.state == wantKey || s.state == wantKeyOrEnd):
		return s.beginKey(chunk, i+1)
	case c == ':' && s.state == wantColon:
		s.state = wantValue
	case c == ',' && s.state == wantCommaOrEnd:
		if s.state = wantValue; !s.inObject() {
			break
		}
		if s.state = wantKey; i+1 < len(chunk) && chunk[i+1] == '"' {
			return s.beginKey(chunk, i+2)
		}
	default:
		s.fail(chunk[:i])
	}
	return i + 1
}

func (s *Scanner) beginValue(chunk []byte, i int) {
	c := chunk[i]
	n := s.next
	s.next = nil
	if parent := s.container(); parent != nil && !s.inObject() {
		n = parent.child([]byte(Element))
	}
	switch {
	case s.depth == 0 && c == '[':
		s.base = 1
	case s.depth == s.base && c == '{':
		n, s.inRecord = &s.plan.root, true
	case n != nil:
		s.beginCapture(n, i)
	}
	switch {
	case (c == '{' || c == '[') && s.depth < maxDepth:
		s.push(c == '{', n)
	case c == '"':
		s.state = inString
	case c == 't':
		s.state, s.literal = inLiteral, "rue"
	case c == 'f':
		s.state, s.literal = inLiteral, "alse"
	case c == 'n':
		s.state, s.literal = inLiteral, "ull"
	case numberStart.after(c) != numberOver:
		s.state, s.number = inNumber, numberStart.after(c)
	default:
		s.fail(chunk[:i])
	}
}

func (s *Scanner) push(object bool, n *node) {
	word, bit := s.depth/64, uint64(1)<<(s.depth%64)
	if word == len(s.objects) {
		s.objects = append(s.objects, 0)
	}
	s.objects[word] &^= bit
	s.state = wantValueOrEnd
	if object {
		s.objects[word] |= bit
		s.state = wantKeyOrEnd
	}
	if n != nil && (len(n.children) > 0 || n == &s.plan.root) {
		s.path = append(s.path, n)
	}
	s.depth++
	s.deep = s.deep || s.inRecord && s.depth > plainDepth
}

func (s *Scanner) inObject() bool {
	return s.objects[(s.depth-1)/64]&(1<<((s.depth-1)%64)) != 0
}

// container returns the plan's node for the innermost open container, if it has one.
func (s *Scanner) container() *node {
	if len(s.path) == 0 || len(s.path) != s.depth-s.base {
		return nil
	}
	return s.path[len(s.path)-1]
}

// endValue ends the value whose last byte is just before offset end.
func (s *Scanner) endValue(chunk []byte, end int) {
	if last := len(s.open) - 1; last >= 0 && s.open[last].depth == s.depth {
		s.save(s.open[last], chunk[s.open[last].from:end])
		s.open = s.open[:last]
	}
	s.state = wantCommaOrEnd
	if s.depth == 0 {
		s.state = ended
	}
	if s.inRecord && s.depth == s.base {
		s.endRecord(true)
	}
}

func (s *Scanner) endRecord(whole bool) {
	s.inRecord = false
	s.onRecord(whole)
	s.clear(s.found)
	s.deep = false
}

// fail gives up on the text. read is the part of the current chunk that was still sound.
func (s *Scanner) fail(read []byte) {
	for _, c := range s.open {
		s.save(c, read[c.from:])
		s.slots[c.field].Cut = true
	}
	s.open, s.state = s.open[:0], broken
	if s.inRecord {
		s.endRecord(false)
	}
}
