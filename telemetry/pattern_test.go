package telemetry

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestToolPatternMatches(t *testing.T) {
	for pattern, want := range map[ToolPattern]bool{
		"get_order": true, "orders/get_order": true, "get_*": true, "*": true, "*/get_*r": true, "orders/*": true,
		"get": false, "files/get_order": false, "orders*": false, "get_order*r": false, "GET_*": false, "get.order": false,
	} {
		if got := pattern.Matches("orders", "get_order"); got != want {
			t.Errorf("%q matches orders/get_order: %v, want %v", pattern, got, want)
		}
	}
}

func TestToolPatternRegexpAgrees(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(letters string) string {
		word := make([]byte, random.IntN(5))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		return string(word)
	}
	for range 3000 {
		pattern, tool := ToolPattern(text(`aa.\***`)), text("aaa.\\\n")
		if got, want := regexp.MustCompile(pattern.Regexp()).MatchString(tool), pattern.Matches("", tool); got != want {
			t.Fatalf("%q on %q: its regexp says %v, Matches %v", pattern, tool, got, want)
		}
	}
}
