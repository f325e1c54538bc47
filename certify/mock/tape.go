package mock

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// question is a tool call as a caller made it.
type question struct {
	tool      string
	arguments match.Value
}

// answer is a result, or a JSON-RPC error object.
type answer struct {
	body    json.RawMessage
	isError bool
}

// take is one recorded call.
type take struct {
	tool      string
	arguments match.Value
	writes    bool // it changed state
	answer    answer
	flaw      string // why it has no answer to give
}

func (t *take) fits(q question) bool { return t.tool == q.tool && t.arguments.MayBe(q.arguments) }

// tape is the calls of one recorded run. It does not change.
type tape struct {
	task  string
	takes []take
}

func (s *Server) takeOf(call *telemetry.Call) take {
	t := take{tool: call.Tool, arguments: match.Arguments(call.Arguments, s.options.Grader.Keys...)}
	hinted := telemetry.Tool{Name: call.Tool, Annotations: telemetry.ToolHints{ReadOnly: call.ReadOnly}}
	t.writes = call.Outcome == telemetry.OK && !s.options.Grader.ReadsOnly(call.Server, hinted)
	if t.flaw = flawOf(call); t.flaw == "" {
		t.answer.body = json.RawMessage(call.Result.JSON)
		// An imported span may hold a tool's result under a JSON-RPC error's code.
		t.answer.isError = call.Outcome == telemetry.ProtocolError && members(t.answer.body).get("code") != nil
	}
	return t
}

func flawOf(call *telemetry.Call) string {
	switch result := call.Result; {
	case call.Outcome != telemetry.OK && call.Outcome != telemetry.ToolError && call.Outcome != telemetry.ProtocolError:
		return "it was recorded with no answer (" + string(call.Outcome) + ")"
	case result.Cut && result.JSON != "":
		return "its recorded result was cut at the size limit"
	case !strings.HasPrefix(result.JSON, "{"):
		return "its result was not captured"
	}
	return ""
}

// readTapes returns the oldest runs of a query that have something to serve, so that no later recording changes them.
func (s *Server) readTapes(ctx context.Context, query telemetry.RunQuery, most int) (tapes []*tape, err error) {
	// Past this many bytes of results, no further run is read.
	const budget = 8 << 20
	size := 0
	for run, err := range s.store.Runs(ctx, query) {
		if err != nil {
			return nil, err
		}
		t := &tape{task: run.Task}
		for i := range run.Calls {
			if call := &run.Calls[i]; s.mirrors(call) {
				t.takes, size = append(t.takes, s.takeOf(call)), size+len(call.Result.JSON)
			}
		}
		if len(t.takes) > 0 {
			tapes = append(tapes, t)
		}
		if len(tapes) == most || size > budget {
			break
		}
	}
	return tapes, nil
}

// runTape returns nil for a run that is not in the mirror.
func (s *Server) runTape(ctx context.Context, run string) (*tape, error) {
	if run == "" {
		return nil, nil
	}
	tapes, err := s.readTapes(ctx, telemetry.RunQuery{Filter: s.options.Filter, IDs: []string{run}}, 1)
	if len(tapes) == 0 {
		return nil, err
	}
	return tapes[0], nil
}

func (s *Server) taskTapes(ctx context.Context, task string) ([]*tape, error) {
	const most = 32
	filter := s.options.Filter
	if task == "" || filter.Task != "" && filter.Task != task {
		return nil, nil
	}
	if tapes, ok := s.tasks.Get(task); ok {
		return tapes, nil
	}
	filter.Task = task
	tapes, err := s.readTapes(ctx, telemetry.RunQuery{Filter: filter}, most)
	if err == nil {
		s.tasks.Add(task, tapes)
	}
	return tapes, err
}

// play is how far one caller has come on a tape.
type play struct {
	*tape
	used    []bool
	written int // the takes before this one lead up to the last change that the caller has made too
	shared  int // how many of the caller's calls the tape has
}

func newPlay(t *tape) *play { return &play{tape: t, used: make([]bool, len(t.takes))} }

// playFrom joins a tape at the call that gave an answer.
func playFrom(t *tape, q question, given answer) *play {
	p := newPlay(t)
	at := slices.IndexFunc(t.takes, func(t take) bool { return t.fits(q) && bytes.Equal(t.answer.body, given.body) })
	for i := range at + 1 {
		if t.takes[i].writes || t.takes[i].fits(q) {
			p.use(i)
		}
	}
	return p
}

func (p *play) finished() bool { return !slices.Contains(p.used, false) }

// inOrder gives equal calls their takes in recorded order, and then the last again. It returns nil if there is none.
func (p *play) inOrder(q question) *take {
	return p.use(p.next(0, len(p.takes), func(t *take) bool { return t.fits(q) }))
}

// inState is for a caller that goes its own way. A read gets what was read after the same changes as the caller has
// made, however often either looked.
func (p *play) inState(q question) *take {
	fits := func(t *take) bool { return t.flaw == "" && t.fits(q) }
	unchanged := len(p.takes)
	if i := slices.IndexFunc(p.takes[p.written:], func(t take) bool { return t.writes }); i >= 0 {
		unchanged = p.written + i + 1
	}
	at := p.next(p.written, unchanged, fits)
	if at >= 0 {
		return p.use(at)
	}
	// A change that is made again is the next such change; a read is as it last was.
	for i := p.written - 1; i >= 0; i-- {
		if fits(&p.takes[i]) && !p.takes[i].writes {
			return p.use(i)
		}
	}
	return p.use(p.next(0, len(p.takes), fits))
}

// next returns the first take of a stretch that fits and is unused, else the last that fits, else -1.
func (p *play) next(from, to int, fits func(*take) bool) int {
	last := -1
	for i := from; i < to; i++ {
		if fits(&p.takes[i]) {
			if last = i; !p.used[i] {
				break
			}
		}
	}
	return last
}

func (p *play) use(i int) *take {
	if i < 0 {
		return nil
	}
	p.used[i] = true
	p.shared++
	if p.takes[i].writes {
		p.written = max(p.written, i+1)
	}
	return &p.takes[i]
}
