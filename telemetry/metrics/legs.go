package metrics

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

const (
	// maxOpen is how many calls wait for their next leg. Past it, the oldest are given up.
	maxOpen = 10_000
	// A store has a whole run before it, but a counter must decide when a next leg is no longer to be expected.
	retryPatience = 5 * time.Minute
	taskPatience  = time.Hour
)

// legs makes whole calls of legs as they come, by the stores' own rules.
type legs struct {
	count   func(*telemetry.Call)
	waiting *simplelru.LRU[legKey, *joining]
	open    int // the calls in waiting
}

// legKey is what all the legs of a call share.
type legKey struct{ agent, release, run, tool string }

type joining struct {
	fold.Joiner
	open  int
	until time.Time
}

func newLegs(count func(*telemetry.Call)) legs {
	waiting, _ := simplelru.NewLRU[legKey, *joining](maxOpen+1, nil)
	return legs{count: count, waiting: waiting}
}

func (l *legs) add(leg *telemetry.Call) {
	key := legKey{leg.Agent, leg.Release, leg.Run, leg.Tool}
	j, found := l.waiting.Get(key)
	if !found {
		if leg.Outcome != telemetry.Continued && leg.Method == telemetry.MethodToolCall {
			l.count(leg)
			return
		}
		j = &joining{Joiner: fold.Joiner{Emit: func(call *telemetry.Call, _ int) { l.count(call) }}}
		l.waiting.Add(key, j)
	}
	// The joiner keeps what it is given.
	bare := *leg
	bare.Arguments, bare.Result, bare.Error, bare.Mismatch = telemetry.Payload{}, telemetry.Payload{}, "", ""
	j.Add(&bare)
	open := j.Open()
	l.open, j.open = l.open+open-j.open, open
	if until := leg.Start.Add(leg.Duration + patience(leg)); leg.Outcome == telemetry.Continued && until.After(j.until) {
		j.until = until
	}
	if open == 0 {
		l.waiting.Remove(key)
	}
	for l.open > maxOpen {
		oldest, _, _ := l.waiting.GetOldest()
		l.abandon(oldest)
	}
}

func patience(leg *telemetry.Call) time.Duration {
	if leg.Leg.Kind == telemetry.LegTask || leg.Leg.Kind == telemetry.LegInput {
		return taskPatience
	}
	return retryPatience
}

func (l *legs) abandonOverdue(now time.Time) {
	for _, key := range l.waiting.Keys() {
		if j, _ := l.waiting.Peek(key); now.After(j.until) {
			l.abandon(key)
		}
	}
}

func (l *legs) abandon(key legKey) {
	j, _ := l.waiting.Peek(key)
	l.waiting.Remove(key)
	l.open -= j.open
	j.Flush()
}
