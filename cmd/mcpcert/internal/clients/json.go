package clients

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
)

func parseJSON(text string) (*node, error) {
	// hujson wants a line end after a last comment, and editors do not.
	value, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, jsonError(err, text)
	}
	return jsonNode(&value), nil
}

func jsonNode(value *hujson.Value) *node {
	n := &node{span: span{value.StartOffset, value.EndOffset}}
	switch v := value.Value.(type) {
	case hujson.Literal:
		if v.Kind() == '"' {
			n.kind, n.text = kindString, v.String()
		}
	case *hujson.Array:
		n.kind = kindList
		for i := range v.Elements {
			n.items = append(n.items, jsonNode(&v.Elements[i]))
		}
	case *hujson.Object:
		n.kind = kindTable
		for i := range v.Members {
			name, value := jsonNode(&v.Members[i].Name), jsonNode(&v.Members[i].Value)
			n.members = append(n.members, &member{span: span{name.start, value.end}, key: name.text, name: name.span, value: value})
		}
		link(n.members)
	}
	return n
}

var hujsonError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)
})

// jsonError never quotes a value, which may be a secret.
func jsonError(err error, text string) error {
	parts := hujsonError().FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("1: not valid JSON: %w", err)
	}
	line, column, cause := parts[1], parts[2], parts[3]
	switch literal, isLiteral := strings.CutPrefix(cause, "invalid literal: "); {
	case strings.HasSuffix(cause, "unexpected EOF"):
		last := 1 + strings.Count(strings.TrimRight(text, " \t\r\n"), "\n")
		return fmt.Errorf("%d: not valid JSON: the file ends before a bracket, a quote or a comment is closed", last)
	case isLiteral && strings.HasPrefix(literal, `"`):
		cause = `a string has a line break, a tab or a lone backslash in it; write \n, \t or \\`
	case isLiteral:
		cause = "this is no number, true, false or null; put text in straight double quotes"
	}
	return fmt.Errorf("%s:%s: not valid JSON: %s", line, column, cause)
}
