package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/telemetry"
)

// masked stands in a signature for a value.
const masked = "*"

const (
	longestSignature = 200
	longestRead      = 1 << 10 // of the message
	longestArguments = 8 << 10
)

// Signature returns an error message without what differs from call to call or may be personal: numbers, ids,
// addresses, paths, names, quoted text, and the words of the call's arguments, which are JSON. Secrets must have
// been taken out before.
func Signature(message string, arguments []byte) string {
	message = strings.ReplaceAll(WithoutTokens(message), telemetry.Redacted, masked)
	if len(message) > longestRead {
		message = message[:lastTokenStart(message[:longestRead])]
	}
	if message = strings.TrimSpace(message); isOneOf(byteAt(message, 0), "{[") && strings.Contains(message, `":`) {
		message = fromJSON(message)
	}
	given := argumentWords(string(arguments[:min(len(arguments), longestArguments)]))
	words := strings.Fields(strings.ToValidUTF8(maskQuoted(message), "?"))
	var out []byte
	for i, word := range words {
		before, core, after := splitPunctuation(word)
		if core != "" && (given[strings.ToLower(core)] || !isPlain(words, i, core)) && !isErrorWord(core) {
			core = masked
		}
		if before == "" && core == masked {
			out = dropLastMask(out)
		}
		if len(out)+len(before)+len(core)+len(after) > longestSignature {
			break
		}
		out = append(out, before+core+after+" "...)
	}
	return strings.TrimSpace(string(out))
}

// fromJSON reads an error in JSON as the words of its keys and values.
func fromJSON(message string) string {
	plainer := strings.NewReplacer(`":`, ": ", ",", ", ", `"`, "", "{", "", "}", "", "[", "", "]", "")
	return plainer.Replace(jsonstring.Unescape(message))
}

// dropLastMask lets a list of values, however long, become one mask.
func dropLastMask(out []byte) []byte {
	for _, last := range []string{" " + masked + " ", " " + masked + ", "} {
		if strings.HasSuffix(" "+string(out), last) {
			return out[:len(out)-len(last)+1]
		}
	}
	return out
}

func maskQuoted(message string) string {
	var out strings.Builder
	for i := 0; i < len(message); i++ {
		c := message[i]
		if (isQuote(c) || c == '`') && !isAlnum(byteAt(message, i-1)) {
			i = closingQuote(message, i)
			out.WriteString(masked)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func splitPunctuation(word string) (before, core, after string) {
	rest := strings.TrimLeft(word, "([{<")
	core = strings.TrimRight(rest, ".,:;!?)]}>")
	return word[:len(word)-len(rest)], core, rest[len(core):]
}

// isPlain reports whether core, which is words[i] without its punctuation, is part of the message's fixed wording.
func isPlain(words []string, i int, core string) bool {
	if i > 0 && len(core) == 3 && isOneOf(core[0], "345") && skip(core, 0, isDigit) == 3 {
		_, last, _ := splitPunctuation(strings.ToLower(words[i-1]))
		return last == "http" || last == "status"
	}
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune("_-'’", r)
	}
	if strings.ContainsFunc(core, isOdd) || utf8.RuneCountInString(core) > 32 {
		return false
	}
	first, size := utf8.DecodeRuneInString(core)
	switch {
	case strings.HasSuffix(core, "Error") || strings.HasSuffix(core, "Exception"):
		return true
	case strings.ContainsFunc(core[size:], unicode.IsUpper):
		return false
	case !unicode.IsUpper(first):
		return true
	}
	// A capital is a name's, unless it starts a sentence that goes on with something other than a name.
	startsSentence := i == 0 || strings.ContainsAny(words[i-1][len(words[i-1])-1:], ".:!?")
	goesOn := i+1 < len(words) && strings.TrimSuffix(words[i], ":") == core
	return startsSentence && goesOn && (!isUpper(words[i+1][0]) || !isLower(byteAt(words[i+1], 1)))
}

// argumentWords returns the words of the short strings among the arguments, in lower case.
func argumentWords(arguments string) map[string]bool {
	const mostWords = 4
	given := map[string]bool{}
	for at := strings.IndexByte(arguments, '"'); at >= 0 && at < len(arguments); at++ {
		if arguments[at] != '"' {
			continue
		}
		start, value := at, ""
		at = closingQuote(arguments, start)
		isKey := byteAt(arguments, skip(arguments, at+1, isSpace)) == ':'
		if isKey || json.Unmarshal([]byte(upTo(arguments, at+1)[start:]), &value) != nil {
			continue
		}
		if words := strings.Fields(strings.ToLower(value)); len(words) <= mostWords {
			for _, word := range words {
				_, core, _ := splitPunctuation(word)
				given[core] = true
			}
		}
	}
	return given
}

func isErrorWord(word string) bool {
	_, found := slices.BinarySearch(errorWords(), strings.ToLower(word))
	return found
}

// errorWords stay in a signature in any case of letters: they are what errors are made of, and nobody's name.
var errorWords = sync.OnceValue(func() []string {
	return slices.Sorted(strings.FieldsSeq(`a access already an and api argument arguments authentication bad be
		cancelled cannot closed conflict connection could denied dns does error exceeded exist exists expired failed
		failure file for forbidden found gateway http https id in input internal invalid is json key limit many mcp
		method missing must no not of on or parameter parameters params permission rate refused request requests
		required resource rpc server service sql ssl such the timed timeout tls to token too tool unauthorized
		unavailable unexpected unknown unsupported uri url user validation was with
		eacces econnrefused econnreset eexist eisdir enoent enotdir enotfound eof eperm epipe etimedout
		already_exists deadline_exceeded invalid_argument not_found permission_denied resource_exhausted
		unauthenticated`))
})
