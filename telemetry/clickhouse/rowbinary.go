package clickhouse

import (
	"encoding/binary"
	"time"
)

// readRowBinary fills fields, given as pointers, from one row in ClickHouse's format RowBinary, and reports whether
// the row was just those. A text is a part of the row, and no copy.
func readRowBinary(row string, fields []any) bool {
	whole := true
	take := func(n uint64) (part string) {
		if whole = whole && n <= uint64(len(row)); whole {
			part, row = row[:n], row[n:]
		}
		return part
	}
	number := func(size uint64) uint64 {
		var b [8]byte
		copy(b[:], take(size))
		return binary.LittleEndian.Uint64(b[:])
	}
	for _, field := range fields {
		switch field := field.(type) {
		case *string:
			var b [binary.MaxVarintLen64]byte
			length, size := binary.Uvarint(b[:copy(b[:], row)])
			if size <= 0 {
				return false
			}
			row = row[size:]
			*field = take(length)
		case *bool:
			*field = number(1) != 0
		case *uint8:
			*field = uint8(number(1))
		case *uint16:
			*field = uint16(number(2))
		case *uint64:
			*field = number(8)
		case *int64:
			*field = int64(number(8))
		case *[2]uint64:
			*field = [2]uint64{number(8), number(8)}
		case *time.Time:
			*field = timeOf(int64(number(8)))
		default:
			return false
		}
	}
	return whole && row == ""
}
