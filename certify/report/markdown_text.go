package report

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// Escapes do not stop GitHub from linking @names, #numbers, addresses and commits, which it looks for after parsing.
// It leaves only code alone, so whatever is not a plain word or number is written as code.

// Widths past which recorded text is cut.
const (
	mdNameWidth  = 200
	mdProseWidth = 500
)

var (
	mdPlainWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\(?([A-Za-z]+([-'][A-Za-z]+)*|\d{1,6}([,.]\d{1,6})*(%|[mµn]?s)?)[),.;:]*$`)
	})
	mdLinked     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b[0-9a-f]{7,}\b|\bwww\.`) })
	mdListMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+[.)]$`) })
)

// mdName writes a recorded name as code.
func mdName(name string) string { return mdCode(jobText(name, mdNameWidth)) }

// mdProse writes a sentence that may quote recorded text.
func mdProse(sentence string) string {
	var parts, odd []string
	flush := func() {
		if len(odd) > 0 {
			words := strings.Join(odd, " ")
			code := cmp.Or(strings.TrimRight(words, ",.;"), words) // the sentence's own marks stay outside
			parts, odd = append(parts, mdCode(code)+words[len(code):]), nil
		}
	}
	for i, word := range strings.Fields(jobText(sentence, mdProseWidth)) {
		if !mdPlainWord().MatchString(word) || mdLinked().MatchString(word) || i == 0 && mdListMarker().MatchString(word) {
			odd = append(odd, word)
			continue
		}
		flush()
		parts = append(parts, word)
	}
	flush()
	return strings.Join(parts, " ")
}

// mdCode writes one line as code. Parsers differ on a pipe within code in a table, so pipes stand between spans.
func mdCode(line string) string {
	spans := strings.Split(withoutLongFences(line), "|")
	for i, span := range spans {
		if strings.TrimSpace(span) == "" {
			spans[i] = strings.Repeat("&#32;", min(len(span), 1))
			continue
		}
		if strings.Trim(span, "` ") != span {
			span = " " + span + " " // a parser takes these off again
		}
		fence := mdFence(span, 1)
		spans[i] = fence + span + fence
	}
	return strings.Join(spans, "&#124;")
}

// mdFence returns at least so many backticks, and more than text has in a row.
func mdFence(text string, least int) string {
	inRow := 0
	for _, r := range text {
		if inRow++; r != '`' {
			inRow = 0
		}
		least = max(least, inRow+1)
	}
	return strings.Repeat("`", least)
}

// withoutLongFences breaks long rows of backticks, since GitHub's parser limits the length of a fence.
func withoutLongFences(text string) string {
	row := strings.Repeat("`", 31)
	return strings.ReplaceAll(text, row+"`", row+`\x60`)
}
