package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// value is valid JSON whose type differs from one writer to the next.
type value []byte

func (v *value) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(data)
	return nil
}

func (v value) absent() bool   { return len(v) == 0 || v[0] == 'n' }
func (v value) isString() bool { return len(v) > 0 && v[0] == '"' }
func (v value) isList() bool   { return len(v) > 0 && v[0] == '[' }
func (v value) isObject() bool { return len(v) > 0 && v[0] == '{' }
func (v value) isBool() bool   { return len(v) > 0 && (v[0] == 't' || v[0] == 'f') }

// text returns a string's content, and any other value as it was written but for its layout.
func (v value) text() string {
	if !v.isString() {
		return string(v.compact())
	}
	var s string
	_ = json.Unmarshal(v, &s) // cannot fail on a valid string
	return s
}

// compact takes out the white space that depends on how the file was saved.
func (v value) compact() []byte {
	if v.absent() {
		return nil
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, v) // cannot fail on valid JSON
	return compact.Bytes()
}

func (v value) or(other value) value {
	if v.absent() {
		return other
	}
	return v
}

// isNot is the error for a value that is not what was wanted.
func (v value) isNot(wanted string) error {
	return fmt.Errorf("must be %s, not %.60s", wanted, v.compact())
}

// whole drops the ".0" that a data frame gives a whole number.
func (v value) whole() value { return bytes.TrimSuffix(v, []byte(".0")) }

func quoted(text string) value { return encode(text) }

// loose returns text itself if it is JSON, and else as a string.
func loose(text string) value {
	if trimmed := bytes.TrimSpace([]byte(text)); json.Valid(trimmed) {
		return trimmed
	}
	return quoted(text)
}
