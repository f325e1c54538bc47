package termtext

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"
)

// JSONEncoder returns an encoder that escapes all that Line does, and not HTML. JSON itself lets C1 controls and
// marks of direction stand as they are. A byte that is not UTF-8, which strict parsers refuse, becomes U+FFFD.
func JSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(jsonWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// JSONWriter escapes JSON as JSONEncoder does. Each write must be whole values, so that no character is split.
func JSONWriter(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(value []byte) (int, error) {
	const del, ones, highs = 0x7f, 0x0101010101010101, 0x8080808080808080
	var escaped []byte
	done := 0
	for i := 0; i < len(value); {
		// Adding one to each of eight bytes sets the high bit of a del.
		if i+8 <= len(value) {
			if word := binary.LittleEndian.Uint64(value[i:]); (word|(word+ones))&highs == 0 {
				i += 8
				continue
			}
		}
		if value[i] < del {
			i++
			continue
		}
		r, size := utf8.DecodeRune(value[i:])
		if steers(r) || r == utf8.RuneError && size == 1 {
			escaped, done = fmt.Appendf(append(escaped, value[done:i]...), `\u%04x`, r), i+size
		}
		i += size
	}
	if done == 0 {
		return w.out.Write(value)
	}
	if _, err := w.out.Write(append(escaped, value[done:]...)); err != nil {
		return 0, err
	}
	return len(value), nil
}
