package certify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// ToolDigest identifies each part of a tool's definition.
type ToolDigest struct {
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Description string `json:"description"` // with its title
	Input       string `json:"input_schema"`
	Output      string `json:"output_schema,omitempty"`
	Annotations string `json:"annotations"`
}

// ToolChange is a tool that two releases were not offered alike.
type ToolChange struct {
	Server string   `json:"server"`
	Tool   string   `json:"tool"`
	Change string   `json:"change"`          // added, removed or changed
	Parts  []string `json:"parts,omitempty"` // that changed
}

func (l listedTools) digests() []ToolDigest {
	digests := []ToolDigest{}
	for key, tool := range l {
		digests = append(digests, ToolDigest{
			Server: key.server, Tool: key.tool, Description: shortDigest([]string{tool.Title, tool.Description}),
			Input: schemaDigest(tool.InputSchema), Output: schemaDigest(tool.OutputSchema),
			Annotations: shortDigest(tool.Annotations),
		})
	}
	slices.SortFunc(digests, func(a, b ToolDigest) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	return digests
}

// schemaDigest is the same whatever the layout and the order of keys.
func schemaDigest(schema json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || value == nil {
		return ""
	}
	return shortDigest(value)
}

// toolChanges matches tools by server and name, and then by name alone: a server under a new label is no change.
func toolChanges(before, after []ToolDigest) []ToolChange {
	changes := []ToolChange{}
	before, after = slices.Clone(before), slices.Clone(after)
	for _, anyServer := range []bool{false, true} {
		after = slices.DeleteFunc(after, func(now ToolDigest) bool {
			i := slices.IndexFunc(before, func(was ToolDigest) bool {
				return was.Tool == now.Tool && (anyServer || was.Server == now.Server)
			})
			if i < 0 {
				return false
			}
			if parts := changedParts(before[i], now); len(parts) > 0 {
				changes = append(changes, ToolChange{now.Server, now.Tool, "changed", parts})
			}
			before = slices.Delete(before, i, i+1)
			return true
		})
	}
	for _, tool := range before {
		changes = append(changes, ToolChange{Server: tool.Server, Tool: tool.Tool, Change: "removed"})
	}
	for _, tool := range after {
		changes = append(changes, ToolChange{Server: tool.Server, Tool: tool.Tool, Change: "added"})
	}
	return changes
}

func changedParts(was, now ToolDigest) (parts []string) {
	for _, part := range [][3]string{
		{"description", was.Description, now.Description}, {"input_schema", was.Input, now.Input},
		{"output_schema", was.Output, now.Output}, {"annotations", was.Annotations, now.Annotations},
	} {
		if part[1] != part[2] {
			parts = append(parts, part[0])
		}
	}
	return parts
}
