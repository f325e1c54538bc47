package fold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Note is the latest recording of a note.
type Note struct {
	telemetry.Note
	First time.Time // when it was first recorded
}

// Given is what a run's objects settle of it.
type Given struct {
	Any bool // the run has an object
	telemetry.Labels
	Source     telemetry.Source // of the first object
	Time       time.Time        // zero if not given
	Duration   time.Duration
	Timed      bool
	First      time.Time // when the first object was recorded
	ImportedAt time.Time // of the latest import
}

// MergeObjects merges the run objects among a run's notes. The object is nil if there is none.
func MergeObjects(notes []Note) (*telemetry.RunObject, Given, error) {
	var merged telemetry.RunObject
	var given Given
	for _, note := range oldestFirst(notes) {
		if note.Kind != telemetry.NoteRun {
			continue
		}
		var object telemetry.RunObject
		if err := json.Unmarshal(note.Body, &object); err != nil {
			return nil, given, fmt.Errorf("an object of run %q: %w", note.Run, err)
		}
		override(&merged, &object)
		if !given.Any || note.First.Before(given.First) {
			given.First, given.Source = note.First, note.Source
		}
		if object.Imported {
			given.ImportedAt = note.Start
		}
		given.Any, given.Labels = true, note.Or(given.Labels)
	}
	if !given.Any {
		return nil, given, nil
	}
	if merged.Time != nil {
		given.Time = merged.Time.UTC()
	}
	if merged.Duration != nil {
		given.Duration, given.Timed = *merged.Duration, true
	}
	return &merged, given, nil
}

func oldestFirst(notes []Note) []Note {
	return slices.SortedFunc(slices.Values(notes), func(a, b Note) int {
		return cmp.Or(a.Start.Compare(b.Start), bytes.Compare(a.SpanID[:], b.SpanID[:]), cmp.Compare(a.Kind, b.Kind))
	})
}

func override(object, later *telemetry.RunObject) {
	object.Time = cmp.Or(later.Time, object.Time)
	object.Duration = cmp.Or(later.Duration, object.Duration)
	object.Prompt = cmp.Or(later.Prompt, object.Prompt)
	object.Answer = cmp.Or(later.Answer, object.Answer)
	object.Finished = cmp.Or(later.Finished, object.Finished)
	object.Passed = cmp.Or(later.Passed, object.Passed)
	object.Cost = cmp.Or(later.Cost, object.Cost)
	object.Imported = later.Imported || object.Imported
	if len(later.Messages) > 0 {
		object.Messages = later.Messages
	}
	if object.Tags == nil && len(later.Tags) > 0 {
		object.Tags = map[string]string{}
	}
	maps.Copy(object.Tags, later.Tags)
}
