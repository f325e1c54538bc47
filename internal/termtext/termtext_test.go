package termtext_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/termtext"
)

func TestLine(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"a\r\n\tb", 0, "a   b"},
		{"\x1b[2J\u009b\u202e\x9b", 0, `\x1b[2J\u009b\u202e` + "\ufffd"},
		{"héllo", 5, "héllo"},
		{"héllo", 4, "hél…"},
		{"\x1b", 1, "…"},
	} {
		if got := termtext.Line(c.text, c.width); got != c.want {
			t.Errorf("Line(%q, %d) is %q, want %q", c.text, c.width, got, c.want)
		}
	}
}

func TestJSONEncoderEscapesWhatSteersATerminal(t *testing.T) {
	const hostile = "<é>\x7f\u009b2J\u202e\u2028"
	var got strings.Builder
	if err := termtext.JSONEncoder(&got).Encode([]any{hostile, json.RawMessage(`"` + hostile + "\x9b" + `"`)}); err != nil {
		t.Fatal(err)
	}
	const escaped = `<é>\u007f\u009b2J\u202e\u2028`
	if want := `["` + escaped + `","` + escaped + `\ufffd"]` + "\n"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
