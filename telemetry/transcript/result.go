package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// toolResult is MCP's CallToolResult.
type toolResult struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent,omitempty"`
	IsError    bool              `json:"isError"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// mediaTypes are the parts other than text that a result may hold. They are kept as they are.
var mediaTypes = []string{
	"image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document", "search_result",
	"resource", "resource_link", "tool_reference", "browser_state",
}

func (c *Call) setResult(content, isError value) error {
	result, texts := resultOf(content)
	if !isError.absent() {
		failed, err := isError.boolean()
		if err != nil {
			return fmt.Errorf(`"is_error" %w`, err)
		}
		result.IsError = result.IsError || *failed
	}
	if c.Failed = result.IsError; c.Failed {
		c.Error = strings.Join(texts, "\n")
	}
	c.Result = encode(result)
	return nil
}

// resultOf reads a tool's content: text, a list of parts, a whole MCP result, or any other JSON, which becomes text.
func resultOf(content value) (toolResult, []string) {
	var result toolResult
	switch {
	case content.absent():
		result.Content = []json.RawMessage{}
	case content.isList():
		_ = json.Unmarshal(content, &result.Content) // any list will do
	case content.isObject() && json.Unmarshal(content, &result) != nil:
		result = toolResult{}
	}
	if result.Content != nil {
		if texts, ok := normalizeParts(result.Content); ok {
			return result, texts
		}
	}
	text := content.text()
	return toolResult{Content: []json.RawMessage{encode(textBlock{"text", text})}}, []string{text}
}

// normalizeParts rewrites text parts as MCP's. It reports false for a list that is data and not parts.
func normalizeParts(items []json.RawMessage) (texts []string, ok bool) {
	for i, item := range items {
		var p part
		switch {
		case json.Unmarshal(item, &p) != nil || p.Type == "":
			return nil, false
		case p.isText() && p.Text.isString():
			text := p.Text.text()
			texts, items[i] = append(texts, text), encode(textBlock{"text", text})
		case !slices.Contains(mediaTypes, p.Type):
			return nil, false
		}
	}
	return texts, true
}

func encode[T toolResult | textBlock | telemetry.RunObject | string | bool](v T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // cannot fail on strings and valid JSON
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
