package console

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
)

// runExcerpt is where a search found its words.
type runExcerpt struct {
	Where                string
	Call                 int
	Before, Words, After string
}

// find looks for the words in all that a run holds, and returns nil if they are not there.
func (s *runSearch) find(run *telemetry.Run) (found *runExcerpt) {
	look := func(where string, call int, text string) {
		if found == nil {
			if found = excerptAround(text, s.words); found != nil {
				found.Where, found.Call = where, call
			}
		}
	}
	look("id", 0, run.Run)
	look("task", 0, run.Task)
	for i := 0; i < len(run.Calls) && found == nil; i++ {
		call := &run.Calls[i]
		look("tool", i+1, call.Tool)
		look("arguments", i+1, unescapeJSON(call.Arguments.JSON))
		look("error", i+1, call.Error)
		look("result", i+1, unescapeJSON(call.Result.JSON))
	}
	for _, message := range conversationOf(run) {
		look(speakerOf(message.Role), 0, message.Text.Text)
	}
	return found
}

// unescapeJSON lets a search find what a reader sees: é where \u00e9 was sent, and the quotes of JSON inside a text.
func unescapeJSON(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if plain.WriteString(before); !found {
			return plain.String()
		}
		r, length := readEscape(after)
		plain.WriteRune(r)
		text = after[length:]
	}
}

// readEscape reads what follows a backslash. What is no escape leaves the backslash as it is.
func readEscape(text string) (r rune, length int) {
	if strings.HasPrefix(text, `\u`) || strings.HasPrefix(text, "u") { // JSON inside a text is escaped twice
		if r, length = readCodePoint(text); length > 0 {
			return r, length
		}
	}
	if text != "" {
		if i := strings.IndexByte(`"\/nrt`, text[0]); i >= 0 {
			return rune("\"\\/\n\r\t"[i]), 1
		}
	}
	return '\\', 0
}

// readCodePoint reads uXXXX, or a pair of them, after any backslashes.
func readCodePoint(text string) (r rune, length int) {
	unit := func(text string) (rune, string) {
		digits, found := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(text, `\`), `\`), "u")
		value, err := strconv.ParseUint(digits[:min(len(digits), 4)], 16, 16)
		if !found || err != nil || len(digits) < 4 {
			return utf8.RuneError, text
		}
		return rune(value), digits[4:]
	}
	r, rest := unit(text)
	if utf16.IsSurrogate(r) {
		var low rune
		low, rest = unit(rest)
		r = utf16.DecodeRune(r, low)
	}
	return r, len(text) - len(rest)
}

func excerptAround(text, words string) *runExcerpt {
	const context = 40
	lower := strings.ToLower(text)
	start := strings.Index(lower, words)
	if start < 0 {
		return nil
	}
	if len(lower) != len(text) { // a few letters change length with their case
		text = lower
	}
	end := start + len(words)
	whole := func(part string) string { return strings.Clone(strings.ToValidUTF8(part, "")) }
	return &runExcerpt{
		Before: whole(text[max(start-context, 0):start]), Words: whole(text[start:end]),
		After: whole(text[end:min(end+context, len(text))]),
	}
}
