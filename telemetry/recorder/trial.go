package recorder

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Listed tells the recorder of a server's tools, as a JSON array, for a client that may never ask for them.
func (r *Recorder) Listed(route *telemetry.Route, tools []byte) {
	r.server(route).catalog.Learn(&telemetry.Request{}, &telemetry.Reply{Time: time.Now(), Tools: telemetry.Raw{JSON: tools}})
}

// Trial records what the runner knows of a run.
func (r *Runs) Trial(labels telemetry.Labels, trial telemetry.Trial) {
	content := r.options.capturer()
	kept := func(text string) string {
		if text == "" {
			return ""
		}
		return cmp.Or(content.text(cutText(text, maxError)).Text, "(not captured)")
	}
	trial.Failure, trial.Probes = kept(trial.Failure), slices.Clone(trial.Probes)
	for i := range trial.Probes {
		trial.Probes[i].Actual = kept(trial.Probes[i].Actual)
	}
	r.last, labels = later(r.last), cleanLabels(labels)
	span := telemetry.Span{
		TraceID: traceOf(labels.Run), SpanID: spanOf("trial", labels.Run), Start: r.last,
		Labels: labels, Source: r.options.Source,
	}
	r.sink.Note(&telemetry.Note{Span: span, Kind: telemetry.NoteTrial, Body: encode(trial)})
}
