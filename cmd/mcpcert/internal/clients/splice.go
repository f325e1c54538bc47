package clients

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// edit puts text in place of a span. Each way of adding here has a way of dropping that undoes it to the byte.
type edit struct {
	span
	text string
}

func insert(at int, text string) edit { return edit{span{at, at}, text} }

func remove(start, end int) edit { return edit{span: span{start, end}} }

// splice makes edits that do not overlap.
func splice(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var result strings.Builder
	done := 0
	for _, e := range edits {
		result.WriteString(text[done:e.start])
		result.WriteString(e.text)
		done = e.end
	}
	return result.String() + text[done:]
}

// quote returns a string that JSON and TOML read alike.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`)
}

func quoteAll(words []string) (quoted []string) {
	for _, word := range words {
		quoted = append(quoted, quote(word))
	}
	return quoted
}

// inGap finds what can stand between two values besides white space.
var inGap = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`,|(?://|#)[^\n]*|/\*(?s:.*?)\*/`)
})

// comments returns the gap between two values without its comma, or "" if it holds no comment.
func (d document) comments(start, end int) string {
	if rest := d.withoutComma(start, end); strings.TrimSpace(rest) != "" {
		return rest
	}
	return ""
}

func (d document) withoutComma(start, end int) string {
	return inGap().ReplaceAllStringFunc(d.text[start:end], func(found string) string {
		return strings.TrimPrefix(found, ",")
	})
}

// lineBreakBefore returns the line end and the indentation before offset, or "" if more than that is on its line.
func (d document) lineBreakBefore(offset int) string {
	before := strings.TrimRight(d.text[:offset], " \t")
	if before, ok := strings.CutSuffix(before, "\n"); ok {
		return d.text[len(strings.TrimSuffix(before, "\r")):offset]
	}
	return ""
}

// separator returns what sets a value apart from one that is laid out like the one at offset.
func (d document) separator(offset int) string { return "," + cmp.Or(d.lineBreakBefore(offset), " ") }

// addItems puts literals before an item of a list.
func (d document) addItems(before *node, literals []string) edit {
	separator := d.separator(before.start)
	return insert(before.start, strings.Join(literals, separator)+separator)
}

// dropItem takes a list's item out, and leaves the comments after it.
func (d document) dropItem(list *node, i int) edit {
	item := list.items[i]
	if i == len(list.items)-1 {
		return edit{span{item.start, list.end - 1}, d.withoutComma(item.end, list.end-1)}
	}
	return d.dropUpTo(item.span, list.items[i+1].start)
}

func (d document) dropUpTo(s span, next int) edit {
	return edit{span{s.start, next}, strings.TrimLeft(d.comments(s.end, next), " \t")}
}

var (
	restOfStatement = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\r\n]*`) })
	commaEndsLine   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([ \t]*,[ \t]*(?:(?://|#)[^\r\n]*)?)\r?\n`)
	})
	endOfLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\r?\n|$)`) })
)

// addMember puts a key with its value after a member, spelt and laid out like it.
func (d document) addMember(after *member, key, value string) edit {
	if strings.HasPrefix(d.source(after.name), `"`) {
		key = quote(key)
	}
	colon := d.text[after.name.end:after.value.start]
	if strings.Contains(colon, "/") { // a comment is not to be doubled
		colon = ": "
	}
	text, rest := d.text[after.start:after.name.start]+key+colon+value, d.text[after.end:]
	if after.statement {
		at := after.end + len(restOfStatement().FindString(rest))
		return insert(at, d.lineAfter(after, at)+text)
	}
	if found := commaEndsLine().FindStringSubmatch(rest); found != nil {
		at := after.end + len(found[1])
		return insert(at, d.lineAfter(after, at)+text+",")
	}
	return insert(after.end, d.separator(after.start)+text)
}

// lineAfter returns the start of a new line, indented like m's, to go where that line ends.
func (d document) lineAfter(m *member, end int) string {
	line := d.text[strings.LastIndexByte(d.text[:m.start], '\n')+1:]
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if strings.HasPrefix(d.text[end:], "\r\n") || end == len(d.text) && strings.Contains(d.text, "\r\n") {
		return "\r\n" + indentation
	}
	return "\n" + indentation
}

// dropMember takes out a member that is not its table's only one, and leaves the comments around it.
func (d document) dropMember(m *member) edit {
	lineBreak := d.lineBreakBefore(m.start)
	rest, comma := strings.CutPrefix(d.text[m.end:], ",")
	switch {
	case lineBreak != "" && (m.statement || comma) && endOfLine().MatchString(rest):
		return remove(m.start-len(lineBreak), len(d.text)-len(rest))
	case m.statement:
		return remove(m.start, m.end)
	case m.previous != nil:
		return edit{span{m.previous.end, m.end}, d.comments(m.previous.end, m.start)}
	}
	return d.dropUpTo(m.span, m.next.start)
}
