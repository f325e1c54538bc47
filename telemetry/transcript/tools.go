package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// ReadTools reads a list of tools: a tools/list result, the whole JSON-RPC reply, or a bare array, with each tool
// as MCP, OpenAI or Anthropic defines one. Pages may follow each other.
func ReadTools(r io.Reader, name string) ([]telemetry.Tool, error) {
	return readTools(r, name, false)
}

// ReadToolsAsListed is ReadTools for a list that is to be examined: a name may repeat, and a schema be any JSON.
func ReadToolsAsListed(r io.Reader, name string) ([]telemetry.Tool, error) {
	return readTools(r, name, true)
}

func readTools(r io.Reader, name string, lenient bool) ([]telemetry.Tool, error) {
	list := toolList{names: map[string]bool{}, lenient: lenient}
	for o, err := range jsonfile.Objects(r, name) {
		if err == nil {
			err = o.SyntaxError()
		}
		if err == nil {
			err = list.add(o, o.Text)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(list.tools) == 0 {
		return nil, fmt.Errorf("%s: lists no tools", name)
	}
	return list.tools, nil
}

// toolEntry is a tool, or one of the things that tools come wrapped in.
type toolEntry struct {
	Result    value   `json:"result"`
	Error     value   `json:"error"`
	Tools     []value `json:"tools"`
	Functions []value `json:"functions"`
	Function  value   `json:"function"`

	Name            string              `json:"name"`
	Title           string              `json:"title"`
	Description     string              `json:"description"`
	InputSchema     value               `json:"inputSchema"`
	AnthropicSchema value               `json:"input_schema"`
	OpenAISchema    value               `json:"parameters"`
	OutputSchema    value               `json:"outputSchema"`
	Annotations     telemetry.ToolHints `json:"annotations"`
}

type toolList struct {
	tools   []telemetry.Tool
	names   map[string]bool
	lenient bool
}

// add takes the tools in v, which is a part of o.
func (l *toolList) add(o jsonfile.Object, v value) error {
	inner, err := l.unwrap(v)
	if err != nil {
		return o.ErrorAt(bytes.LastIndex(o.Text, v), fmt.Errorf("tool %d: %w", len(l.tools)+1, err))
	}
	for _, item := range inner {
		if err := l.add(o, item); err != nil {
			return err
		}
	}
	return nil
}

// unwrap takes v if it is a tool, and else returns what it wraps.
func (l *toolList) unwrap(v value) ([]value, error) {
	var e toolEntry
	switch err := json.Unmarshal(v, &e); {
	case err != nil:
		return nil, jsonfile.InPlainWords(err)
	case e.Tools != nil || e.Functions != nil:
		return append(e.Tools, e.Functions...), nil
	case !e.Result.or(e.Function).absent():
		return []value{e.Result.or(e.Function)}, nil
	case !e.Error.absent():
		return nil, fmt.Errorf("the reply is an error: %.200s", e.Error.compact())
	case e.Name == "":
		return nil, errors.New(`has no "name"; expected {"tools": [{"name": …, "inputSchema": …}]}`)
	case l.names[e.Name] && !l.lenient:
		return nil, fmt.Errorf("%q is listed twice", e.Name)
	}
	input := e.InputSchema.or(e.AnthropicSchema).or(e.OpenAISchema)
	if !input.absent() && !input.isObject() && !l.lenient {
		return nil, fmt.Errorf("the schema of %q %w", e.Name, input.isNot("an object"))
	}
	l.names[e.Name] = true
	l.tools = append(l.tools, telemetry.Tool{
		Name: e.Name, Title: e.Title, Description: e.Description, Annotations: e.Annotations,
		InputSchema: input.compact(), OutputSchema: e.OutputSchema.compact(),
	})
	return nil, nil
}
