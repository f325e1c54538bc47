package schema

import (
	"math"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// withRuns is a pattern that is rows of characters from start to end, as most for ids and dates are. Taking as many
// of each as there are costs a fraction of the library's search. Where that does not match, the library decides.
type withRuns struct {
	*regexp.Regexp
	runs []run
}

// run is a row of characters of one class. It knows only those of ASCII.
type run struct {
	class [2]uint64
	count extent
}

func (w *withRuns) MatchString(text string) bool {
	at := 0
	for _, r := range w.runs {
		from := at
		for at < len(text) && at-from < r.count.most && r.has(text[at]) {
			at++
		}
		if at-from < r.count.least {
			return w.Regexp.MatchString(text)
		}
	}
	return at == len(text) || w.Regexp.MatchString(text)
}

func (r *run) has(c byte) bool { return c < utf8.RuneSelf && r.class[c/64]>>(c%64)&1 != 0 }

// runsOf returns runs that match only what the pattern does, or false.
func runsOf(tree *syntax.Regexp) ([]run, bool) {
	last := len(tree.Sub) - 1
	if tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText || tree.Sub[last].Op != syntax.OpEndText {
		return nil, false
	}
	var runs []run
	for _, part := range tree.Sub[1:last] {
		count, repeated := countOf(part)
		if repeated {
			part = part.Sub[0]
		}
		switch {
		case part.Op == syntax.OpCharClass:
			runs = append(runs, run{classOf(part.Rune), count})
		case part.Op == syntax.OpLiteral && (len(part.Rune) == 1 || !repeated):
			for _, c := range part.Rune {
				runs = append(runs, run{classOf([]rune{c, c}), count})
			}
		default:
			return nil, false
		}
	}
	return runs, true
}

func countOf(part *syntax.Regexp) (_ extent, repeated bool) {
	switch {
	case part.Op == syntax.OpStar:
		return anyCount, true
	case part.Op == syntax.OpPlus:
		return extent{1, math.MaxInt}, true
	case part.Op == syntax.OpQuest:
		return extent{0, 1}, true
	case part.Op == syntax.OpRepeat && part.Max < 0:
		return extent{part.Min, math.MaxInt}, true
	case part.Op == syntax.OpRepeat:
		return extent{part.Min, part.Max}, true
	}
	return extent{1, 1}, false
}

// classOf takes pairs of a first and a last character.
func classOf(ranges []rune) (class [2]uint64) {
	for i := 0; i < len(ranges); i += 2 {
		for c := ranges[i]; c <= min(ranges[i+1], utf8.RuneSelf-1); c++ {
			class[c/64] |= 1 << (c % 64)
		}
	}
	return class
}
