package generate

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/internal/schema"
)

var (
	exampleMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:e\.g\.?|eg\.|for example|examples?:|such as|one of|` +
			`(?:valid|allowed) values(?: are)?)[:,]?\s*`)
	})
	// An example is quoted, or is a few words that end where an item of a list does.
	exampleItem = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^[\\s\\[]*(?:\"([^\"\n]+)\"|'([^'\n]+)'|`([^`\n]+)`|" +
			`([\pL\pN/*#@+-][^\s,()'"]*?(?: \p{Lu}\pL+)*)(?:\.?(?:$|\n)|\. |,|\)| or | for ))(?:\s*,|\s+or\b)*(?:\s*or\b)?`)
	})
)

// describedValues returns the examples in a field's description.
func describedValues(f field) (values []any) {
	about := f.text("description")
	marker := exampleMarker().FindStringIndex(about)
	if marker == nil {
		return nil
	}
	for rest := about[marker[1]:]; ; {
		item := exampleItem().FindStringSubmatch(rest)
		if item == nil {
			return values
		}
		rest = rest[len(item[0]):]
		var value any = strings.Join(item[1:], "")
		if f.kind() != "string" {
			value = decode([]byte(strings.Join(item[1:], "")))
		}
		if value != nil && f.takes(value) && schema.Modest(value) && value != "etc" && value != "..." {
			values = append(values, value)
		}
		if last := strings.TrimSpace(item[0]); !strings.HasSuffix(last, ",") && !strings.HasSuffix(last, "or") {
			return values
		}
	}
}

// documented returns what a docstring says of a parameter, on a line such as "city (str): where, e.g. Oslo".
func documented(docstring, name string) string {
	for line := range strings.Lines(docstring) {
		line = strings.TrimPrefix(strings.TrimLeft(line, " \t-*"), ":param ")
		if rest, ok := strings.CutPrefix(line, name); ok && (strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, " (")) {
			_, about, _ := strings.Cut(rest, ":")
			return strings.TrimSpace(about)
		}
	}
	return ""
}
