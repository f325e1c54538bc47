package fold

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// NoteTallier counts the start-ups and the writers' reports that bear on the runs of a filter.
type NoteTallier struct {
	Filter telemetry.Filter

	startups telemetry.Startups
	lost     int64
	writers  map[string]writer
}

type writer struct {
	involved   bool  // it reported on a release that the filter picks
	unlabelled int64 // calls that it lost in the window, of no known release
	last       time.Time
	closed     bool
}

// Add takes a note, in any order. It needs the start-ups that pass the filter, and every writer's report from the
// start of the window on; a suite's notes may be older. It passes over the others.
func (t *NoteTallier) Add(note *telemetry.Note) error {
	var err error
	switch note.Kind {
	case telemetry.NoteStartup:
		err = t.addStartup(note)
	case telemetry.NoteWriter:
		err = t.addReport(note)
	}
	if err != nil {
		return fmt.Errorf("%s note %s: %w", note.Kind, note.SpanID, err)
	}
	return nil
}

// InWindow reports whether a run or a note passes a filter's window. Those of a release's suite pass any.
func InWindow(f *telemetry.Filter, source telemetry.Source, start time.Time) bool {
	return f.Release != "" && source == telemetry.Suite || !start.Before(f.Since) && (f.Until.IsZero() || start.Before(f.Until))
}

func (t *NoteTallier) fits(note *telemetry.Note, match func(want, have string) bool) bool {
	f := &t.Filter
	return match(f.Agent, note.Agent) && match(f.Release, note.Release) && match(f.Run, note.Run) &&
		match(f.Task, note.Task) && match(f.Server, note.Server) && match(string(f.Source), string(note.Source)) &&
		InWindow(&t.Filter, note.Source, note.Start)
}

func (t *NoteTallier) addStartup(note *telemetry.Note) error {
	if !t.fits(note, func(want, have string) bool { return want == "" || want == have }) {
		return nil
	}
	var startup telemetry.Startup
	if err := json.Unmarshal(note.Body, &startup); err != nil {
		return err
	}
	s := &t.startups
	switch {
	case note.Source == telemetry.Mock, s.Source == telemetry.Live && note.Source != telemetry.Live:
		return nil
	case note.Source == telemetry.Live && s.Source != telemetry.Live:
		*s = telemetry.Startups{}
	}
	s.Source = max(s.Source, note.Source) // whatever the order of the notes
	if s.Answered+s.Unanswered == 0 || note.Duration > s.Max || note.Duration == s.Max && note.Server < s.Slowest {
		s.Max, s.Slowest = note.Duration, note.Server
	}
	if startup.Answered {
		s.Answered++
		s.Sum += note.Duration
	} else {
		s.Unanswered++
	}
	return nil
}

func (t *NoteTallier) addReport(note *telemetry.Note) error {
	var report telemetry.WriterReport
	if err := json.Unmarshal(note.Body, &report); err != nil {
		return err
	}
	w := t.writers[report.Writer]
	w.last, w.closed = later(w.last, note.Start), w.closed || report.Closed
	// A lost call could have been any run's, so a label that the report lacks does not rule it out.
	switch {
	case !t.fits(note, agrees):
	case note.Agent == "" && (t.Filter.Agent != "" || t.Filter.Release != ""):
		w.unlabelled += report.Lost
	default:
		w.involved = true
		t.lost += report.Lost
	}
	if t.writers == nil {
		t.writers = map[string]writer{}
	}
	t.writers[report.Writer] = w
	return nil
}

// Fill puts the counts into a tally. Now decides which writers fell silent.
func (t *NoteTallier) Fill(tally *telemetry.Tally, now time.Time) {
	tally.Startups, tally.Lost, tally.SilentWriters = t.startups, t.lost, 0
	for _, w := range t.writers {
		if !w.involved {
			continue
		}
		tally.Lost += w.unlabelled
		if !w.closed && now.Sub(w.last) >= telemetry.WriterSilence {
			tally.SilentWriters++
		}
	}
}
