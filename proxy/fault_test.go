package proxy

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

// faulty is a recorder that panics at the start of a call to the tool "early", and at all else that it is told.
type faulty struct{}

func (faulty) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	if request.Name == "early" {
		panic("at the start")
	}
	return func(*telemetry.Reply) { panic("at the end") }
}

func (faulty) ToolsChanged(*telemetry.Route) { panic("at a change") }
func (faulty) Unreadable(*telemetry.Route)   { panic("at a banner") }

func TestAFaultInRecordingLeavesAStdioServerAtWork(t *testing.T) {
	s := startStdio(t, func(o *Options) { o.Recorder, o.Log = faulty{}, slog.New(slog.DiscardHandler) })
	s.serverSays("Server ready")
	s.serverSays(`{"method":"notifications/tools/list_changed"}`)
	for id, tool := range []string{"early", "late"} {
		s.clientSays(call(id, tool))
		s.serverSays(result(id))
	}
	s.clientSays(call(2, "unanswered"))
}

func TestAFaultInRecordingFailsNoHTTPCall(t *testing.T) {
	s := startHTTP(t, reply(200, result(1)), func(o *HTTPOptions) { o.Recorder = faulty{} })
	for _, request := range []string{call(1, "early"), call(1, "late"), call(1, "early") + strings.Repeat(" ", 1<<20), "?"} {
		s.post(request).is(200, result(1))
	}
}
