package jsonstring

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextIsWhatEncodingJSONReads(t *testing.T) {
	pieces := []string{
		`\\`, `\"`, `\n`, `\/`, `\u00e9`, `\u0000`, `\ud83d`, `\uDE00`, "]", "é", "a few words", "\xdc", "\xe2\x82",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var contents strings.Builder
		for range random.IntN(12) {
			contents.WriteString(pieces[random.IntN(len(pieces))])
		}
		var want string
		if err := json.Unmarshal([]byte(`"`+contents.String()+`"`), &want); err != nil {
			t.Fatal(err)
		}
		if got := Text(contents.String()); got != want {
			t.Fatalf("%q is read as %q, want %q", contents.String(), got, want)
		}
	}
}

func TestUnescapeLeavesWhatIsNoEscape(t *testing.T) {
	for text, want := range map[string]string{
		`\`: `\`, `C:\Users\me\n`: "C:\\Users\\me\n", `some words \u12`: `some words \u12`, `\u+123`: `\u+123`,
		"\xdc\\n and more\xdc": "\xdc\n and more\xdc",
	} {
		if got := Unescape(text); got != want {
			t.Errorf("%q unescaped is %q, want %q", text, got, want)
		}
	}
}
