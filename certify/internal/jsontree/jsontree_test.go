package jsontree

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var samples = []string{
	`{"b":[1,-0.5e+3,true,false,null,{}], "a" : {"x":"y","x":[]},"\u0061":2E-1}`, " [ \r\n\t] ", `"a" or "b"`, `012`,
	`"\"\\\/\b\f\n\r\t \u00e9 \ud83d\ude00 \ud83d\u0041 \ude00 \ud83d"`, "{\"\xff\":\"é\xe2\x82\\n\"}", `[1,]`, ``,
}

func agree(t *testing.T, text string) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var want any
	err := decoder.Decode(&want)
	got, _ := First(text)
	if (got.Kind() == 0) != (err != nil) || !reflect.DeepEqual(got.Any(), want) {
		t.Fatalf("%.200q: got %.200v, want %.200v, %v", text, got.Any(), want, err)
	}
	if whole := Parse(text); (whole.Kind() != 0) != json.Valid([]byte(text)) {
		t.Fatalf("%.200q: got the kind %q", text, whole.Kind())
	}
	if members, ok := want.(map[string]any); ok {
		got.SortKids()
		for i, key := range slices.Sorted(maps.Keys(members)) {
			if kid := got.Kids[i]; len(got.Kids) != len(members) || kid.Key != key || !reflect.DeepEqual(kid.Any(), members[key]) {
				t.Fatalf("%q: sorted, it is %v", text, got.Kids)
			}
		}
	}
}

func TestDamagedTextReadsAsInTheStandardLibrary(t *testing.T) {
	const marks = "{}[]\",:\\ue.-+0d \x00\xc3"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := samples[random.IntN(len(samples))]
		for range random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + marks[random.IntN(len(marks)):][:random.IntN(2)] + text[min(at+random.IntN(3), len(text)):]
		}
		agree(t, text)
	}
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		agree(t, strings.Repeat("[", depth)+strings.Repeat("]", depth))
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(agree)
}
