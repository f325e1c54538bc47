package redact

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
)

// edit replaces text[start:end].
type edit struct {
	start, end int
	with       string
}

func hide(start, end int) edit { return edit{start, end, telemetry.Redacted} }

// merge sorts edits, and makes one of those that overlap.
func merge(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	merged := edits[:0]
	for _, e := range edits {
		if last := len(merged) - 1; last >= 0 && e.start < merged[last].end {
			merged[last].end = max(merged[last].end, e.end)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

func apply(text string, edits []edit, cut bool) string {
	if cut {
		end := lastTokenStart(text)
		if len(edits) == 0 {
			return text[:end]
		}
		edits = append(edits, edit{end, len(text), ""})
	}
	if len(edits) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, e := range merge(edits) {
		out.WriteString(text[done:e.start])
		out.WriteString(e.with)
		done = e.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// longestUnknownToken is how much of a secret can pass before its shape shows.
const longestUnknownToken = 256

// lastTokenStart finds the token that a cut may have split: too little may be left of a secret to know it by.
func lastTokenStart(text string) int {
	from := max(len(text)-longestUnknownToken, 0)
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	return from + strings.LastIndexAny(text[from:], " \t\r\n\"{}[]") + 1
}
