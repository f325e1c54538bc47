package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	previousRelease = "v0"
	previousFirst   = 1 << 30 // the number of its first call, so that the two releases share no run
	failureOdds     = 20
	failureText     = "the warehouse did not answer"
	taskCount       = 200
)

// history makes up calls like those that the proxy records.
type history struct {
	results   traffic.Results
	began     time.Time
	batchSize int
	runLength int  // in calls
	objects   bool // each run has a task and a run object
}

func (h *history) String() string {
	if h.objects {
		return fmt.Sprintf("runs of %d with a task and a run object", h.runLength)
	}
	return fmt.Sprint("runs of ", h.runLength)
}

// add stores a release's calls, from the one numbered from up to to.
func (h *history) add(ctx context.Context, store telemetry.Store, release string, from, to int) error {
	for ; from < to; from += h.batchSize {
		batch := &telemetry.Batch{Name: fmt.Sprint("bench-", from), Calls: make([]telemetry.Call, min(h.batchSize, to-from))}
		for i := range batch.Calls {
			batch.Calls[i] = h.call(release, from+i)
			if n := (from + i) % previousFirst; h.objects && n%h.runLength == h.runLength-1 {
				batch.Notes = append(batch.Notes, objectAfter(&batch.Calls[i], n))
			}
		}
		tools := batch.Calls[0].Span
		tools.Run, tools.SpanID[0] = "", ^tools.SpanID[0]
		if from%previousFirst == 0 {
			batch.Notes = append(batch.Notes,
				telemetry.Note{Span: tools, Kind: telemetry.NoteTools, Body: []byte(traffic.ToolList())})
		}
		if err := store.Add(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// objectAfter is what an agent says of a run when its last call, the nth, is over.
func objectAfter(last *telemetry.Call, n int) telemetry.Note {
	span := telemetry.Span{
		TraceID: last.TraceID, SpanID: last.SpanID, Start: last.Start.Add(last.Duration), Labels: last.Labels,
		Source: last.Source,
	}
	span.SpanID[1] ^= 1
	return telemetry.Note{Span: span, Kind: telemetry.NoteRun, Body: fmt.Appendf(nil,
		`{"prompt":{"text":"Where is order %d?"},"answer":{"text":"It is on its way."}}`, n)}
}

func (h *history) labels(release string, n int) telemetry.Labels {
	run := (n%previousFirst)/h.runLength + n/previousFirst*previousFirst
	labels := telemetry.Labels{
		Agent: traffic.Agent, Release: release, Run: string(traffic.AppendRun(nil, run*traffic.RunLength)),
	}
	if h.objects {
		labels.Task = fmt.Sprint("task-", run%taskCount)
	}
	return labels
}

func (h *history) call(release string, n int) telemetry.Call {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	c := telemetry.Call{
		Span: telemetry.Span{
			Start:    h.began.Add(time.Duration(n%previousFirst) * time.Millisecond),
			Duration: time.Duration(float64(50*time.Millisecond) * math.Exp(random.NormFloat64())), Timed: true,
			Labels: h.labels(release, n), Server: traffic.Server, Source: telemetry.Live,
		},
		Method: telemetry.MethodToolCall, Tool: traffic.Tool(n), RequestID: strconv.Itoa(n),
		ServerVersion: "1.0", Protocol: "2025-11-25", Transport: "tcp", Address: "shop.example:443",
		Arguments: telemetry.Payload{JSON: string(traffic.AppendArguments(nil, n))},
		Result:    telemetry.Payload{JSON: string(h.results.AppendResult(nil, n))},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes, Outcome: telemetry.OK,
	}
	binary.BigEndian.PutUint64(c.TraceID[:], random.Uint64())
	binary.BigEndian.PutUint64(c.TraceID[8:], random.Uint64())
	binary.BigEndian.PutUint64(c.SpanID[:], random.Uint64())
	if random.IntN(failureOdds) == 0 {
		c.Outcome, c.ErrorType, c.Error, c.Signature = telemetry.ToolError, "tool_error", failureText, failureText
		c.Result.JSON = `{"content":[{"type":"text","text":"` + failureText + `"}],"isError":true}`
	}
	return c
}

// writeRuns writes the first calls as run objects with chat messages, for import.
func (h *history) writeRuns(path string, calls int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file) // which keeps its first error for Flush
	for first := 0; first < calls; first += h.runLength {
		fmt.Fprintf(out, `{"run":%q,"agent":%q,"release":%q,"messages":[{"role":"user","content":"Where is order %d?"}`,
			h.labels(traffic.Release, first).Run, traffic.Agent, traffic.Release, first)
		for n := first; n < min(first+h.runLength, calls); n++ {
			c, text := h.call(traffic.Release, n), h.results.Text(n)
			if c.Outcome.Failed() {
				text = []byte(strconv.Quote(c.Error))
			}
			fmt.Fprintf(out, `,{"role":"assistant","tool_calls":[{"id":"c%d","type":"function",`+
				`"function":{"name":%q,"arguments":%q}}]},{"role":"tool","tool_call_id":"c%[1]d","content":%[4]s,"is_error":%t}`,
				n, c.Tool, c.Arguments.JSON, text, c.Outcome.Failed())
		}
		fmt.Fprintln(out, `,{"role":"assistant","content":"It is on its way."}]}`)
	}
	return errors.Join(out.Flush(), file.Close())
}
