package telemetry

import (
	"encoding/json"
	"regexp"
	"testing"
)

func TestFactsAndPayloadsAsJSON(t *testing.T) {
	got, err := json.Marshal([]any{
		Yes, No, NotKnown, Payload{JSON: `{"n": 9007199254740993}`}, Payload{JSON: `{"n`, Cut: true}, Payload{Cut: true},
	})
	if want := `[true,false,null,{"n":9007199254740993},"{\"n",null]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	facts := [3]Fact{No, Yes, Yes}
	if err := json.Unmarshal([]byte(`[true,false,null]`), &facts); err != nil || facts != [3]Fact{Yes, No, NotKnown} {
		t.Errorf("read %v, %v", facts, err)
	}
	if json.Unmarshal([]byte(`"yes"`), new(Fact)) == nil {
		t.Error("a string was read as a fact")
	}
}

func TestWhatEachOutcomeCountsAs(t *testing.T) {
	type counts struct{ failed, unanswered, expectable bool }
	want := map[Outcome]counts{
		ToolError: {true, false, true}, ProtocolError: {true, false, true},
		TransportError: {true, true, false}, Cancelled: {true, true, false},
	}
	anything := ExpectedError{Tools: "*", Error: regexp.MustCompile("")}
	for _, o := range Outcomes() {
		if got := (counts{o.Failed(), o.Unanswered(), anything.Matches(&Call{Outcome: o})}); got != want[o] {
			t.Errorf("%s: %+v, want %+v", o, got, want[o])
		}
	}
}

func TestIsToolCall(t *testing.T) {
	for call, want := range map[Call]bool{
		{Method: MethodToolCall}:                      true,
		{Method: "tasks/get", Leg: Leg{Follows: "h"}}: true,
		{Method: "tasks/get"}:                         false,
		{Method: MethodToolCall, FromServer: true}:    false,
	} {
		if call.IsToolCall() != want {
			t.Errorf("%+v: want %v", call, want)
		}
	}
}
