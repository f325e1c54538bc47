package suite

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

const (
	lineWidth = 110
	// inlineWidth is the longest list or map that is written on one line.
	inlineWidth = 70
)

// WriteYAML writes the suite for a person to read and edit. It reads back as the same suite.
func (s *Suite) WriteYAML(w io.Writer) error {
	var out bytes.Buffer
	out.WriteString("tasks:")
	for _, task := range s.Tasks {
		text, err := task.asListItem()
		if err != nil {
			return err
		}
		out.WriteString("\n")
		out.Write(bytes.TrimPrefix(text, []byte("tasks:\n")))
	}
	_, err := out.WriteTo(w)
	return err
}

// asListItem goes by way of JSON, in which every part of a task knows how to write itself.
func (t *Task) asListItem() ([]byte, error) {
	text, err := json.Marshal(Suite{Tasks: []*Task{t}})
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(bytes.NewReader(text), "task "+t.ID)
	if err != nil {
		return nil, err
	}
	node, _ := layOut(root, 0)
	return yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(lineWidth))
}

// layOut returns n as YAML, and about how wide it is on one line.
func layOut(n *yamlfile.Node, depth int) (node *yaml.Node, width int) {
	const taskDepth, stepDepth = 2, 4
	node = &yaml.Node{Kind: yaml.SequenceNode}
	switch {
	case n.Kind == yamlfile.Text:
		return textNode(n.Text)
	case n.Kind == yamlfile.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, len("null")
	case n.IsScalar():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}, len(n.Text)
	case depth == stepDepth+1 && n.Key == "tool" && len(n.Items) == 1:
		return layOut(n.Items[0], depth+1)
	case n.Kind == yamlfile.Map:
		node.Kind = yaml.MappingNode
	}
	add := func(inner *yaml.Node, innerWidth int) {
		node.Content, width = append(node.Content, inner), width+innerWidth+len(", ")
	}
	for _, item := range n.Items {
		add(layOut(item, depth+1))
	}
	for _, entry := range n.Entries {
		add(textNode(entry.Key))
		add(layOut(entry.Value, depth+1))
	}
	if holdsSteps := n.Key == "expect" && depth <= stepDepth; depth > taskDepth && !holdsSteps && width <= inlineWidth {
		node.Style = yaml.FlowStyle
	}
	return node, width
}

var (
	// A text that starts otherwise could be read as a number or a date.
	plainStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL$_/]`) })
	// These are not text to us, or to older readers of YAML.
	reservedWords = strings.Fields("true false null yes no on off y n")
)

func textNode(text string) (node *yaml.Node, width int) {
	node = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case !plainStart().MatchString(text), slices.Contains(reservedWords, strings.ToLower(text)),
		strings.ContainsAny(text, "\u0085\u2028\u2029"),
		strings.HasSuffix(text, "\n\n"): // as a block, it would take in the blank line between tasks
		node.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		node.Style = yaml.LiteralStyle
		return node, inlineWidth + 1
	}
	return node, len(text)
}
