package sse

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

type collector struct {
	data   []byte
	events []string
}

func (c *collector) Data(piece []byte) { c.data = append(c.data, piece...) }

func (c *collector) EndEvent(name, id string) {
	c.events = append(c.events, fmt.Sprintf("%q %q %q", name, id, c.data))
	c.data = nil
}

var anyLineEnd = regexp.MustCompile("\r\n|\r|\n")

// byTheStandard follows "Interpreting an event stream" in the HTML standard, with the whole stream at hand.
func byTheStandard(stream string) (events []string) {
	lines := anyLineEnd.Split(strings.TrimPrefix(stream, byteOrderMark), -1)
	var name, id, data string
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			events = append(events, fmt.Sprintf("%q %q %q", name, id, strings.TrimSuffix(data, "\n")))
			name, data = "", ""
		case field == "data":
			data += value + "\n"
		case field == "event":
			name = value
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events
}

func difference(stream []byte, pieces [][]byte) string {
	var got collector
	parser := NewParser(&got)
	for _, piece := range pieces {
		parser.Write(piece)
	}
	return cmp.Diff(byTheStandard(string(stream)), got.events)
}

func drawStream(t *rapid.T) []byte {
	words := []string{"data", "data:", "data: ", "event: ", "endpoint", "id:", ":", " ", "x", "/m", "{}", "\x00", byteOrderMark,
		"\n", "\n", "\n\n", "\r", "\r\n"}
	return []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 30).Draw(t, "words"), ""))
}

func TestParsesAsTheStandardDoesHoweverTheStreamIsSplit(t *testing.T) {
	testenv.Property(t, 3000, func(t *rapid.T) {
		stream := drawStream(t)
		if diff := difference(stream, testenv.Split(t, stream)); diff != "" {
			t.Fatalf("%q:\n%s", stream, diff)
		}
	})
}

func rewritten(pieces [][]byte, rewrite func(string) string) []byte {
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
		readers[i] = bytes.NewReader(piece)
	}
	all, _ := io.ReadAll(RewriteEndpoint(io.MultiReader(readers...), rewrite))
	return all
}

func FuzzParser(f *testing.F) {
	f.Add([]byte("\xEF\xBB\xBFevent: endpoint\r\ndata: /m\r\n\r\n: ping\nid: 1\ndata\ndata:x\n\n"), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		pieces := testenv.Chunks(stream, size)
		if got := rewritten(pieces, func(same string) string { return same }); !bytes.Equal(got, stream) {
			t.Fatalf("%q came out as %q", stream, got)
		}
		if diff := difference(stream, pieces); diff != "" && len(stream) < maxValue {
			t.Fatalf("%q:\n%s", stream, diff)
		}
	})
}

func TestRewritesOnlyTheEndpoint(t *testing.T) {
	for stream, want := range map[string]string{
		"event: endpoint\ndata: /m?s=1\n\ndata: /m?s=1\n\n": "event: endpoint\ndata: /p/m?s=1\n\ndata: /m?s=1\n\n",
		": hi\r\n\r\ndata:/m\r\nevent:endpoint\r\n\r\n":     ": hi\r\n\r\ndata:/p/m\r\nevent:endpoint\r\n\r\n",
		"event: message\ndata: /m\n\n":                      "event: message\ndata: /m\n\n",
		"event: endpoint\ndata: /cut":                       "event: endpoint\ndata: /cut",
	} {
		for size := range uint8(5) {
			got := rewritten(testenv.Chunks([]byte(stream), size), func(url string) string { return "/p" + url })
			if string(got) != want {
				t.Errorf("%q came out as %q", stream, got)
			}
		}
	}
}
