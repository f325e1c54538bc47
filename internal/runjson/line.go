package runjson

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/telemetry"
)

// AppendCall appends the line that encoding/json makes of NewCall(c), without escaping HTML, in a fraction of the time.
func AppendCall(to []byte, c *telemetry.Call) []byte {
	l := line(c.Start.UTC().AppendFormat(append(to, `{"time":"`...), time.RFC3339Nano))
	l = l.text(`","agent":`, c.Agent).text(`,"release":`, c.Release).text(`,"run":`, c.Run).text(`,"task":`, c.Task).
		text(`,"source":`, string(c.Source)).text(`,"server":`, c.Server).text(`,"server_version":`, c.ServerVersion).
		text(`,"method":`, c.Method).flag(`,"from_server":`, c.FromServer).text(`,"tool":`, c.Tool).
		text(`,"request_id":`, c.RequestID).id(`,"trace_id":`, c.TraceID[:]).id(`,"span_id":`, c.SpanID[:])
	if l = append(l, `,"duration_ms":`...); c.Timed {
		l = strconv.AppendFloat(l, *milliseconds(c.Duration, true), 'f', -1, 64)
	} else {
		l = append(l, "null"...)
	}
	l = l.payload(`,"arguments":`, c.Arguments).payload(`,"result":`, c.Result).
		flag(`,"truncated":`, c.Arguments.Cut || c.Result.Cut).
		fact(`,"known_tool":`, c.KnownTool).fact(`,"valid_arguments":`, c.ValidArguments).
		text(`,"outcome":`, string(c.Outcome)).text(`,"error_type":`, c.ErrorType).text(`,"error":`, c.Error).
		flag(`,"expected_error":`, c.Expected)
	return append(l, "}\n"...)
}

// line is JSON in the making. Each key comes with the punctuation around it.
type line []byte

func (l line) flag(key string, value bool) line { return strconv.AppendBool(append(l, key...), value) }

func (l line) fact(key string, value telemetry.Fact) line {
	if value == telemetry.NotKnown {
		return append(append(l, key...), "null"...)
	}
	return l.flag(key, value == telemetry.Yes)
}

func (l line) id(key string, id []byte) line {
	return append(hex.AppendEncode(append(append(l, key...), '"'), id), '"')
}

func (l line) text(key, value string) line {
	l = append(l, key...)
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			plain, _ := l.encode(value) // a string always encodes
			return plain
		}
	}
	return append(append(append(l, '"'), value...), '"')
}

func (l line) payload(key string, p telemetry.Payload) line {
	if l = append(l, key...); !p.Cut && isCompact(p.JSON) {
		return append(l, p.JSON...)
	}
	whole, err := l.encode(p)
	if err != nil { // it is nested deeper than parsers go
		whole, _ = l.encode(telemetry.Payload{JSON: p.JSON, Cut: true})
	}
	return whole
}

func (l line) encode(value any) (line, error) {
	out := bytes.NewBuffer(l)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// isCompact reports whether recorded JSON, which is valid, is an object or a list that can be printed as it is. It
// makes sure all the same that the text cannot end its value or its line early.
func isCompact(text string) bool {
	const deepest = 1000
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' || c == '[':
			if depth++; depth > deepest {
				return false
			}
		case depth == 0 || c <= ' ':
			return false
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i == len(text)-1
			}
		case c == '"':
			if i = jsonstring.Skip(text, i+1); i == len(text) || text[i] != '"' {
				return false
			}
		}
	}
	return false
}
