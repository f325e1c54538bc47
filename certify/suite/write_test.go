package suite_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

func TestWrittenYAMLIsPlainAndExact(t *testing.T) {
	const text = `tasks:
  - id: "007"
    prompt: |-
      Two
      lines
    expect:
      - tool: refund
        args: {id: 9007199254740993, note: null, order: "#W1", sum: 1.10, zip: "02134"}
      - tool: [mail, text]
        after: [refund]
    answer: {contains: ["1e999", "no"]}
    trap: tool_misuse

  - id: idle
`
	var written strings.Builder
	if err := parse(t, text).WriteYAML(&written); err != nil || written.String() != text {
		t.Errorf("%v, and it wrote\n%s", err, &written)
	}
}

func TestWrittenYAMLReadsBackTheSame(t *testing.T) {
	pieces := append(strings.Fields(`a b null true ~ 1 1e3 .5 # : - ? , [ ] { } " ' \ & * ! | > % << --- é 😀`),
		" ", "  ", "\n", "\r", "\t", "\x00", "\x1b", "\u0085", "\u2028", "\ufeff", strings.Repeat("word ", 25))
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(some []string) string {
		text, _ := json.Marshal(strings.Join(some, ""))
		return string(text)
	})
	testenv.Property(t, 500, func(r *rapid.T) {
		a, b := texts.Draw(r, "a"), texts.Draw(r, "b")
		given := parse(t, `{"tasks": [{"id": "1", "prompt": `+a+`, "expect": [{"tool": "t", "args": {`+b+`: [`+a+`, -1.5e-400]}}]},
			{"id": "2", "user": `+b+`}, {"id": "3", "user": "a`+a[1:]+`}, {"id": "4"}]}`)
		var written strings.Builder
		if err := given.WriteYAML(&written); err != nil {
			r.Fatal(err)
		}
		again, err := suite.Parse(strings.NewReader(written.String()), "written")
		if err != nil || again.Digest() != given.Digest() {
			r.Fatalf("%v, or another suite, from\n%q", err, &written)
		}
	})
}
