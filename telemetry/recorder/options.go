package recorder

import (
	"cmp"
	"log/slog"
	"path/filepath"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Sink takes spans that are ready for the disk. Its methods may be called at once, and must not change a span.
type Sink interface {
	// Call takes a call that has ended.
	Call(*telemetry.Call)
	// Open takes a call that has not ended, as the failure that it is unless a Call with its span id follows.
	Open(*telemetry.Call)
	Note(*telemetry.Note)
}

// Options say how to record. The zero value is usable.
type Options struct {
	// Labels are those of the flags and the environment. What a request or a run object gives comes first.
	Labels telemetry.Labels
	// Server names a server whose route has no name. Empty means the name that it gives itself.
	Server string
	// Source is where calls come from. Empty means telemetry.Live.
	Source telemetry.Source
	// DataDir is where tool lists are kept and inferred runs are shared. Empty means nowhere.
	DataDir string
	// Capture is how much of a call's content is kept. Empty means CaptureRedacted.
	Capture Capture
	// Rules are the user's own, for redaction. Nil means none.
	Rules *redact.Rules
	// Key returns the key of CaptureAnonymous, and must not wait. While there is none, personal values are hidden.
	Key func() *redact.Key
	// PayloadLimit caps each set of arguments, result and message. Zero means telemetry.DefaultPayloadLimit.
	PayloadLimit int
	// ExpectedErrors returns the errors that are no failures for an agent. It is asked at each failed call.
	ExpectedErrors func(agent string) []telemetry.ExpectedError
	// Log gets the recorder's own troubles. Nil means slog.Default.
	Log *slog.Logger
}

func (o Options) withDefaults() Options {
	o.Labels, o.Server = cleanLabels(o.Labels), label(o.Server)
	o.Source, o.Capture = cmp.Or(o.Source, telemetry.Live), cmp.Or(o.Capture, CaptureRedacted)
	o.PayloadLimit = cmp.Or(o.PayloadLimit, telemetry.DefaultPayloadLimit)
	o.Log = cmp.Or(o.Log, slog.Default())
	return o
}

// dataPath is empty when there is no data folder.
func (o Options) dataPath(parts ...string) string {
	if o.DataDir == "" {
		return ""
	}
	return filepath.Join(o.DataDir, filepath.Join(parts...))
}

// Capture is how much of the content of calls and runs is kept.
type Capture string

// The capture modes.
const (
	CaptureRedacted  Capture = "redacted"  // all but secrets
	CaptureAnonymous Capture = "anonymous" // likewise, with tokens for mail addresses, and phone and card numbers
	CaptureFull      Capture = "full"      // all, secrets too
	CaptureNone      Capture = "none"      // outcomes, timings and masked error signatures
)

// Captures lists every capture mode.
func Captures() []Capture {
	return []Capture{CaptureRedacted, CaptureAnonymous, CaptureFull, CaptureNone}
}
