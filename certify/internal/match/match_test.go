package match

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

func patternOf(t *testing.T, text string) *Pattern {
	t.Helper()
	var p Pattern
	n, err := yamlfile.Parse(strings.NewReader(text), "suite.yaml")
	if err == nil {
		err = n.Decode(&p)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestMatch(t *testing.T) {
	const hidden = `"[REDACTED]"`
	// Each list is of values, apart by spaces.
	for _, c := range []struct{ pattern, yes, no, unknown string }{
		{"W17", `"W17"`, `"w17" ["W17"] {} null`, hidden + ` "W[REDACTED]"`},
		{"1", `1 1.0 10e-1 0.1E+1`, `"1" true 1.0000000000000000001 -1`, hidden},
		{"0", `0 -0 0.00e7`, `null false 1e-999999999`, ""},
		{"9007199254740993", `9007199254740993`, `9007199254740992`, ""},
		{"1e400", `10e399`, `1e401 1e99999999999999999999999`, ""},
		{"02134", `"02134"`, `2134 1116`, ""},
		{"null", `null`, `"" 0 false`, ""},
		{"{b: {c: 1}}", `{"b":{"c":1,"d":2},"e":3}`, `{"b":{}} {"b":[]} {}`, `{"b":` + hidden + `} {` + hidden + `:1}`},
		{"{b: 1, c: 2}", "", `{"b":` + hidden + `,"c":3}`, `{"b":` + hidden + `,"c":2}`},
		{"[1, {b: 2}]", `[1,{"b":2,"c":3}]`, `[{"b":2},1] [1] [1,{"b":2},3]`, ""},
		{"{$any: true}", `1 null ` + hidden, "", ""},
		{"{$any_order: [1, 1, 2]}", `[2,1,1]`, `[1,2,2] [1,2] [1,1,2,2] [3,1,` + hidden + `]`, `[2,1,` + hidden + `]`},
		{"{$any_order: [{$any: true}, 1]}", `[1,2] [2,1]`, `[2,2]`, ""},
		{"{$one_of: [x, {$range: [1, 2]}]}", `"x" 1.5`, `"y" 3`, hidden},
		{`{$regex: "(?i)size"}`, `"wrong-SIZE"`, `"colour" 1`, `"size[REDACTED]"`},
		{"{$range: [-1.5, 10]}", `-1.5 0 1e1`, `-1.51 10.000000000000000001 "5"`, hidden},
		{"{$range: {min: 5}}", `5 1e400`, `4.9`, ""},
		{"{$range: [null, 5]}", `5 -1e400`, `5.1`, ""},
		{"{$$gt: 1}", `{"$gt":1}`, `{"$$gt":1} 2`, ""},
	} {
		p := patternOf(t, "a: "+c.pattern)
		byFact := map[telemetry.Fact]string{telemetry.Yes: c.yes, telemetry.No: c.no, telemetry.NotKnown: c.unknown}
		for want, values := range byFact {
			for value := range strings.FieldsSeq(values) {
				v := Arguments(telemetry.Payload{JSON: `{"a":` + value + `}`})
				if got := p.Match(v); got != want || (len(p.Differences(v)) > 0) != (want == telemetry.No) {
					t.Errorf("%s against %s: got %v with %v, want %v", value, c.pattern, got, p.Differences(v), want)
				}
			}
		}
		if p.Match(Arguments(telemetry.Payload{})) != telemetry.No {
			t.Errorf("%s matches an absent key", c.pattern)
		}
	}
}

func TestCutArgumentsMatchOnlyWhereNoneMatter(t *testing.T) {
	cut := Arguments(telemetry.Payload{Cut: true})
	if patternOf(t, "{}").Match(cut) != telemetry.Yes || patternOf(t, "a: 1").Match(cut) != telemetry.NotKnown {
		t.Error("got another answer")
	}
}

func TestDifferencesNameTheirPlace(t *testing.T) {
	got := patternOf(t, "{a: [{b: 1}, {b: 2}], c: x, d: [1]}").
		Differences(Arguments(telemetry.Payload{JSON: `{"a":[{"b":1},{"b":"<3>"}],"d":[1,2]}`}))
	if want := []Difference{{"a[1].b", "2", `"<3>"`}, {"c", `"x"`, ""}, {"d", "[1]", "[1,2]"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (number, *big.Rat, string) {
		text := fmt.Sprintf("%s%d.%02de%d", "-"[:random.IntN(2)], random.IntN(12), random.IntN(3)*5, random.IntN(5)-2)
		exact, _ := new(big.Rat).SetString(text)
		return parseNumber(json.Number(text)), exact, text
	}
	for range 5000 {
		a, exactA, textA := draw()
		b, exactB, textB := draw()
		if want := exactA.Cmp(exactB); a.compare(b) != want || (a == b) != (want == 0) {
			t.Fatalf("%s against %s: got %d, want %d", textA, textB, a.compare(b), want)
		}
	}
}
