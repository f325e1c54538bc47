package telemetry

import (
	"regexp"
	"strings"
)

// ToolPattern names tools: "get_order", "orders/get_order" or "delete_*". A star stands for any text, and the
// pattern may match either the tool's name or server/name.
type ToolPattern string

// Matches reports whether the pattern names this tool.
func (p ToolPattern) Matches(server, tool string) bool {
	return matchStars(string(p), tool) || p.Qualified() && matchStars(string(p), server+"/"+tool)
}

// Qualified reports whether the pattern can name a server.
func (p ToolPattern) Qualified() bool { return strings.Contains(string(p), "/") }

// Regexp returns the pattern in RE2 syntax, for a store that matches in SQL.
func (p ToolPattern) Regexp() string {
	return `(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(string(p)), `\*`, `.*`) + `$`
}

func matchStars(pattern, text string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return head == text
	}
	text, found := strings.CutPrefix(text, head)
	for found {
		var part string
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(text, part)
		}
		_, text, found = strings.Cut(text, part)
	}
	return false
}
