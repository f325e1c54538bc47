package redact

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// onlyWords reports whether the triggers in a JSON string, from an offset on, are all in words such as "author" and
// "keyboard" that name no secret at any depth of escapes. Most prose has some, and is thus spared a closer reading.
func (r *Redactor) onlyWords(body string, from int) bool {
	last := 0
	for at, found := nextTrigger(body, from); found != nil; at, found = nextTrigger(body, at+1) {
		if last = at; !found.inKeys || r.mayNameSecret(body, at) {
			return false
		}
	}
	// The string itself may be a key, which its end decides. No escape is longer than six bytes a byte.
	tail := max(len(body)-(longestKey+len(`\uD800\uDC00`))*len(`\u0000`), 0)
	for byteAt(body, tail-1) == '\\' {
		tail--
	}
	return last < tail || classify(jsonstring.Unescape(body[tail:])) == noSecret
}

// mayNameSecret is the most that key can find at text[at], with or without the escapes around it. One that stands for
// a part of a name is a trigger of its own.
func (r *Redactor) mayNameSecret(text string, at int) bool {
	end := nameEnd(text, at)
	after := byteAt(text, end)
	if !isOneOf(after, afterKey+`\`) {
		return false
	}
	start := keyStart(text, nameStart(text, at), end)
	if after == ' ' && !strings.Contains(text[start:end], "--") && leadsIntoWords(text[end+1:]) {
		return false
	}
	escaped := byteAt(text, start-1) == '\\' // the n of \n is no part of the name
	if escaped && classify(jsonstring.Unescape(text[start-1:end])) != noSecret {
		return true
	}
	return after == '=' || r.kindOf(text[start:end]) != noSecret
}

// leadsIntoWords reports whether what follows a key and a space is a sentence going on, as in "password is wrong".
func leadsIntoWords(text string) bool {
	text = upTo(strings.TrimPrefix(text, "is "), longestKey)
	end := skip(text, 0, func(c byte) bool { return isLetter(c) || c >= 0x80 })
	if isOneOf(byteAt(text, end), ".,") {
		end++
	}
	rest := text[end:]
	return end > 0 && (strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, `\n`) || strings.HasPrefix(rest, `\"`))
}
