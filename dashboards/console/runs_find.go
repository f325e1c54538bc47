package console

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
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
	if strings.Contains(text, `\\u`) {
		text = innerCodes.Replace(text)
	}
	return jsonstring.Unescape(text)
}

// innerCodes takes the second backslash from the codes of JSON inside a text, and keeps other pairs of them together.
var innerCodes = strings.NewReplacer(`\\u`, `\u`, `\\`, `\\`)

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
