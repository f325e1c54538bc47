package transcript

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// runOfSpans makes a run of its spans, which are in order of their start. It is nil if they hold no work of an agent.
func runOfSpans(id string, spans []*span, given telemetry.Labels) (*Run, error) {
	run := &Run{Format: OTLP, Line: spans[0].line}
	talk, err := talkOfSpans(spans)
	if err != nil {
		return nil, err
	}
	run.Object.Messages, run.Calls = talk.messages, talk.join(latestCalls(spans))
	if len(run.Calls) == 0 && len(talk.messages) == 0 && !slices.ContainsFunc(spans, makesRun) {
		return nil, nil
	}
	run.timeBy(spans)
	if err := run.addNotes(spans); err != nil {
		return nil, err
	}
	own, implied := labelsOfSpans(spans)
	run.Labels = run.Or(own).Or(given).Or(implied)
	run.Run = id
	return run, nil
}

func makesRun(s *span) bool { return s.Role == convention.Agent || s.Role == convention.RunNote }

// latestCalls leaves out our own spans of an import that a later one replaced.
func latestCalls(spans []*span) []*span {
	latest := map[int]int{}
	for _, s := range spans {
		if s.isCall() {
			latest[s.Call.Position] = max(latest[s.Call.Position], s.order)
		}
	}
	calls := slices.DeleteFunc(slices.Clone(spans), func(s *span) bool {
		return !s.isCall() || s.Call.Position >= 0 && s.order != latest[s.Call.Position]
	})
	slices.SortStableFunc(calls, func(a, b *span) int {
		return cmp.Or(a.start.Compare(b.start), cmp.Compare(a.Call.Position, b.Call.Position))
	})
	return calls
}

// timeBy leaves a run of nothing but calls to be timed by them.
func (r *Run) timeBy(spans []*span) {
	first, end, timed := spans[0], spans[0].end, false
	for _, s := range spans {
		if s.Role == convention.RunNote {
			continue // its time is when it was recorded
		}
		if first.Role == convention.RunNote {
			first, end = s, s.end
		}
		if s.end.After(end) {
			end = s.end
		}
		timed = timed || !s.isCall()
		if s.Role == convention.Agent && s.above((*span).matters) == nil {
			r.Object.Finished = new(!s.failed)
		}
	}
	if r.Object.Time = &first.start; timed {
		r.Object.Duration = new(end.Sub(first.start))
	}
}

// addNotes lets the run objects that we exported override what the other spans say.
func (r *Run) addNotes(spans []*span) error {
	notes := []fold.Note{{Note: telemetry.Note{Kind: telemetry.NoteRun, Body: encode(r.Object)}}}
	for _, s := range spans {
		if s.Role == convention.RunNote {
			place := telemetry.Span{Start: s.start, SpanID: s.id.span, Labels: s.Labels}
			notes = append(notes, fold.Note{Note: telemetry.Note{Span: place, Kind: telemetry.NoteRun, Body: []byte(s.Body)}})
		}
	}
	if len(notes) == 1 {
		return nil
	}
	object, given, err := fold.MergeObjects(notes)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", spans[0].file, spans[0].line, err)
	}
	r.Object, r.Labels = *object, given.Labels
	return nil
}

// labelsOfSpans returns the labels that spans state, and those that their service and model imply. The earliest span
// comes first, so that an agent is not named after one that it hands work to.
func labelsOfSpans(spans []*span) (own, implied telemetry.Labels) {
	var model string
	for _, s := range spans {
		own = own.Or(s.Labels)
		for _, view := range s.views {
			own = own.Or(view.Labels)
		}
		if up := s.above(func(up *span) bool { return up.Task != "" }); up != nil {
			own.Task = cmp.Or(own.Task, up.Task)
		}
		if !s.isServer() {
			implied = implied.Or(telemetry.Labels{Agent: s.Service, Release: s.ServiceVersion})
			model = cmp.Or(model, s.Model)
		}
	}
	implied.Release = cmp.Or(implied.Release, model)
	return own, implied
}
