package schema

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
)

func TestRunsMatchOnlyWhatTheirPatternDoes(t *testing.T) {
	atoms := strings.Fields(`a ab (?:ab) [a-c] [^a] [^\s\S] \d \w - é [é1] (?i:a) . (a|1) \b $`)
	counts := []string{"", "", "*", "+", "?", "+?", "{2}", "{1,2}", "{2,}", "{0}"}
	letters := []string{"a", "a", "b", "A", "1", "-", "é", "\n"}
	random, nothing, byRuns := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[^\s\S]`), 0
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 3000 {
		pattern := pick("^", "^", "^", "", "(?m)^")
		for range random.IntN(4) {
			pattern += pick(atoms...) + pick(counts...)
		}
		pattern += pick("$", "$", "$", "")
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		runs, simple := runsOf(tree)
		if !simple {
			continue
		}
		library := regexp.MustCompile(pattern)
		for range 40 {
			var text strings.Builder
			for range random.IntN(5) {
				text.WriteString(pick(letters...))
			}
			want := library.MatchString(text.String())
			if got := (&withRuns{library, runs}).MatchString(text.String()); got != want {
				t.Fatalf("%s on %q: got %v", pattern, text.String(), got)
			}
			if (&withRuns{nothing, runs}).MatchString(text.String()) {
				byRuns++
			}
		}
	}
	if byRuns < 1000 {
		t.Errorf("only %d texts were matched without the library", byRuns)
	}
}
