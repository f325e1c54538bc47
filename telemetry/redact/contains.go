package redact

import (
	"encoding/binary"
	"strings"
)

// telling is enough of a known value to rule out nearly every text that does not hold it.
const telling = 16

// contains is strings.Contains for a short part, at a speed that does not hang on how common its first letter is.
// Wherever the part stands, it covers four bytes that start at a multiple of the stride, so only those are read.
func contains(text, part string) bool {
	const piece, shortestPart, shortestText = 4, 8, 256
	if len(part) < shortestPart || len(text) < shortestText {
		return strings.Contains(text, part)
	}
	var inPart [1 << 10]bool
	place := func(text string, at int) uint32 {
		return binary.LittleEndian.Uint32([]byte(text[at:at+piece])) * 0x9e3779b1 >> 22
	}
	stride := len(part) - piece + 1
	for at := range stride {
		inPart[place(part, at)] = true
	}
	for at := 0; at+piece <= len(text); at += stride {
		if inPart[place(text, at)] && strings.Contains(upTo(text, at+len(part))[max(at-stride, 0):], part) {
			return true
		}
	}
	return false
}
