package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// A frame is a header and one record. The magic begins with a byte that UTF-8 never holds, so recorded text cannot
// pass for a frame. It ends with the format's version.
const (
	magic      = "\xffmc\x01"
	lengthAt   = 4  // of the record
	checksumAt = 8  // CRC-32C of all that follows it
	callsAt    = 12 // the segment's tool calls so far, this record included
	headerSize = 16
)

func checksum(data []byte) uint32 {
	// The table is built once, on first use, which keeps it out of every command's start.
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

// stamp fills in a frame's header.
func stamp(frame []byte, calls int64) {
	copy(frame, magic)
	binary.LittleEndian.PutUint32(frame[lengthAt:], uint32(len(frame)-headerSize))
	binary.LittleEndian.PutUint32(frame[callsAt:], uint32(calls))
	binary.LittleEndian.PutUint32(frame[checksumAt:], checksum(frame[callsAt:]))
}

// firstFrame returns the whole and sound frame at the start of data, or nil.
func firstFrame(data []byte) []byte {
	if len(data) < headerSize || string(data[:len(magic)]) != magic {
		return nil
	}
	length := int64(binary.LittleEndian.Uint32(data[lengthAt:]))
	if length == 0 || length > int64(len(data)-headerSize) {
		return nil
	}
	frame := data[:headerSize+length]
	if binary.LittleEndian.Uint32(frame[checksumAt:]) != checksum(frame[callsAt:]) {
		return nil
	}
	return frame
}

// countFrames goes by the headers alone, up to the first that is none.
func countFrames(data []byte) (n int) {
	const leastCall = 64 // fewer bytes than any takes, so that a file of nothing but headers gets little room
	for at := int64(0); at+headerSize <= int64(len(data)) && bytes.HasPrefix(data[at:], []byte(magic)); n++ {
		at += headerSize + int64(binary.LittleEndian.Uint32(data[at+lengthAt:]))
	}
	return min(n, len(data)/leastCall)
}

// extent is a stretch of a file.
type extent struct{ from, to int64 }

// contents are what could be read of a file.
type contents struct {
	telemetry.Batch
	counted int64 // tool calls written, by the last sound frame's count
	damage  []extent
}

// decode reads every sound frame. After damage it goes on at the next magic.
func decode(data []byte) *contents {
	var (
		c      contents
		values wireValues
	)
	c.Calls = slices.Grow(c.Calls, countFrames(data))
	for at := 0; at < len(data); {
		if frame := firstFrame(data[at:]); frame != nil && values.parse(frame[headerSize:]) {
			values.addTo(&c.Batch)
			c.counted = int64(binary.LittleEndian.Uint32(frame[callsAt:]))
			at += len(frame)
			continue
		}
		next := len(data)
		if skip := bytes.Index(data[at+1:], []byte(magic)); skip >= 0 {
			next = at + 1 + skip
		}
		c.markDamage(int64(at), int64(next))
		at = next
	}
	return &c
}

func (c *contents) markDamage(from, to int64) {
	if c.damagedUpTo(from) {
		c.damage[len(c.damage)-1].to = to
	} else {
		c.damage = append(c.damage, extent{from, to})
	}
}

func (c *contents) damagedUpTo(offset int64) bool {
	return len(c.damage) > 0 && c.damage[len(c.damage)-1].to == offset
}

func (c *contents) toolCalls() (n int64) {
	for i := range c.Calls {
		if c.Calls[i].IsToolCall() {
			n++
		}
	}
	return n
}
