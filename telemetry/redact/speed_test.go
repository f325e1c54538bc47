package redact

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// eachJumble gives check texts of pieces in any order, long enough for the loops that take many bytes at a time.
func eachJumble(pieces []string, check func(text string, random *rand.Rand)) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var text strings.Builder
		for range random.IntN(200) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		check(text.String(), random)
	}
}

func TestAStringClosesWhereItDoesByteByByte(t *testing.T) {
	pieces := []string{`\`, `\\`, `\"`, `\"`, `\n`, `\u00e9`, `\ud83d`, `\ude00`, `\u12`, "]", "a", "plain words", "\xdc", "\n"}
	eachJumble(pieces, func(text string, _ *rand.Rand) {
		quoted, end := `"`+text+`" `, 1
		for ; end < len(quoted) && quoted[end] != '"'; end++ {
			if quoted[end] == '\\' {
				end++
			}
		}
		if got := closingQuote(quoted, 0); got != end {
			t.Fatalf("%q closes at %d, want %d", quoted, got, end)
		}
	})
}

func TestNoTriggerIsPassedOver(t *testing.T) {
	pieces := strings.Split(`KEY|k|e|y|Pas|s|sk-|SK-|:|/|\|eyJ|Bearer |nothing to be found in all of this|é`, "|")
	eachJumble(pieces, func(text string, _ *rand.Rand) {
		next := len(text)
		for at := len(text) - 1; at >= max(len(text)-100, 0); at-- {
			for _, chain := range triggers.chains {
				for each := chain; each != nil; each = each.next {
					if strings.HasPrefix(text[at:], each.text) || each.anyCase && hasPrefixFold(text[at:], each.text) {
						next = at
					}
				}
			}
			if got := triggerFrom(text, at); got != next {
				t.Fatalf("in %q from %d: got %d, want %d", text, at, got, next)
			}
		}
	})
}

func TestEveryTriggerIsFoundAtEveryPlace(t *testing.T) {
	for _, chain := range triggers.chains {
		for each := chain; each != nil; each = each.next {
			spellings := []string{each.text}
			if each.anyCase {
				spellings = append(spellings, strings.ToUpper(each.text), each.text[:1]+strings.ToUpper(each.text[1:]))
			}
			for at := range 3 * sieveWidth {
				for _, rest := range []string{"", "\xff", "é" + strings.Repeat("~", 2*sieveWidth)} {
					for _, spelling := range spellings {
						// A row of near misses comes first, which are more than a round tries unasked.
						text := strings.Repeat("ke", sieveWidth*2)[:at] + "~" + spelling + rest
						if got := triggerFrom(text, 0); got != at+1 {
							t.Fatalf("in %q: got %d, want %d", text, got, at+1)
						}
					}
				}
			}
		}
	}
}

func TestContainsIsThatOfStrings(t *testing.T) {
	eachJumble(strings.Fields("a b c ab aaaa 0 1 xyz"), func(text string, random *rand.Rand) {
		text += "!"
		for _, start := range []int{0, random.IntN(len(text)), max(len(text)-1-random.IntN(telling), 0)} {
			part := upTo(text[start:], random.IntN(telling+1))
			for _, part := range []string{part, part + "a", "b" + part} {
				if got := contains(text, part); got != strings.Contains(text, part) {
					t.Fatalf("%q in %q: got %v", part, text, got)
				}
			}
		}
	})
}
