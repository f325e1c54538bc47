package mock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/internal/schema"
	"github.com/mcpcert/mcpcert/telemetry"
)

// ErrNothingRecorded says that the filter picks no tool.
var ErrNothingRecorded = errors.New("no tool list and no tool call is on record")

// probedCalls is how many of the newest calls are searched for a server with no list, where others have one. To
// search them all would hold up every start.
const probedCalls = 2000

const openSchema = `{"type":"object"}`

type tool struct {
	name       string
	server     string
	definition json.RawMessage
	input      *schema.Schema
}

type toolset struct {
	listed  []*tool
	byName  map[string]*tool
	servers map[string]bool
	clash   error
}

func (s *Server) readTools(ctx context.Context) (*toolset, error) {
	set := &toolset{byName: map[string]*tool{}, servers: map[string]bool{}}
	lists, err := s.newestLists(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading tool lists: %w", err)
	}
	for _, list := range lists {
		var definitions []json.RawMessage
		_ = json.Unmarshal(list.Body, &definitions) // a list that cannot be read names no tool
		for _, definition := range definitions {
			set.add(list.Server, definition)
		}
	}
	if err := s.addUnlisted(ctx, set); err != nil {
		return nil, fmt.Errorf("reading calls: %w", err)
	}
	if len(set.listed) == 0 {
		return nil, ErrNothingRecorded
	}
	return set, set.clash
}

// newestLists returns each server's last list to each agent, newest first. A list from after the window stands in
// only for want of another, since an import's list bears the time of the import.
func (s *Server) newestLists(ctx context.Context) ([]*telemetry.Note, error) {
	f := s.options.Filter
	type owner struct{ server, agent string }
	newest := map[owner]*telemetry.Note{}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: f.Agent, Release: f.Release}, Server: f.Server, Source: f.Source}
	for note, err := range s.store.Notes(ctx, telemetry.NoteTools, filter) {
		if err != nil {
			return nil, err
		}
		key := owner{note.Server, note.Agent}
		if s.admits(note.Source) && (newest[key] == nil || f.Until.IsZero() || note.Start.Before(f.Until)) {
			newest[key] = note
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b *telemetry.Note) int {
		return cmp.Or(b.Start.Compare(a.Start), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Agent, b.Agent))
	}), nil
}

// addUnlisted gives an open schema to the tools that were called on a server with no list.
func (s *Server) addUnlisted(ctx context.Context, set *toolset) error {
	if lacking, err := s.lacksList(ctx, set); err != nil || !lacking {
		return err
	}
	tally, err := s.store.Tally(ctx, s.options.Filter, telemetry.TallyPlan{})
	if err != nil {
		return err
	}
	hasList := maps.Clone(set.servers)
	for _, t := range tally.Tools {
		mocked := t.Times[telemetry.Mock].N
		onlyMocked := mocked > 0 && mocked+t.Unknown == t.Calls && !s.admits(telemetry.Mock)
		if !hasList[t.Server] && t.Unlisted < t.Calls && !onlyMocked {
			set.add(t.Server, object(member{"name", quote(t.Tool)}))
		}
	}
	return nil
}

func (s *Server) lacksList(ctx context.Context, set *toolset) (bool, error) {
	if len(set.listed) == 0 || s.options.Filter.Server != "" {
		return len(set.listed) == 0, nil
	}
	for call, err := range s.store.Calls(ctx, telemetry.CallQuery{Filter: s.options.Filter, Last: probedCalls}) {
		if err != nil {
			return false, err
		}
		if s.admits(call.Source) && !set.servers[call.Server] && call.KnownTool == telemetry.NotKnown {
			return true, nil
		}
	}
	return false, nil
}

// add keeps the first definition of a name. A server with no name, as of an import, may be any, so it clashes with none.
func (t *toolset) add(server string, definition json.RawMessage) {
	var defined telemetry.Tool
	if _ = json.Unmarshal(definition, &defined); defined.Name == "" {
		return
	}
	t.servers[server] = true
	switch first := t.byName[defined.Name]; {
	case first == nil:
		if len(defined.InputSchema) == 0 || string(defined.InputSchema) == "null" {
			defined.InputSchema = json.RawMessage(openSchema)
			definition = object(members(definition).with("inputSchema", defined.InputSchema)...)
		}
		added := &tool{name: defined.Name, server: server, definition: definition, input: schema.New(defined.InputSchema)}
		t.listed, t.byName[added.name] = append(t.listed, added), added
	case first.server == "":
		first.server = server
	case server != "" && server != first.server && t.clash == nil:
		t.clash = fmt.Errorf("the servers %q and %q both have a tool %.100q: pick one with --server",
			min(server, first.server), max(server, first.server), first.name)
	}
}

// name is that of the one server that is mirrored, so that its calls are recorded under the name that they had.
func (t *toolset) name() string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(t.servers)), func(name string) bool { return name == "" })
	if len(names) == 1 {
		return names[0]
	}
	return "mock"
}

func (t *toolset) list() json.RawMessage {
	definitions := make([]json.RawMessage, len(t.listed))
	for i, tool := range t.listed {
		definitions[i] = tool.definition
	}
	return array(definitions)
}
