package redact

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

func TestNothingIsFoundInAStringOfOnlyWords(t *testing.T) {
	pieces := strings.Split(`key|API key|api|Key|token|from|rom|next|ext|per|pass|word|auth|or|sig|nature|cookie|s|secret`+
		`|token |pwd `+
		`| | | | is |is|is:|, |--|Bearer |: |=|?|&|"|'|<|>|%3D|*|-|_|.|é|😀|a1b2c3d4|\|\n|\f|\u0061|\u00e9`+"|\n|\f|\r|\t|\x01|"+
		strings.Repeat("\x01", 40)+"|"+strings.Repeat(`\`, 99)+"|"+strings.Repeat("plain ", 70), "|")
	random := rand.New(rand.NewPCG(1, 2))
	spared := 0
	for range 20_000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		body := text.String()
		for range 1 + random.IntN(3) {
			var quoted strings.Builder
			encoder := json.NewEncoder(&quoted)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(body); err != nil {
				t.Fatal(err)
			}
			body = quoted.String()[1 : quoted.Len()-len("\"\n")]
		}
		r, plain := new(Redactor), jsonstring.Unescape(body)
		if triggerFrom(body, 0) == len(body) || !r.onlyWords(body, 0) {
			continue
		}
		if spared++; len(r.inText(plain, 0)) > 0 || r.Learnt() > 0 || r.kindOf(plain) != noSecret {
			t.Fatalf("a secret would be missed in %s", body)
		}
	}
	if spared < 2000 {
		t.Errorf("only %d strings were spared a closer reading", spared)
	}
}
