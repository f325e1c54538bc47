package look

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
)

// markup gathers HTML and SVG. Only its formats are markup: every string put into one is escaped.
type markup struct{ text strings.Builder }

func (m *markup) add(format string, args ...any) {
	escaped := slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			escaped[i] = template.HTMLEscapeString(text)
		}
	}
	fmt.Fprintf(&m.text, format, escaped...)
}

// title adds a tooltip.
func (m *markup) title(text string) { m.add(`<title>%s</title>`, Clip(300, text)) }

// linked draws inside a link, if the address is that of a page.
func (m *markup) linked(address string, draw func()) {
	u, err := url.Parse(address)
	if address == "" || err != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme) {
		draw()
		return
	}
	m.add(`<a href="%s">`, address)
	draw()
	m.add(`</a>`)
}

func (m *markup) html() template.HTML {
	return template.HTML(m.text.String()) //nolint:gosec // add has escaped all text
}
