package console

import (
	"regexp"
	"strings"
	"sync"
)

// textPiece is a part of a text, which the text beside it may lack.
type textPiece struct {
	Text    string
	Differs bool
}

var wordOrMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\{"\$\w+":|[\pL\pN_]+(?:[.@-][\pL\pN_]+)*|.`)
})

// markDifferences finds the words that two texts do not share. Texts that have little in common are left unmarked.
func markDifferences(expected, actual string) (left, right []textPiece) {
	const mostWords = 400
	expected, actual = visible(expected), visible(actual)
	a, b := wordOrMark().FindAllString(expected, mostWords+1), wordOrMark().FindAllString(actual, mostWords+1)
	if len(a) == 0 || len(b) == 0 || a[0] != b[0] || max(len(a), len(b)) > mostWords {
		return []textPiece{{Text: expected}}, []textPiece{{Text: actual}}
	}
	shared := make([][]uint16, len(a)+1) // how many words a[i:] and b[j:] share, in order
	for i := len(a); i >= 0; i-- {
		shared[i] = make([]uint16, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if shared[i][j] = max(shared[i+1][j], shared[i][j+1]); a[i] == b[j] {
				shared[i][j] = shared[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			left, right, i, j = addPiece(left, a[i], false), addPiece(right, b[j], false), i+1, j+1
		case j == len(b) || i < len(a) && shared[i+1][j] >= shared[i][j+1]:
			left, i = addPiece(left, a[i], true), i+1
		default:
			right, j = addPiece(right, b[j], true), j+1
		}
	}
	return left, right
}

func addPiece(pieces []textPiece, text string, differs bool) []textPiece {
	differs = differs && text != "}" && !strings.HasPrefix(text, `{"$`) // a matcher is no value
	if last := len(pieces) - 1; last >= 0 && pieces[last].Differs == differs {
		pieces[last].Text += text
		return pieces
	}
	return append(pieces, textPiece{text, differs})
}
