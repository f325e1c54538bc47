package recorder

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// idleAllowed is how much of the wait for a client's first request counts as the server's start-up.
const idleAllowed = time.Second

// startup times a server from its start to its first answer.
type startup struct {
	mu       sync.Mutex
	from     time.Time // its start, moved on by the time that the client sat idle; zero until it is asked
	took     time.Duration
	answered bool
	// blamed is a release whose note says that no answer came. A late answer must put that right.
	blamed *telemetry.Span
	noted  time.Time // the start of the last note: a later one holds
}

func (s *startup) asked(request *telemetry.Request) {
	started := request.Route.Started
	if started.IsZero() || request.FromServer {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.from.IsZero() {
		s.from = started.Add(max(request.Time.Sub(started)-idleAllowed, 0))
	}
}

// noteStartup tells each release that calls a server how long that took to start. A server that has not answered
// gets no calls, so it is put down to whoever asked it. It reports whether the release's later calls can add nothing.
func (r *Recorder) noteStartup(server *server, call *telemetry.Call) (settled bool) {
	s := &server.startup
	if server.route.Started.IsZero() || call.FromServer || call.Method == methodListen {
		return server.route.Started.IsZero()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.answered {
		s.took = max(s.took, call.Start.Add(call.Duration).Sub(s.from))
		s.answered = !call.Outcome.Unanswered()
		if s.blamed == nil && !s.answered {
			s.blamed = new(call.Span)
		}
		if s.blamed != nil {
			s.blamed.Server, s.blamed.Source = call.Server, call.Source
			r.sink.Note(r.startupNote(server, *s.blamed))
		}
	}
	if s.answered && call.IsToolCall() {
		key := noteKey{kind: telemetry.NoteStartup, agent: call.Agent, release: call.Release, server: server.route.Identity}
		if written, _ := r.noted.ContainsOrAdd(key, call.Start); !written {
			r.sink.Note(r.startupNote(server, call.Span))
		}
		return true
	}
	return false
}

func (r *Recorder) startupNote(server *server, of telemetry.Span) *telemetry.Note {
	s := &server.startup
	span := releaseSpan(of, "startup", r.id, server.route.Identity)
	s.noted = later(s.noted)
	span.Start, span.Duration, span.Timed = s.noted, s.took, true
	body, _ := json.Marshal(telemetry.Startup{Answered: s.answered}) // cannot fail
	return &telemetry.Note{Span: span, Kind: telemetry.NoteStartup, Body: body}
}

// later returns the time now, but after last however coarse the clock is.
func later(last time.Time) time.Time {
	if now := time.Now().Truncate(time.Microsecond); now.After(last) {
		return now
	}
	return last.Add(time.Microsecond)
}
