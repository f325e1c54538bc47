package recorder

import (
	"crypto/sha256"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
)

const (
	// maxNoted is how many notes are known to be written. One that is forgotten is written again, to no harm.
	maxNoted = 4096
	// toolsNoteEvery keeps a list that is still in use inside windows of time, and ahead of expiry.
	toolsNoteEvery = time.Hour
)

// noteKey is a note about a release and a server.
type noteKey struct {
	kind                   telemetry.NoteKind
	agent, release, server string
	content                [sha256.Size]byte
}

func (r *Recorder) writeNotes(s *server, call *telemetry.Call, tools *catalog.List) {
	r.noteStartup(s, call)
	if tools == nil {
		return
	}
	key := noteKey{telemetry.NoteTools, call.Agent, call.Release, call.Server, tools.Digest()}
	if last, ok := r.noted.Get(key); !ok || call.Start.Sub(last) > toolsNoteEvery {
		r.noted.Add(key, call.Start)
		r.sink.Note(toolsNote(call.Span, tools))
	}
}

// releaseSpan is the span of a note that belongs to the release and the server of another span, and to no run.
func releaseSpan(of telemetry.Span, id ...string) telemetry.Span {
	spanID := spanOf(append(id, of.Agent, of.Release)...)
	return telemetry.Span{
		TraceID: traceOf(spanID.String()), SpanID: spanID, Start: of.Start,
		Labels: telemetry.Labels{Agent: of.Agent, Release: of.Release}, Server: of.Server, Source: of.Source,
	}
}

func toolsNote(of telemetry.Span, tools *catalog.List) *telemetry.Note {
	content := tools.Digest()
	kind := "tools"
	if of.Source == telemetry.Mock { // or its note would take the place of the one that it serves
		kind = "mock tools"
	}
	span := releaseSpan(of, kind, of.Server, string(content[:]))
	return &telemetry.Note{Span: span, Kind: telemetry.NoteTools, Body: tools.Record()}
}
