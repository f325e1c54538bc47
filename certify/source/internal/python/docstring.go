package python

import (
	"slices"
	"strings"
)

type docstring struct {
	summary    string // all but what it says of the parameters
	parameters map[string]string
}

// parseDocstring reads the parameters of a dedented docstring in Google's, Sphinx's or NumPy's style.
func parseDocstring(text string) docstring {
	doc := docstring{parameters: map[string]string{}}
	lines := strings.Split(text, "\n")
	var kept []string
	for i := 0; i < len(lines); {
		line, end := strings.TrimSpace(lines[i]), blockEnd(lines, i)
		switch {
		case slices.Contains([]string{"Args:", "Arguments:", "Parameters:", "Params:", "Attributes:"}, line):
			for i++; i < end; i = blockEnd(lines, i) {
				head, rest, _ := strings.Cut(withoutType(lines[i]), ":")
				doc.add(strings.Trim(head, " -*`"), rest, lines[i+1:blockEnd(lines, i)])
			}
		case strings.HasPrefix(line, ":param "):
			head, rest, _ := strings.Cut(line[1:], ":")
			doc.add(head[strings.LastIndexByte(head, ' ')+1:], rest, lines[i+1:end])
			i = end
		case strings.HasPrefix(line, ":type "):
			i = end
		case line == "Parameters" && underlined(lines, i):
			for i += 2; i < len(lines) && !underlined(lines, i); i = blockEnd(lines, i) {
				head, _, _ := strings.Cut(lines[i], ":")
				doc.add(strings.TrimSpace(head), "", lines[i+1:blockEnd(lines, i)])
			}
		default:
			kept = append(kept, lines[i])
			i++
		}
	}
	doc.summary = strings.TrimSpace(strings.Join(kept, "\n"))
	return doc
}

func (d docstring) add(name, first string, more []string) {
	d.parameters[name] = strings.Join(strings.Fields(first+" "+strings.Join(more, " ")), " ")
}

// withoutType turns "name (type): text" into "name: text".
func withoutType(line string) string {
	name, rest, _ := strings.Cut(line, "(")
	if _, text, ok := strings.Cut(rest, "):"); ok && !strings.Contains(name, ":") {
		return name + ":" + text
	}
	return line
}

func underlined(lines []string, i int) bool {
	return i+1 < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[i+1]), "---")
}

// blockEnd returns the first line after i that has text and is indented no further.
func blockEnd(lines []string, i int) int {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	end := i + 1
	for end < len(lines) && (strings.TrimSpace(lines[end]) == "" ||
		strings.TrimSpace(lines[i]) != "" && indent(lines[end]) > indent(lines[i])) {
		end++
	}
	return end
}
