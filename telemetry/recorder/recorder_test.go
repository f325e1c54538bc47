package recorder

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestACallStillOpenAfterASecondLeavesAStartRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{})
		s.list(shopTools)
		s.begin(telemetry.Request{Method: methodListen})
		quick := s.begin(telemetry.Request{Name: "quick"})
		time.Sleep(900 * time.Millisecond)
		hung := s.begin(telemetry.Request{Name: "get_order", Arguments: raw(`{"id": "W17", "token": "s3"}`)})
		quick(ok)
		time.Sleep(900 * time.Millisecond)
		equal(t, "start records before a second", len(s.opened()), 0)
		time.Sleep(time.Minute)
		equal(t, "start records", len(s.opened()), 1)

		start, call := s.opened()[0], hung(ok)
		equal(t, "span id", start.SpanID, call.SpanID)
		equal(t, "labels", start.Labels, call.Labels)
		equal(t, "outcome", start.Outcome, telemetry.TransportError)
		equal(t, "waited", start.Duration, time.Second)
		equal(t, "facts", factsOf(start), facts{yes, yes, unknown})
		equal(t, "arguments", start.Arguments.JSON, `{"id": "W17", "token": "[REDACTED]"}`)
		equal(t, "duration", call.Duration, time.Minute+900*time.Millisecond)

		s.begin(telemetry.Request{Name: "late"})
		s.Close()
		equal(t, "open at the close", s.opened()[1].Tool, "late")
	})
}

// orderedSink fails the test if a start record follows its call.
type orderedSink struct {
	memory
	t     *testing.T
	ended sync.Map
}

func (o *orderedSink) Call(c *telemetry.Call) { o.ended.Store(c.SpanID, true); o.memory.Call(c) }

func (o *orderedSink) Open(c *telemetry.Call) {
	if _, ended := o.ended.Load(c.SpanID); ended {
		o.t.Error("a start record came after its call")
	}
}

func TestCallsThatEndAsTheirStartRecordIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &orderedSink{t: t}
		s := newScene(t, Options{})
		s.memory, s.Recorder = &sink.memory, New(sink, Options{DataDir: t.TempDir()})
		defer s.Close()
		s.route.Transport, s.route.Started = "pipe", time.Now()
		var calls sync.WaitGroup
		for i := range 200 {
			calls.Go(func() {
				s.list(shopTools)
				end := s.begin(telemetry.Request{Name: "get_order", ID: fmt.Sprint(i)})
				time.Sleep(startRecordAfter)
				end(ok)
			})
		}
		calls.Wait()
		equal(t, "calls", len(s.calls), 400)
	})
}

func TestTheLegThatEndsATaskBelongsToItsCall(t *testing.T) {
	s := newScene(t, Options{})
	s.list(shopTools)
	first := s.exchange(telemetry.Request{Name: "total", Labels: allLabels("x"), Traceparent: traceparent},
		telemetry.Reply{Outcome: telemetry.Continued, Leg: telemetry.LegTask, TaskID: "task-1"})
	ask := telemetry.Request{Method: "tasks/get", TaskID: "task-1"}
	poll := s.exchange(ask, ok)
	done := telemetry.Reply{EndsTask: true, Structured: raw(`{}`)}
	last, again := s.exchange(ask, done), s.exchange(ask, done)

	if first.Leg.Kind != telemetry.LegTask || first.Leg.Awaits == "" || strings.Contains(first.Leg.Awaits, "task-1") {
		t.Errorf("the first leg is %+v", first.Leg)
	}
	equal(t, "follows", last.Leg.Follows, first.Leg.Awaits)
	equal(t, "labels", last.Labels, first.Labels)
	equal(t, "trace", last.TraceID, first.TraceID)
	equal(t, "tool", last.Tool, "total")
	equal(t, "facts", factsOf(last), facts{yes, yes, no})
	equal(t, "a poll's run", poll.Run, "x")
	equal(t, "a poll, or a second end, counts", poll.IsToolCall() || again.IsToolCall(), false)

	elsewhere := newScene(t, Options{})
	equal(t, "at another proxy, in no known run", elsewhere.exchange(ask, done).IsToolCall(), false)
	ask.Labels = first.Labels
	equal(t, "at another proxy", elsewhere.exchange(ask, done).Leg.Follows, first.Leg.Awaits)
	equal(t, "a second end there counts", elsewhere.exchange(ask, done).IsToolCall(), false)
}

func TestLegsOfARetry(t *testing.T) {
	s := newScene(t, Options{})
	needsInput := telemetry.Reply{Outcome: telemetry.Continued, Leg: telemetry.LegInput, State: "state"}
	first := s.call("book", `{"a":1}`, needsInput)
	retry := s.exchange(telemetry.Request{Name: "book", Arguments: raw(`{"a":1}`), State: "state"}, ok)
	equal(t, "the retry", retry.Leg, telemetry.Leg{Follows: first.Leg.Awaits, Fingerprint: first.Leg.Fingerprint})
	equal(t, "awaits nothing", first.Leg.Awaits == "", false)
	equal(t, "other arguments look the same", s.call("book", `{"a":2}`, ok).Leg.Fingerprint == first.Leg.Fingerprint, false)
	prompt := s.exchange(telemetry.Request{Method: "prompts/get", State: "state"}, ok)
	equal(t, "a prompt's retry counts", prompt.IsToolCall(), false)
}

func TestStartup(t *testing.T) {
	handshake := telemetry.Request{Method: "initialize"}
	gone := telemetry.Reply{Outcome: telemetry.TransportError}
	for name, c := range map[string]struct {
		idle, wait time.Duration
		reply      *telemetry.Reply
		releases   []string
		want       string
	}{
		"quick":               {0, 300 * time.Millisecond, &ok, []string{"1", "2", "1"}, "1 300ms true, 2 300ms true"},
		"no calls":            {0, 300 * time.Millisecond, &ok, nil, ""},
		"slow":                {500 * time.Millisecond, 5 * time.Second, &ok, []string{"flag"}, "flag 5.5s true"},
		"an idle client":      {time.Hour, 10 * time.Millisecond, &ok, []string{"1"}, "1 1.01s true"},
		"it exits":            {0, 3 * time.Second, &gone, nil, "flag 3s false"},
		"the proxy is killed": {0, 3 * time.Second, nil, nil, "flag 1s false"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScene(t, Options{Labels: allLabels("flag")})
			s.route.Started = time.Now()
			time.Sleep(c.idle)
			end := s.begin(handshake)
			if time.Sleep(c.wait); c.reply != nil {
				end(*c.reply)
			}
			for _, release := range c.releases {
				time.Sleep(time.Second)
				s.exchange(telemetry.Request{Labels: telemetry.Labels{Release: release}}, ok)
			}
			var got []string
			for _, note := range s.held(telemetry.NoteStartup) {
				got = append(got, fmt.Sprint(note.Release, " ", note.Duration, " ", decode[telemetry.Startup](t, note.Body).Answered))
			}
			equal(t, name, strings.Join(got, ", "), c.want)
		})
	}
	s := newScene(t, Options{})
	s.call("a", "", gone)
	equal(t, "notes of a server that the proxy did not start", len(s.notes), 0)
}

func TestUnreadableMessagesAreCountedAndSeldomLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		s := newScene(t, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		for range 100 {
			s.Unreadable(s.route)
			time.Sleep(time.Second)
		}
		equal(t, "count", s.unreadable.Load(), 100)
		equal(t, "lines", strings.Count(log.String(), "server=node"), 2)
	})
}
