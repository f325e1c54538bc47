package sqlite

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
)

// codec packs values into a column, or unpacks them. One function lays out a record for both, so they cannot
// disagree. SQLite charges by the column, and a packed one is read several times faster than its parts would be.
type codec struct {
	reading bool
	out     []byte
	in      string // unpacked strings are parts of it
	short   bool
}

var errDamaged = errors.New("a record is damaged")

func pack[T any](layout func(*codec, *T), value *T) []byte {
	c := codec{out: make([]byte, 0, 128)}
	layout(&c, value)
	return c.out
}

func unpack[T any](layout func(*codec, *T), packed string, value *T) error {
	c := codec{reading: true, in: packed}
	if layout(&c, value); c.short || c.in != "" {
		return errDamaged
	}
	return nil
}

func (c *codec) take(n uint64) string {
	if n > uint64(len(c.in)) {
		c.short, c.in = true, ""
		return ""
	}
	taken := c.in[:n]
	c.in = c.in[n:]
	return taken
}

func (c *codec) takeUvarint() (n uint64) {
	if c.in != "" && c.in[0] < 0x80 {
		n, c.in = uint64(c.in[0]), c.in[1:]
		return n
	}
	for i := range min(len(c.in), binary.MaxVarintLen64) {
		n |= uint64(c.in[i]&0x7f) << (7 * i)
		if c.in[i] < 0x80 {
			c.in = c.in[i+1:]
			return n
		}
	}
	c.short, c.in = true, ""
	return 0
}

func number[T ~int | ~int8 | ~int64 | ~uint8 | ~uint16](c *codec, n *T) {
	if c.reading {
		*n = T(c.takeUvarint())
	} else {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
	}
}

func (c *codec) text(s *string) {
	if c.reading {
		*s = c.take(c.takeUvarint())
	} else {
		c.out = append(binary.AppendUvarint(c.out, uint64(len(*s))), *s...)
	}
}

// words are stored as their place in this list, which is therefore part of the format.
var words = []string{
	"", "live", "ok", "tools/call", "suite", "mock", "import", "tool_error", "protocol_error", "transport_error",
	"cancelled", "continued", "unknown", "pipe", "tcp",
}

// word is text that is most often one of words.
func word[T ~string](c *codec, s *T) {
	if !c.reading {
		if i := slices.Index(words, string(*s)); i >= 0 {
			c.out = append(c.out, byte(i))
		} else {
			c.out = append(binary.AppendUvarint(c.out, uint64(len(words)+len(*s))), *s...)
		}
	} else if n := c.takeUvarint(); n < uint64(len(words)) {
		*s = T(words[n])
	} else {
		*s = T(c.take(n - uint64(len(words))))
	}
}

func (c *codec) flags(flags ...*bool) {
	var bits uint8
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	if number(c, &bits); c.reading {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

// bytes is a value of fixed length.
func (c *codec) bytes(b []byte) {
	if c.reading {
		copy(b, c.take(uint64(len(b))))
	} else {
		c.out = append(c.out, b...)
	}
}

func (c *codec) time(t *time.Time) {
	if !c.reading {
		c.out = binary.LittleEndian.AppendUint64(c.out, uint64(nanos(*t)))
	} else if taken := c.take(8); taken != "" {
		*t = timeOf(int64(binary.LittleEndian.Uint64([]byte(taken))))
	}
}

// noTime stands for the zero time.
const noTime = math.MinInt64

var earliest, latest = time.Unix(0, noTime+1), time.Unix(0, math.MaxInt64)

// nanos returns a time as it is stored. One outside the years 1678 to 2262 becomes the nearest within them.
func nanos(t time.Time) int64 {
	switch {
	case t.IsZero():
		return noTime
	case t.Before(earliest):
		t = earliest
	case t.After(latest):
		t = latest
	}
	return t.UnixNano()
}

func timeOf(nanos int64) time.Time {
	if nanos == noTime {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

// measured returns a duration as it is stored: NULL if it was not timed.
func measured(d time.Duration, timed bool) any {
	if !timed {
		return nil
	}
	return int64(d)
}
