package mock

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/baggage"

	"github.com/mcpcert/mcpcert/telemetry"
)

// origin is what a transport knows of a request.
type origin struct {
	session string      // empty for HTTP with no session
	header  http.Header // nil over stdio
}

// callerKey tells one caller from another.
type callerKey struct {
	session string
	telemetry.Labels
}

// caller is one piece of an agent's work.
type caller struct {
	mu    sync.Mutex
	begun bool
	place
}

// place is where a caller is in the recorded runs.
type place struct {
	own      *play // nil if its run is not in the mirror
	task     string
	others   []*play    // the runs of its task
	current  *play      // the one of them that it follows
	unseen   []question // its calls that they have yet to hear of
	borrowed []*play    // any other runs that answered it, the latest first
}

// keyOf takes each label from where a proxy does, so that both mean the same run.
func (s *Server) keyOf(from origin, meta memberList) callerKey {
	inMeta, _ := baggage.Parse(meta.text("baggage")) // keeps the members that are well formed
	inHeader, _ := baggage.Parse(strings.Join(from.header["Baggage"], ","))
	label := func(name string) string {
		return cmp.Or(strings.TrimSpace(meta.text("mcpcert/"+name)), inMeta.Member("mcpcert."+name).Value(),
			inHeader.Member("mcpcert."+name).Value(), from.header.Get("Mcpcert-"+name))
	}
	labels := telemetry.Labels{Agent: label("agent"), Release: label("release"), Run: label("run"), Task: label("task")}
	return callerKey{from.session, labels.Or(s.options.Caller)}
}

// callerOf returns the caller of a key. One with no session and no label could be anybody, so it keeps no place.
func (s *Server) callerOf(key callerKey) *caller {
	if key.session == "" && key.Run == "" && key.Task == "" {
		return new(caller)
	}
	c, known := s.callers.Get(key)
	if !known {
		c = new(caller)
		if earlier, raced, _ := s.callers.PeekOrAdd(key, c); raced {
			c = earlier
		}
	}
	return c
}

// replay answers from the caller's own run, else from a run of its task, else from any. If it cannot, it says why.
func (s *Server) replay(ctx context.Context, key callerKey, q question) (found *take, why string, err error) {
	c := s.callerOf(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	// With no session to end a replay, only the run's first call, after all of them, shows that another has begun.
	again := key.session == "" && c.own != nil && c.own.finished() && c.own.takes[0].fits(q)
	if !c.begun || again {
		if err := s.begin(ctx, c, key.Labels); err != nil {
			return nil, "", err
		}
	}
	if c.own != nil {
		if found = c.own.inOrder(q); found != nil {
			c.remember(q)
			return found, "", nil
		}
	}
	if s.tools.byName[q.tool] == nil {
		return nil, "", nil
	}
	tapes, err := s.taskTapes(ctx, c.task)
	if err != nil {
		return nil, "", err
	}
	if found = c.follow(tapes, q); found != nil {
		return found, "", nil
	}
	return s.fromAnyRun(ctx, c, q)
}

// fromAnyRun goes on with the runs that the caller has borrowed from before, so that its reads show its changes.
func (s *Server) fromAnyRun(ctx context.Context, c *caller, q question) (found *take, why string, err error) {
	const mostBorrowed = 8
	for _, p := range c.borrowed {
		if found = p.inState(q); found != nil {
			return found, "", nil
		}
	}
	all, err := s.search(ctx, q)
	if err != nil {
		return nil, "", err
	}
	if all.found == nil || all.found.flaw != "" {
		return all.found, all.whyNot(), nil
	}
	run, err := s.runTape(ctx, all.run)
	if run != nil {
		earlier := c.borrowed[:min(len(c.borrowed), mostBorrowed-1)]
		c.borrowed = append([]*play{playFrom(run, q, all.found.answer)}, earlier...)
	}
	return all.found, "", err
}

func (s *Server) begin(ctx context.Context, c *caller, labels telemetry.Labels) error {
	own, err := s.runTape(ctx, cmp.Or(labels.Run, s.options.Filter.Run))
	if err != nil {
		return err
	}
	c.begun, c.place = true, place{task: cmp.Or(labels.Task, s.options.Filter.Task)}
	if own != nil {
		c.own, c.task = newPlay(own), cmp.Or(c.task, own.task)
	}
	return nil
}

// remember keeps a call that the caller's own run answered, for when the runs of its task must catch up with it.
func (c *caller) remember(q question) {
	if len(c.unseen) < 2*len(c.own.takes) {
		c.unseen = append(c.unseen, q)
	}
}

// follow stays with one run of the task while that has the calls. Then it takes the run that has most in common with
// what the caller did, and the oldest of equals.
func (c *caller) follow(tapes []*tape, q question) *take {
	if c.others == nil {
		for _, t := range tapes {
			c.others = append(c.others, newPlay(t))
		}
	}
	var best *play
	var found *take
	for _, p := range c.others {
		for _, earlier := range c.unseen {
			p.inState(earlier)
		}
		t := p.inState(q)
		if t != nil && (best == nil || p == c.current || best != c.current && p.shared > best.shared) {
			best, found = p, t
		}
	}
	c.current, c.unseen = cmp.Or(best, c.current), nil
	return found
}
