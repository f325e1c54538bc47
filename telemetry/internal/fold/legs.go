// Package fold turns spans into runs and tallies. It has the rules that every store shares, and does no I/O.
package fold

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Joiner makes whole calls of one run's legs. It holds only the calls that are still open.
type Joiner struct {
	// Emit is given each call when it ends, with a number that puts the run's calls in order of their start.
	// The call is valid until Emit returns.
	Emit func(call *telemetry.Call, order int)

	legs int
	open map[link][]*chain
	held int
}

// Open returns how many calls wait for their next leg.
func (j *Joiner) Open() int { return j.held }

// link is what the next leg of a call is known by: a handle, or else its tool and arguments.
type link struct {
	handle      string
	tool        string
	fingerprint uint16
}

// chain is the legs of a call so far.
type chain struct {
	call  telemetry.Call
	order int
}

// Add takes the run's next leg, in order of their start.
func (j *Joiner) Add(leg *telemetry.Call) {
	j.legs++
	open := j.claim(leg)
	switch {
	case open != nil:
		extend(&open.call, leg)
	case isPoll(leg):
		return // it asks about a task that is already counted
	case leg.Outcome != telemetry.Continued:
		j.Emit(leg, j.legs)
		return
	default:
		open = &chain{call: *leg, order: j.legs}
	}
	// A poll that got no answer says nothing of its task, so a later one may still end the call.
	if leg.Outcome == telemetry.Continued || isPoll(leg) && !answered(leg) {
		j.wait(open, leg)
		return
	}
	j.Emit(&open.call, open.order)
}

// Flush ends the run: it emits the calls whose last leg never came, and makes the joiner ready for another run.
func (j *Joiner) Flush() {
	j.legs, j.held = 0, 0
	for _, chains := range j.open {
		for _, open := range chains {
			abandon(&open.call)
			j.Emit(&open.call, open.order)
		}
	}
	j.open = nil
}

func isPoll(leg *telemetry.Call) bool { return leg.Method != telemetry.MethodToolCall }

func answered(leg *telemetry.Call) bool {
	return !leg.Outcome.Unanswered() && leg.Outcome != telemetry.Unknown
}

// claim takes the oldest open call that leg goes on with.
func (j *Joiner) claim(leg *telemetry.Call) *chain {
	if len(j.open) == 0 {
		return nil
	}
	key := link{handle: leg.Leg.Follows}
	if len(j.open[key]) == 0 && !isPoll(leg) {
		key = link{tool: leg.Tool, fingerprint: leg.Leg.Fingerprint}
	}
	chains := j.open[key]
	if len(chains) == 0 {
		return nil
	}
	if len(chains) == 1 {
		delete(j.open, key)
	} else {
		j.open[key] = chains[1:]
	}
	j.held--
	return chains[0]
}

func (j *Joiner) wait(open *chain, leg *telemetry.Call) {
	// A leg that was turned away is sent again with the handle that it brought.
	key := link{handle: cmp.Or(leg.Leg.Awaits, leg.Leg.Follows)}
	if key.handle == "" {
		key = link{tool: leg.Tool, fingerprint: leg.Leg.Fingerprint}
	}
	if j.open == nil {
		j.open = map[link][]*chain{}
	}
	j.open[key] = append(j.open[key], open)
	j.held++
}

// extend gives a call the ending of its next leg. It keeps the request of its first.
func extend(call, leg *telemetry.Call) {
	// Between the legs of a task or a stream the server is at work. Between others it waits for the client.
	if kind := call.Leg.Kind; kind == telemetry.LegTask || kind == telemetry.LegStream || isPoll(leg) {
		call.Duration = max(call.Duration, leg.Start.Sub(call.Start)+leg.Duration)
	} else {
		call.Duration += leg.Duration
	}
	call.Timed = call.Timed && leg.Timed
	call.Result, call.ValidResult = leg.Result, leg.ValidResult
	call.Outcome, call.ErrorType, call.Error = leg.Outcome, leg.ErrorType, leg.Error
	call.Signature, call.Expected, call.Leg.Kind = leg.Signature, leg.Expected, leg.Leg.Kind
	call.Leg.Awaits = leg.Leg.Awaits
	call.Mismatch = cmp.Or(call.Mismatch, leg.Mismatch)
	if isPoll(leg) {
		return
	}
	// A server that turned the first leg away may not have said who it is, or what its tools are.
	call.Server, call.ServerVersion = cmp.Or(leg.Server, call.Server), cmp.Or(leg.ServerVersion, call.ServerVersion)
	call.KnownTool = cmp.Or(call.KnownTool, leg.KnownTool)
	call.ValidArguments = cmp.Or(call.ValidArguments, leg.ValidArguments)
	call.ReadOnly, call.Idempotent = cmp.Or(call.ReadOnly, leg.ReadOnly), cmp.Or(call.Idempotent, leg.Idempotent)
}

// abandon settles a call that has no last leg.
func abandon(call *telemetry.Call) {
	if call.Outcome != telemetry.Continued {
		return
	}
	switch call.Leg.Kind {
	case telemetry.LegChallenge:
		call.Outcome = telemetry.TransportError
	case telemetry.LegRetry:
		call.Outcome = telemetry.ProtocolError
	default:
		call.Outcome = telemetry.Unknown
	}
	call.Error = cmp.Or(call.Error, "no request went on with the call after its "+string(call.Leg.Kind)+" leg")
	call.Signature = cmp.Or(call.Signature, "unresolved "+string(call.Leg.Kind))
	call.Leg.Kind = ""
}

// Join returns the whole calls that a run's legs make, in order of their start. They take the legs' place in memory.
func Join(legs []telemetry.Call) []telemetry.Call {
	if len(legs) == 0 {
		return nil
	}
	begins := make([]bool, len(legs))
	joiner := Joiner{Emit: func(call *telemetry.Call, order int) {
		if begins[order-1] = true; call != &legs[order-1] {
			legs[order-1] = *call
		}
	}}
	for i := range legs {
		joiner.Add(&legs[i])
	}
	joiner.Flush()
	for i := range legs {
		if !begins[i] {
			legs[i].Method = ""
		}
	}
	return slices.DeleteFunc(legs, func(call telemetry.Call) bool { return call.Method == "" })
}
