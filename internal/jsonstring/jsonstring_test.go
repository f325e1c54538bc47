package jsonstring

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestSkipStopsWhereTheGrammarDoes(t *testing.T) {
	t.Run("as the processor allows", skipsByTheGrammar)
	defer func(had bool) { hasVectors = had }(hasVectors)
	hasVectors = false
	t.Run("with no vectors", skipsByTheGrammar)
}

// Stopping early is never wrong for Skip, so its test would not notice vectors that do nothing.
func TestVectorsPassEveryShortEscapeAtEveryPlace(t *testing.T) {
	if !hasVectors {
		return
	}
	for place := range 2 * vector {
		for backslashes := range vector + 3 {
			for c := range 256 {
				if backslashes > 2 && !strings.ContainsRune("\"\nnuz", rune(c)) {
					continue
				}
				text := strings.Repeat("a", place) + strings.Repeat(`\`, backslashes) + string([]byte{byte(c)})
				last := len(text) - 1
				text += strings.Repeat("z", 4*vector-len(text))
				want := skipBytes(text, 0)
				if got := skipVectors(text); got != want {
					t.Fatalf("%q: got %d, want %d", text[:last+1], got, want)
				}
			}
		}
	}
}

func skipsByTheGrammar(t *testing.T) {
	contents := regexp.MustCompile(`^([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*`)
	sound := []string{"a", "u", " ", "!", "#", "]", "some plain words", "é", "\xa2", "\xdc", `\"`, `\\`, `\n`, `\/`, `\u00eF`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := ""
		for range random.IntN(100) {
			if text += sound[random.IntN(len(sound))]; random.IntN(40) == 0 {
				text += []string{"", `"`, `\`, `\u`, `\u123`}[random.IntN(5)] + string([]byte{byte(random.IntN(256))})
			}
		}
		text = text[:len(text)-random.IntN(min(len(text), 6)+1)]
		want := 1 + len(contents.FindString(text))
		if got, inBytes := Skip(`"`+text, 1), Skip([]byte(`"`+text), 1); got != want || inBytes != want {
			t.Fatalf("%q: got %d and %d, want %d", text, got, inBytes, want)
		}
	}
}
