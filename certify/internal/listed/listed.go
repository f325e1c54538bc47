// Package listed reads the tools that servers listed to a release.
package listed

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Read returns each tool as it was last defined, by server and then by name. A name that one list had twice is
// there twice.
func Read(ctx context.Context, store telemetry.Store, agent, release string) ([]telemetry.ToolList, error) {
	servers := map[string]map[string][]telemetry.Tool{}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: agent, Release: release}}
	for note, err := range store.Notes(ctx, telemetry.NoteTools, filter) {
		if err != nil {
			return nil, fmt.Errorf("reading tool lists: %w", err)
		}
		var tools []telemetry.Tool
		// An empty label picks all, and a list that cannot be read names no tool.
		if note.Agent != agent || note.Release != release || json.Unmarshal(note.Body, &tools) != nil {
			continue
		}
		byName := map[string][]telemetry.Tool{}
		for _, tool := range tools {
			byName[tool.Name] = append(byName[tool.Name], tool)
		}
		if servers[note.Server] == nil {
			servers[note.Server] = map[string][]telemetry.Tool{}
		}
		maps.Copy(servers[note.Server], byName)
	}
	var lists []telemetry.ToolList
	for _, server := range slices.Sorted(maps.Keys(servers)) {
		list := telemetry.ToolList{Server: server}
		for _, name := range slices.Sorted(maps.Keys(servers[server])) {
			list.Tools = append(list.Tools, servers[server][name]...)
		}
		lists = append(lists, list)
	}
	return lists, nil
}
