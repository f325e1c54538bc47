package recorder

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func (s *scene) ask(tool, arguments string) (*telemetry.Request, func(*telemetry.Reply)) {
	request := &telemetry.Request{
		Time: time.Now(), Route: s.route, Method: telemetry.MethodToolCall, Name: tool, Arguments: raw(arguments),
	}
	return request, s.Begin(request)
}

func TestAHeadStartChangesNothingInTheRecord(t *testing.T) {
	s := newScene(t, Options{})
	s.list(shopTools)
	const arguments, result = `{"id":7,"note":"k3v4tqob9","token":"a1b2c3d4"}`, `{"echo":"a1b2c3d4","apiKey":"k3v4tqob9"}`
	want := s.call("get_order", arguments, telemetry.Reply{Result: raw(result)})
	if want.ValidArguments != telemetry.No || strings.Contains(want.Arguments.JSON+want.Result.JSON, "k3v4") {
		t.Fatalf("with no head start: %+v", want)
	}
	for n := range 100 {
		request, end := s.ask("get_order", arguments)
		var meanwhile sync.WaitGroup
		if meanwhile.Go(request.Meanwhile); n%2 == 0 {
			meanwhile.Wait()
		}
		end(&telemetry.Reply{Time: time.Now(), Outcome: telemetry.OK, Result: raw(result), Immutable: true})
		meanwhile.Wait()
		got := s.calls[len(s.calls)-1]
		equal(t, "arguments", got.Arguments, want.Arguments)
		equal(t, "result", got.Result, want.Result)
		equal(t, "mismatch", got.Mismatch, want.Mismatch)
		equal(t, "leg", got.Leg, want.Leg)
	}
}

// Work that outlasts the server's would count as the call's time.
func TestOnlyQuickWorkIsDoneMeanwhile(t *testing.T) {
	s := newScene(t, Options{})
	s.list(shopTools)
	early := func(tool, arguments string) bool {
		request, end := s.ask(tool, arguments)
		defer end(&telemetry.Reply{Outcome: telemetry.OK})
		return request.Meanwhile != nil
	}
	equal(t, "before the list is read", early("get_order", "{}"), false)
	equal(t, "after that", early("get_order", "{}"), true)
	equal(t, "before a schema is compiled", early("total", "{}"), false)
	equal(t, "with long arguments", early("get_order", `{"id":"`+strings.Repeat("x", quickArguments)+`"}`), false)
}

func TestAResultThatMayChangeIsCopied(t *testing.T) {
	reply := telemetry.Reply{Result: raw(`{"a":1}`)}
	call := newScene(t, Options{}).call("total", "{}", reply)
	clear(reply.Result.JSON)
	equal(t, "result", call.Result.JSON, `{"a":1}`)
}
