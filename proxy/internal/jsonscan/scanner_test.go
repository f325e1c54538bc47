package jsonscan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

var paths = [][]string{{"id"}, {"a"}, {"a", "id"}, {"a", "b", "id"}, {"é/k"}}

// record is the JSON found at each of paths.
type record []string

func scan(pieces ...[]byte) (records []record, verdict Verdict) {
	var plan Plan
	for _, path := range paths {
		plan.Keep(1<<30, path...)
	}
	var s *Scanner
	s = New(&plan, func(whole bool) {
		found := make(record, len(paths))
		for f := range paths {
			found[f] = string(s.Value(Field(f)).JSON)
		}
		if whole {
			records = append(records, found)
		}
	})
	for _, piece := range pieces {
		lent := bytes.Clone(piece)
		s.Write(lent)
		clear(lent) // as a relay uses its buffer again
	}
	return records, s.End()
}

// decode finds the same with encoding/json.
func decode(text []byte) (records []record) {
	var values []json.RawMessage
	if json.Unmarshal(text, &values) != nil {
		values = []json.RawMessage{bytes.TrimSpace(text)}
	}
	for _, value := range values {
		if value[0] != '{' {
			continue
		}
		found := make(record, len(paths))
		for f, path := range paths {
			at := value
			for _, key := range path {
				var object map[string]json.RawMessage
				_ = json.Unmarshal(at, &object) // anything but an object has no fields
				at = object[key]
			}
			found[f] = string(at)
		}
		records = append(records, found)
	}
	return records
}

func agreeWithEncodingJSON(text []byte, pieces [][]byte) error {
	got, verdict := scan(pieces...)
	if (verdict == Valid) != json.Valid(text) {
		return fmt.Errorf("verdict %d on %q", verdict, text)
	}
	if verdict != Valid {
		return nil
	}
	if diff := cmp.Diff(decode(text), got); diff != "" {
		return fmt.Errorf("fields of %q (-encoding/json +ours):\n%s", text, diff)
	}
	return nil
}

func drawValue(t *rapid.T, depth int) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "token") }
	space := func() string { return pick("", "", " ", "\r\n\t") }
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth > 3 || kind == 0 {
		return pick("0", "-0", "1.0", "1e400", "9007199254740993", "-2.5E-3", "true", "false", "null", `""`, `"id"`,
			`"{\"id\":1}"`, `"a long string with \\ and \" and \u00e9 in it"`, `"ends with a backslash\\"`, `"日本語"`)
	}
	parts := make([]string, rapid.IntRange(0, 4).Draw(t, "size"))
	for i := range parts {
		if parts[i] = space() + drawValue(t, depth+1) + space(); kind > 1 {
			key := pick(`"id"`, `"a"`, `"a"`, `"b"`, `"\u0069d"`, `"ID"`, `"\u00e9\/k"`, `""`, `"\u0000"`)
			parts[i] = space() + key + ":" + parts[i]
		}
	}
	if kind == 1 {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestFindsWhatEncodingJSONFindsHoweverTheTextIsSplit(t *testing.T) {
	testenv.Property(t, 2000, func(t *rapid.T) {
		text := []byte(drawValue(t, 0))
		if rapid.IntRange(0, 4).Draw(t, "damage") == 0 {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if err := agreeWithEncodingJSON(text, testenv.Split(t, text)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"id":1,"a":{"b":{"id":"x\n"},"id":[1e5]},"\u00e9/k":null}`), uint8(3))
	f.Add([]byte(`[{"a":1,"a":{"id":2}},3,{"id":-0.1}]`), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		if len(text) > 10_000 {
			t.Skip("encoding/json stops at a depth of 10,000")
		}
		if err := agreeWithEncodingJSON(text, testenv.Chunks(text, size)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestKeepsOnlyTheStartOfALongValue(t *testing.T) {
	var plan Plan
	long, after := plan.Keep(8, "long"), plan.Keep(8, "after")
	var s *Scanner
	var got []string
	s = New(&plan, func(bool) {
		got = []string{fmt.Sprint(s.Value(long).Text(), " ", s.Value(long).Cut), string(s.Value(after).JSON)}
	})
	s.Write([]byte(`{"long":"abcd\u00e9 and much more","after":true}`))
	if diff := cmp.Diff([]string{"abcd true", "true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNestingPastTheLimitIsBrokenAndTheNextTextIsRead(t *testing.T) {
	var plan Plan
	s := New(&plan, func(bool) {})
	s.Write(bytes.Repeat([]byte("["), maxDepth+1))
	s.Write(bytes.Repeat([]byte("]"), maxDepth+1))
	if got := s.End(); got != Broken {
		t.Errorf("verdict %d past the limit", got)
	}
	if s.Write([]byte("{}")); s.End() != Valid {
		t.Error("the next text was not read")
	}
}

func BenchmarkLongString(b *testing.B) {
	for _, text := range testenv.LongTexts(256 << 10) {
		b.Run(text.Name, func(b *testing.B) {
			s, message := New(new(Plan), func(bool) {}), []byte(`{"text":`+text.JSON+`}`)
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				if s.Write(message); s.End() != Valid {
					b.Fatal("not read")
				}
			}
		})
	}
}
