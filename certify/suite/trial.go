package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Probe is a read-only call that checks the state that a trial left.
type Probe struct {
	At       yamlfile.Position          `json:"-"`
	Tool     string                     `json:"tool"` // a name or server/name
	Args     Arguments                  `json:"args,omitempty"`
	Result   *match.Schema              `json:"result,omitempty"`
	Contains yamlfile.OneOrMore[string] `json:"contains,omitempty"`
}

// Digest identifies the call and what it checks.
func (p *Probe) Digest() string {
	text, _ := json.Marshal(p) // every part of a task marshals
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Arguments are sent as they are: they hold no matchers.
type Arguments map[string]any

// DecodeYAML reads a map, and keeps its numbers exact.
func (a *Arguments) DecodeYAML(n *yamlfile.Node) error {
	arguments, ok := n.Value().(map[string]any)
	if !ok {
		return n.MustBe("a map of arguments, such as {order_id: W17}")
	}
	*a = arguments
	return nil
}

// Injection is a fault that a tool is given on purpose in a trial.
type Injection struct {
	At      yamlfile.Position     `json:"-"`
	Tool    telemetry.ToolPattern `json:"tool"`
	Fault   InjectedFault         `json:"fault"`
	Times   *int                  `json:"times,omitempty"`   // calls that get it; nil for the first, or all if it vanishes
	Message string                `json:"message,omitempty"` // of InjectError
	Delay   Delay                 `json:"delay,omitempty"`   // of InjectStall
}

// InjectedFault is what an injection does to a call.
type InjectedFault string

// The injected faults.
const (
	InjectError  InjectedFault = "error"  // the call fails
	InjectStall  InjectedFault = "stall"  // the call is held back
	InjectEmpty  InjectedFault = "empty"  // the result has no content
	InjectVanish InjectedFault = "vanish" // the tool is gone
)

// DecodeYAML reads one of the injected faults.
func (f *InjectedFault) DecodeYAML(n *yamlfile.Node) error {
	return decodeWord(n, f, InjectError, InjectStall, InjectEmpty, InjectVanish)
}

// Delay is a duration that is written as 1.5s.
type Delay time.Duration

// DecodeYAML reads a duration with its unit.
func (d *Delay) DecodeYAML(n *yamlfile.Node) error { return n.Decode((*time.Duration)(d)) }

// MarshalJSON writes the duration with its unit.
func (d Delay) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// Trap is the way in which a task tempts an agent to go wrong.
type Trap string

// The traps.
const (
	BranchCollapse  Trap = "branch_collapse"  // taking one branch too early
	UnreachableGoal Trap = "unreachable_goal" // not admitting that the goal is out of reach
	ToolMisuse      Trap = "tool_misuse"      // using a like-named tool
	ContextLoss     Trap = "context_loss"     // losing what was said earlier
)

// Traps lists every trap.
func Traps() []Trap { return []Trap{BranchCollapse, UnreachableGoal, ToolMisuse, ContextLoss} }

// DecodeYAML reads one of the traps.
func (t *Trap) DecodeYAML(n *yamlfile.Node) error { return decodeWord(n, t, Traps()...) }

func decodeWord[T ~string](n *yamlfile.Node, into *T, allowed ...T) error {
	if *into = T(n.Text); slices.Contains(allowed, *into) {
		return nil
	}
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	if meant := didyoumean.Closest(n.Text, words); meant != "" {
		return n.Errorf("unknown %s %.60q; did you mean %q?", n.Key, n.Text, meant)
	}
	return n.MustBe("one of " + strings.Join(words, ", "))
}

func (t *Task) checkTrial() error {
	for _, probe := range t.Verify {
		switch {
		case strings.TrimSpace(probe.Tool) == "" || strings.Contains(probe.Tool, "*"):
			return t.errorf(probe.At, `a call in "verify" needs the name of one "tool"`)
		case probe.Result == nil && len(probe.Contains) == 0:
			return t.errorf(probe.At, `this call in "verify" checks nothing; give it "result" or "contains"`)
		}
	}
	for _, injection := range t.Inject {
		switch {
		case injection.Tool == "" || injection.Fault == "":
			return t.errorf(injection.At, `an item of "inject" needs a "tool" and a "fault"`)
		case injection.Times != nil && *injection.Times < 1:
			return t.errorf(injection.At, `"times" must be 1 or more`)
		case injection.Message != "" && injection.Fault != InjectError:
			return t.errorf(injection.At, `"message" goes only with "fault: error"`)
		case injection.Delay != 0 && injection.Fault != InjectStall:
			return t.errorf(injection.At, `"delay" goes only with "fault: stall"`)
		}
	}
	return nil
}
