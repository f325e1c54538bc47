package journal

import (
	"encoding/binary"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// fields writes or reads a record's fields in the Protocol Buffers wire format. One description of a record serves
// both ways, so they cannot drift apart. A zero value is not written.
type fields struct {
	out []byte
	in  *wireValues // nil when writing
}

// wireValues are a record's fields by number. Higher numbers are from a later release, and are skipped.
type wireValues [64]struct {
	number uint64
	text   string
}

// parse reports whether the payload is well formed. All of its strings share one allocation.
func (v *wireValues) parse(payload []byte) bool {
	*v = wireValues{}
	whole := string(payload)
	for at := 0; at < len(payload); {
		field, kind, n := protowire.ConsumeTag(payload[at:])
		if n < 0 {
			return false
		}
		at += n
		switch known := int(field) < len(v); {
		case known && kind == protowire.VarintType:
			v[field].number, n = protowire.ConsumeVarint(payload[at:])
		case known && kind == protowire.BytesType:
			var value []byte
			if value, n = protowire.ConsumeBytes(payload[at:]); n >= 0 {
				v[field].text = whole[at+n-len(value) : at+n]
			}
		default:
			n = protowire.ConsumeFieldValue(field, kind, payload[at:])
		}
		if n < 0 {
			return false
		}
		at += n
	}
	return true
}

// appendHead appends a field's tag, and its number or its length. Unlike protowire's, these varints are inlined.
func appendHead(out []byte, field protowire.Number, kind protowire.Type, n uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(out, protowire.EncodeTag(field, kind)), n)
}

func text[T ~string](f *fields, field protowire.Number, value *T) {
	switch {
	case f.in != nil:
		*value = T(f.in[field].text)
	case *value != "":
		f.out = append(appendHead(f.out, field, protowire.BytesType, uint64(len(*value))), *value...)
	}
}

func number[T ~int | ~int8 | ~int64 | ~uint8 | ~uint16](f *fields, field protowire.Number, value *T) {
	switch {
	case f.in != nil:
		*value = T(f.in[field].number)
	case *value != 0:
		f.out = appendHead(f.out, field, protowire.VarintType, uint64(*value))
	}
}

func flag(f *fields, field protowire.Number, value *bool) {
	bit := uint8(protowire.EncodeBool(*value))
	if number(f, field, &bit); f.in != nil {
		*value = bit != 0
	}
}

// blob is bytes of any length.
func blob[T ~[]byte](f *fields, field protowire.Number, value *T) {
	switch {
	case f.in != nil && f.in[field].text != "":
		*value = T(f.in[field].text)
	case f.in == nil && len(*value) > 0:
		f.out = append(appendHead(f.out, field, protowire.BytesType, uint64(len(*value))), *value...)
	}
}

// identifier is bytes of a fixed length.
func identifier(f *fields, field protowire.Number, value []byte) {
	if f.in != nil {
		copy(value, f.in[field].text)
	} else if slices.ContainsFunc(value, func(b byte) bool { return b != 0 }) {
		blob(f, field, &value)
	}
}

// moment takes two fields, since nanoseconds alone do not reach every year: seconds since the year 1, which makes
// the zero time a zero value, and nanoseconds.
func moment(f *fields, field protowire.Number, value *time.Time) {
	yearOne := time.Time{}.Unix()
	seconds, nanos := value.Unix()-yearOne, int64(value.Nanosecond())
	number(f, field, &seconds)
	number(f, field+1, &nanos)
	if f.in != nil {
		*value = time.Unix(seconds+yearOne, nanos).UTC()
	}
}
