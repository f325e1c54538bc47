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

// lastNoted is whose notes a server's last call found written. The next is most often of the same release.
type lastNoted struct {
	agent, release, server string
	tools                  *catalog.List
	at                     time.Time // of the note of the tools
}

func (l *lastNoted) covers(other lastNoted, now time.Time) bool {
	other.at = l.at
	return *l == other && now.Sub(l.at) <= toolsNoteEvery
}

func (r *Recorder) writeNotes(s *server, call *telemetry.Call, tools *catalog.List) {
	noted := lastNoted{agent: call.Agent, release: call.Release, server: call.Server, tools: tools}
	if last := s.noted.Load(); last != nil && last.covers(noted, call.Start) {
		return
	}
	settled := r.noteStartup(s, call)
	if tools == nil {
		return
	}
	key := noteKey{telemetry.NoteTools, call.Agent, call.Release, call.Server, tools.Digest()}
	var known bool
	if noted.at, known = r.noted.Get(key); !known || call.Start.Sub(noted.at) > toolsNoteEvery {
		noted.at = call.Start
		r.noted.Add(key, noted.at)
		r.sink.Note(toolsNote(call.Span, tools))
	}
	if settled {
		s.noted.Store(new(noted))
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
