package jsonfile

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestALongListComesInParts(t *testing.T) {
	const text = `[{"a": [1], "x\"runs": [{}], "b": {"runs": [{}]}, "runs" :
[{"runs": [2]},
{}], "z": 1}, {"runs": null}]`
	var got []string
	for o, err := range Objects(iotest.OneByteReader(strings.NewReader(text)), "f", "runs") {
		if err != nil || o.SyntaxError() != nil {
			t.Fatal(err, string(o.Text))
		}
		got = append(got, fmt.Sprintf("%d %d %s", o.Part, o.Line, o.Text))
	}
	want := []string{
		`1 1 {"a": [1], "x\"runs": [{}], "b": {"runs": [{}]}, "runs" :` + "\n[]}",
		`2 2 {"runs": [2]}`, "2 3 {}", `3 3 {"runs":[], "z": 1}`, `0 3 {"runs": null}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALongListMayPassTheLimitOfAnObject(t *testing.T) {
	item := `{"text": "` + strings.Repeat("a", 1<<20) + `"}`
	parts := []io.Reader{strings.NewReader(`{"runs": [`)}
	for range MaxObjectSize>>20 + 1 {
		parts = append(parts, strings.NewReader(item))
	}
	size := 0
	for o, err := range Objects(io.MultiReader(append(parts, strings.NewReader("]}"))...), "f", "runs") {
		if size += len(o.Text); err != nil {
			t.Fatal(err)
		}
	}
	if size <= MaxObjectSize {
		t.Errorf("only %d bytes came", size)
	}
}
