package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// visible writes as escapes the characters that would hide or reorder recorded text, and keeps its lines.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
		case r == '\n' || r == '\t' || ' ' <= r && r <= '~':
			shown.WriteRune(r)
		default:
			shown.WriteString(termtext.Line(string(r), 0))
		}
	}
	return shown.String()
}

// shownText is recorded text, ready for a page.
type shownText struct {
	HTML    template.HTML
	Remarks []string
	Clipped bool // more is on record
}

// showArguments lays out a call's arguments, up to about so many bytes of them.
func showArguments(payload telemetry.Payload, most int) shownText {
	return showRecorded(payload, []string{payload.JSON}, most)
}

// showResult lays out what a tool's result holds, without its envelope.
func showResult(payload telemetry.Payload, most int) shownText {
	var result struct {
		Structured json.RawMessage `json:"structuredContent"`
		Content    []json.RawMessage
	}
	_ = json.Unmarshal([]byte(payload.JSON), &result) // any other shape is shown as it is
	var parts []string
	for _, raw := range result.Content {
		var block struct{ Type, Text string }
		if json.Unmarshal(raw, &block) != nil || block.Type != "text" {
			block.Text = string(raw)
		}
		if result.Structured == nil || !json.Valid([]byte(block.Text)) || block.Type != "text" { // or it is a copy
			parts = append(parts, block.Text)
		}
	}
	if result.Structured != nil {
		parts = append(parts, string(result.Structured))
	}
	if parts == nil {
		parts = []string{payload.JSON}
	}
	return showRecorded(payload, parts, most)
}

func showRecorded(payload telemetry.Payload, parts []string, most int) (shown shownText) {
	var html []string
	for _, part := range parts {
		text, isJSON := indentJSON(part)
		if len(text) > most {
			text, shown.Clipped = strings.ToValidUTF8(text[:most], ""), true
		}
		most -= len(text)
		if text = visible(text); isJSON {
			html = append(html, colourJSON(text))
		} else if text != "" {
			html = append(html, template.HTMLEscapeString(text))
		}
	}
	shown.HTML = template.HTML(strings.TrimSpace(strings.Join(html, "\n\n")))
	shown.Remarks = remarksOn(payload.JSON, payload.Cut)
	return shown
}

func remarksOn(text string, cut bool) (remarks []string) {
	switch {
	case cut && text == "":
		remarks = append(remarks, "Not kept: capture was off.")
	case cut:
		remarks = append(remarks, "Cut: only the start was kept.")
	}
	if strings.Contains(text, telemetry.Redacted) {
		remarks = append(remarks, "A secret was redacted before this was stored.")
	}
	if redact.HasToken(text) {
		remarks = append(remarks, "Personal values were replaced with tokens.")
	}
	return remarks
}

// indentJSON moves only white space, so numbers and the order of keys stay as they were sent.
func indentJSON(text string) (indented string, isJSON bool) {
	const deepest = 40 // indenting takes room by the square of the depth
	depth := 0
	for _, b := range []byte(text) {
		switch b {
		case '[', '{':
			if depth++; depth > deepest {
				return text, false
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	var out bytes.Buffer
	if json.Indent(&out, []byte(text), "", "  ") != nil {
		return text, false
	}
	return out.String(), true
}

var jsonToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:":?|$)|[-0-9][-+.0-9eE]*|true|false|null`)
})

// colourJSON escapes JSON, or the start of it, as HTML in which keys and values have classes.
func colourJSON(text string) string {
	var html strings.Builder
	at := 0
	for _, span := range jsonToken().FindAllStringIndex(text, -1) {
		token, class := text[span[0]:span[1]], "n"
		if strings.HasSuffix(token, `":`) {
			class = "k"
		} else if token[0] == '"' {
			class = "s"
		}
		fmt.Fprintf(&html, `%s<span class="%s">%s</span>`,
			template.HTMLEscapeString(text[at:span[0]]), class, template.HTMLEscapeString(token))
		at = span[1]
	}
	return html.String() + template.HTMLEscapeString(text[at:])
}
