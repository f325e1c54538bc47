package nightly

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// The notes that nights keep. Each is written over as things change, which also keeps it from expiring.
const (
	noteStanding telemetry.NoteKind = "nightly_standing" // one for each agent
	noteProgress telemetry.NoteKind = "nightly_progress" // one in all
	noteNotice   telemetry.NoteKind = "nightly_notice"   // one for each night with changes
	noteClaim    telemetry.NoteKind = "nightly_claim"
)

// standing is what the latest night found of an agent. A retired one has no entries.
type standing struct {
	Agent   string    `json:"agent"`
	Until   time.Time `json:"until"`
	Entries []Entry   `json:"entries"`
}

// progress is how far the schedule has come.
type progress struct {
	Through   time.Time `json:"through"` // no night up to this is owed
	Done      bool      `json:"done"`    // Through is a night that was done, not the schedule's first start
	Unwritten string    `json:"unwritten,omitempty"`
}

// kept is a note's body, and when it was written.
type kept[T any] struct {
	value   T
	written time.Time
}

func read[T any](ctx context.Context, store telemetry.Store, kind telemetry.NoteKind) ([]kept[T], error) {
	var all []kept[T]
	for note, err := range store.Notes(ctx, kind, telemetry.Filter{}) {
		var value T
		if err == nil {
			err = json.Unmarshal(note.Body, &value)
		}
		if err != nil {
			return nil, fmt.Errorf("reading what earlier nights found: %w", err)
		}
		all = append(all, kept[T]{value, note.Start})
	}
	return all, nil
}

func readStandings(ctx context.Context, store telemetry.Store) (map[string]kept[standing], error) {
	all, err := read[standing](ctx, store, noteStanding)
	standings := map[string]kept[standing]{}
	for _, s := range all {
		standings[s.value.Agent] = s
	}
	return standings, err
}

// Latest returns what the latest night found of each agent, whichever process did it.
func Latest(ctx context.Context, store telemetry.Store) (entries []Entry, err error) {
	standings, err := readStandings(ctx, store)
	for _, agent := range slices.Sorted(maps.Keys(standings)) {
		entries = append(entries, standings[agent].value.Entries...)
	}
	return entries, err
}

// clockSkew is by how much the clocks of processes that share a store may differ.
const clockSkew = time.Minute

// newNote replaces the note of its kind and key that was written at the given time, even if the clock is behind that.
func newNote(kind telemetry.NoteKind, key string, body any, replaces time.Time) telemetry.Note {
	return noteAsOf(time.Now(), kind, key, body, replaces)
}

// noteAsOf is newNote for what was known at a moment. It gives way to a note that was written since.
func noteAsOf(moment time.Time, kind telemetry.NoteKind, key string, body any, replaces time.Time) telemetry.Note {
	note := telemetry.Note{Kind: kind, Span: telemetry.Span{Start: moment.Round(0), Source: telemetry.Live}}
	if later := replaces.Add(time.Millisecond); note.Start.Before(later) {
		note.Start = later
	}
	sum := sha256.Sum256([]byte(string(kind) + "/" + key))
	copy(note.SpanID[:], sum[:])
	copy(note.TraceID[:], sum[len(note.SpanID):])
	note.Body, _ = json.Marshal(body) // text, numbers and times always encode
	return note
}

func add(ctx context.Context, store telemetry.Store, name string, notes ...telemetry.Note) error {
	if len(notes) == 0 {
		return nil
	}
	if err := store.Add(ctx, &telemetry.Batch{Name: "nightly-" + name, Notes: notes}); err != nil {
		return fmt.Errorf("recording the night's work: %w", err)
	}
	return nil
}

// remember writes the verdicts and the notice of their changes in one batch, so that neither is ever without the other.
func (w *work) remember(ctx context.Context, n *Night, name string, notes ...telemetry.Note) error {
	agents := byAgent(n.Entries)
	for _, agent := range n.retired {
		if len(w.standings[agent].value.Entries) > 0 {
			agents[agent] = nil
		}
	}
	until := w.until
	if now := time.Now(); now.Before(until) { // a window that ends in the future must not outrank the nights until then
		until = now
	}
	for agent, entries := range agents {
		if w.current(agent) {
			found := standing{agent, until, entries}
			notes = append(notes, noteAsOf(w.compared, noteStanding, agent, found, w.standings[agent].written))
		}
	}
	if len(n.Changes) > 0 {
		m := message{Schema: 1, ID: digest(name)[:16], Verdict: n.Verdict, Since: n.Since, Until: n.Until, Changes: n.Changes}
		waiting := notice{Message: m, Agent: w.options.Agent, Unasked: len(w.hooks) == 0}
		// Another process may have posted the same notice since.
		notes = append(notes, noteAsOf(w.compared.Add(-clockSkew), noteNotice, m.ID, waiting, time.Time{}))
	}
	return add(ctx, w.store, name, notes...)
}

// nameByChanges names the batch of a night that is not on the schedule. Processes that find the same changes to the
// same standings choose the same name, and so leave one notice between them.
func (w *work) nameByChanges(n *Night) string {
	if len(n.Changes) == 0 {
		return unique()
	}
	var changes []string
	for _, c := range n.Changes {
		from := w.standings[c.Agent].written
		if from.IsZero() { // standings expire, and names may not
			from = time.Now().Truncate(24 * time.Hour)
		}
		changes = append(changes, digest(c.Agent, c.Release, string(c.Verdict), from.UTC().Format(time.RFC3339Nano)))
	}
	return digest(append(changes, w.options.Agent)...)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func unique() string { return rand.Text() }

func nightName(night time.Time) string { return night.UTC().Format("20060102T150405Z") }
