// Package schema checks values against JSON Schemas that nobody vouches for, within a budget of time. It never
// fetches or reads what a schema refers to.
package schema

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// budget is how long a check may keep a call waiting.
	budget = 250 * time.Millisecond
	// A schema is left alone after a check of it was overdue: briefly the first time, when a busy machine is the
	// likelier cause.
	firstRest = 2 * time.Second
	laterRest = time.Minute
	// inlineWork is the most that a schema's weight times a value's size may come to for a check that nothing
	// can interrupt. At worst that takes some tens of milliseconds.
	inlineWork = 4 << 20
)

// slots bound the checks that run on goroutines of their own, and so their memory.
var slots = make(chan struct{}, 2*runtime.GOMAXPROCS(0)+2)

// Schema is compiled when it is first used. Its methods may be called at once.
type Schema struct {
	source []byte

	compiling sync.Once
	compiled  *jsonschema.Schema // nil if it cannot be used
	plain     *plain             // nil if only the library can apply it
	// weight bounds the work for each byte of a value. It is 0 until the schema is compiled, and if there is no bound.
	weight atomic.Int64

	// restUntil is in Unix nanoseconds, and 0 unless a check was overdue. Checks that are running give up on it.
	restUntil atomic.Int64
	hasRested atomic.Bool
}

// New returns the schema that source holds, or nil if source is empty or null.
func New(source []byte) *Schema {
	if len(source) == 0 || string(source) == "null" {
		return nil
	}
	return &Schema{source: source}
}

// Finding is whether a value fits, and if not, how it misses.
type Finding struct {
	Fits     telemetry.Fact
	Mismatch string // names places and keys, and never repeats a value
}

// Check tells whether value fits. That is not known with a nil or broken schema, a value that is too large, or a
// check that takes too long.
func (s *Schema) Check(value []byte) Finding {
	if s == nil || len(value) > telemetry.CheckLimit || s.resting() {
		return Finding{}
	}
	if weight := s.weight.Load(); weight > 0 && int64(len(value)) <= inlineWork/weight {
		return s.check(value)
	}
	return s.checkWithinBudget(value)
}

func (s *Schema) resting() bool {
	until := s.restUntil.Load()
	return until != 0 && (time.Now().UnixNano() < until || !s.restUntil.CompareAndSwap(until, 0))
}

func (s *Schema) checkWithinBudget(value []byte) Finding {
	deadline := time.NewTimer(budget)
	defer deadline.Stop()
	select {
	case slots <- struct{}{}:
	case <-deadline.C:
		return Finding{}
	}
	found := make(chan Finding, 1)
	go func() {
		defer func() { <-slots }()
		found <- s.checkOrRest(value)
	}()
	select {
	case finding := <-found:
		return finding
	case <-deadline.C:
		return Finding{}
	}
}

// checkOrRest keeps its own time, so that a schema does not pay for the wait for a slot.
func (s *Schema) checkOrRest(value []byte) Finding {
	stopped := make(chan struct{})
	overdue := time.AfterFunc(budget-budget/10, func() {
		s.restUntil.Store(math.MaxInt64)
		<-stopped
		rest := firstRest
		if s.hasRested.Swap(true) {
			rest = laterRest
		}
		s.restUntil.Store(time.Now().Add(rest).UnixNano())
	})
	defer close(stopped)
	defer overdue.Stop()
	return s.check(value)
}

func (s *Schema) check(value []byte) (finding Finding) {
	// A check is called off with a panic, and the library has panics of its own.
	defer func() {
		if recover() != nil {
			finding = Finding{}
		}
	}()
	if s.compiling.Do(s.compile); s.compiled == nil {
		return Finding{}
	}
	if s.proves(value) {
		return Finding{Fits: telemetry.Yes}
	}
	return s.validate(value)
}

// validate asks the library.
func (s *Schema) validate(value []byte) Finding {
	decoded, ok := decode(value)
	if !ok {
		return Finding{}
	}
	err := s.compiled.Validate(decoded)
	if mismatch, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return explain(mismatch)
	}
	return Finding{Fits: telemetry.FactOf(err == nil)}
}

// decode keeps numbers exact. It refuses what would cost the validator too much stack or arithmetic.
func decode(text []byte) (any, bool) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return value, err == nil && Modest(value)
}
