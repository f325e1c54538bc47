package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxError puts the parser's complaint in a user's words, with the usual remedy.
func (s source) syntaxError(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: not valid YAML: %w", s.name, err)
	}
	at, opened := Position{s.name, max(load.Mark.Line, 1)}, Position{s.name, max(load.ContextMark.Line, 1)}
	// The parser takes a stray line for the start of a longer text, and stumbles only further on.
	for number := max(at.Line-2, 1); number <= at.Line; number++ {
		if slip := strayText(s.line(number)); slip != "" {
			return Position{s.name, number}.Errorf("%s", slip)
		}
	}
	line := s.line(at.Line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	says := func(words string) bool { return strings.Contains(load.Message, words) }
	switch {
	case strings.Contains(indent, "\t") && !says("expected ','"):
		return at.Errorf("this line is indented with a tab, which YAML does not allow; use spaces")
	case says("end of stream") && strings.Contains(load.ContextMsg, "quoted"):
		return opened.Errorf("a quote is opened here and never closed")
	case says("could not find expected ':'"):
		return opened.Errorf(`this line is neither "key: value" nor "- item"; is a colon, or the space after it, missing?`)
	case says("expected ','") && strings.Contains(line, "${"):
		return at.Errorf(`inside { } or [ ], a value that holds ${…} needs quotes`)
	case says("expected ','"):
		return opened.Errorf("not valid YAML: %s for the bracket that is opened here", load.Message)
	}
	return at.Errorf("not valid YAML: %s%s", load.Message, remedy(load.Message))
}

// strayText recognises what comes along when a file is pasted from a page or a chat.
func strayText(line string) string {
	switch line = strings.TrimLeft(line, " \t"); {
	case strings.HasPrefix(line, "```"):
		return "this line is a Markdown fence; remove it, and the one that closes it"
	case strings.HasPrefix(line, "//"):
		return "// starts no comment: JSON has none, and YAML's start with #"
	case strings.HasPrefix(line, "\u00a0") || strings.Contains(line, ":\u00a0") || strings.HasPrefix(line, "-\u00a0"):
		return "this line has a no-break space (U+00A0) where a plain space is needed"
	}
	return ""
}

func remedy(complaint string) string {
	for _, known := range []struct{ complaint, remedy string }{
		{"mapping values are not allowed", `check the indentation, and put text that holds ": " in quotes`},
		{"escape", `in "double quotes" write \\ for a backslash, or use 'single quotes'`},
		{"hexdecimal", `in "double quotes" write \\ for a backslash, or use 'single quotes'`},
		{"unknown anchor", "put text that starts with * in quotes"},
		{"alphabetic or numeric", "put text that starts with * or & in quotes"},
		{"cannot start any token", "put text that starts with @, % or ` in quotes"},
		{"expected key", "check the indentation, and the quotes on this line and above it"},
		{"expected '-'", "check the indentation"},
	} {
		if strings.Contains(complaint, known.complaint) {
			return "; " + known.remedy
		}
	}
	return ""
}
