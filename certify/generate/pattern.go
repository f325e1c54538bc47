package generate

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// lookaround is what JavaScript has and RE2 lacks. Text made without it often matches even so.
var lookaround = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?<?[=!](?:[^()]|\([^()]*\))*\)`) })

// matching makes text that a regular expression is likely to match, of at least the length if it can stretch.
func matching(pattern string, length int, dice *rand.Rand) string {
	tree, err := syntax.Parse(lookaround().ReplaceAllString(pattern, ""), syntax.Perl)
	if err != nil {
		return ""
	}
	var text strings.Builder
	spell(tree, &text, length, dice)
	return text.String()
}

func spell(tree *syntax.Regexp, text *strings.Builder, length int, dice *rand.Rand) {
	const longest = 2000
	if text.Len() > longest {
		return
	}
	switch tree.Op {
	case syntax.OpLiteral:
		text.WriteString(string(tree.Rune))
	case syntax.OpCharClass:
		text.WriteRune(runeOf(tree.Rune, dice))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteRune(runeOf([]rune{'a', 'z'}, dice))
	case syntax.OpAlternate:
		spell(oneOf(dice, tree.Sub), text, length, dice)
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range tree.Sub {
			spell(part, text, length, dice)
		}
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		least, most := tree.Min, tree.Max
		if tree.Op == syntax.OpQuest {
			least, most = 0, 1
		} else if tree.Op != syntax.OpRepeat {
			least, most = 1, -1
		}
		if most < 0 {
			most = least + length + 3
		}
		times := min(least+dice.IntN(4), most)
		for i := 0; i < times || i < most && text.Len() < length; i++ {
			spell(tree.Sub[0], text, 0, dice)
		}
	}
}

// runeOf picks from pairs of first and last runes, and prefers those that are easy to read.
func runeOf(ranges []rune, dice *rand.Rand) rune {
	for _, preferred := range []string{
		"abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "-_./:@+ ",
	} {
		var allowed []rune
		for _, r := range preferred {
			for i := 0; i < len(ranges); i += 2 {
				if ranges[i] <= r && r <= ranges[i+1] {
					allowed = append(allowed, r)
				}
			}
		}
		if len(allowed) > 0 {
			return oneOf(dice, allowed)
		}
	}
	if len(ranges) == 0 {
		return 'x'
	}
	return ranges[0]
}
