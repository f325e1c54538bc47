// Package jsonstring passes over and decodes the inside of JSON strings, which is most of what a proxy reads.
package jsonstring

import (
	"math/bits"
	"unsafe"
)

// vector is how many bytes skipVectors reads at a time.
const vector = 32

// The lowest and the highest bit of each byte of a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// Skip reads a string's contents from text[at], which is not inside an escape. It returns the offset of the closing
// quote, of a control character, of an escape that is wrong or not whole, or else len(text).
func Skip[T string | []byte](text T, at int) int {
	const short = 16 // most strings end sooner than vectors are set up
	if at = SkipPlain(text[:min(at+short, len(text))], at); at == len(text) || text[at] == '"' {
		return at
	}
	for {
		if hasVectors && len(text)-at >= vector {
			rest := text[at:]
			at += skipVectors(*(*string)(unsafe.Pointer(&rest))) // a slice begins as a string does
			if at < len(text) && text[at] == '"' {
				return at
			}
		}
		if at = SkipPlain(text, at); at == len(text) || text[at] != '\\' {
			return at
		}
		next, whole := skipBlock(text, at)
		if !whole {
			return skipBytes(text, at)
		}
		at = next
	}
}

// SkipPlain returns the offset of the next quote, backslash or control character, eight bytes at a time.
func SkipPlain[T string | []byte](text T, at int) int {
	for ; at+8 <= len(text); at += 8 {
		b := text[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Subtracting borrows from the high bit of a byte that is too small; the lowest such byte is a true find.
		// With one bit flipped, the quote is the first byte past the control characters.
		if special := (((word ^ 2*ones) - '!'*ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; special != 0 {
			return at + bits.TrailingZeros64(special)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] >= ' ' {
		at++
	}
	return at
}

// The states of reading a string. Each is the place of six bits in a row of steps, which hold the next state. A step
// is thus one shift and no branch: where escapes are many, branches on them are mostly foretold wrongly.
const (
	stopped = 6 * iota
	plain
	escaped
	lacks4 // hexadecimal digits
	lacks3
	lacks2
	lacks1
	stateBits = 63
)

var steps = func() (rows [256]uint64) {
	for c := int(' '); c < len(rows); c++ {
		rows[c] = plain << plain
	}
	rows['"'], rows['\\'] = stopped<<plain, escaped<<plain
	for _, c := range `"\/bfnrt` {
		rows[c] |= plain << escaped
	}
	rows['u'] |= lacks4 << escaped
	for _, c := range "0123456789abcdefABCDEF" {
		rows[c] |= lacks3<<lacks4 | lacks2<<lacks3 | lacks1<<lacks2 | plain<<lacks1
	}
	return rows
}()

func step(state uint64, c byte) uint64 { return steps[c] >> (state & stateBits) }

// skipBlock passes over some tens of bytes and the rest of their last escape, unless the contents end there.
func skipBlock[T string | []byte](text T, at int) (end int, whole bool) {
	const block = 64
	if at+block > len(text) {
		return 0, false
	}
	state := uint64(plain)
	for end = at; end < at+block; end += 8 {
		b := text[end : end+8]
		state = step(step(step(step(state, b[0]), b[1]), b[2]), b[3])
		state = step(step(step(step(state, b[4]), b[5]), b[6]), b[7])
	}
	for ; state&stateBits > plain && end < len(text); end++ {
		state = step(state, text[end])
	}
	return end, state&stateBits == plain
}

// skipBytes is Skip, a byte at a time.
func skipBytes[T string | []byte](text T, at int) int {
	for i, state := at, uint64(plain); i < len(text) && state != stopped; i++ {
		if state = step(state, text[i]) & stateBits; state == plain {
			at = i + 1
		}
	}
	return at
}
