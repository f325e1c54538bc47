package recorder

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// RunSink is the part of a Sink that run objects need.
type RunSink interface {
	Call(*telemetry.Call)
	Note(*telemetry.Note)
}

// Runs records run objects. An object's spans follow from its content, so recording it twice changes nothing, and
// each object counts as later than the one before. Its methods must not be called at once.
type Runs struct {
	sink    RunSink
	options Options
	tools   *catalog.List // nil if not known
	last    time.Time

	labels *lru.Cache[string, telemetry.Labels] // of the runs imported last
	noted  *lru.Cache[telemetry.Labels, bool]   // the releases that have their note of the tools
}

// NewRuns returns a recorder of run objects. Imported calls are checked against tools, unless that is empty.
func NewRuns(sink RunSink, options Options, tools []telemetry.Tool) *Runs {
	const remembered = 10_000
	r := &Runs{sink: sink, options: options.withDefaults()}
	if len(tools) > 0 {
		r.tools = catalog.NewList(tools, r.options.redactTool)
	}
	r.labels, _ = lru.New[string, telemetry.Labels](remembered)
	r.noted, _ = lru.New[telemetry.Labels, bool](maxNoted)
	return r
}

// Annotate records what a proxy cannot see of a run. It leaves the calls out, and gives the run no label that the
// object does not give.
func (r *Runs) Annotate(run *transcript.Run) {
	content := r.options.capturer()
	content.learnRun(run)
	span := telemetry.Span{Labels: cleanLabels(run.Labels), Source: r.options.Source}
	r.sink.Note(r.note(span, content.object(run.Object), nil))
}

// The errors of Import.
var (
	ErrNoAgent   = errors.New(`the run has no "agent"`)
	ErrNoRelease = errors.New(`the run has no "release"`)
)

// Import records a run with the tool calls in its messages, and returns its labels. Those that the object lacks
// come from an earlier object of the run, else from the options.
func (r *Runs) Import(run *transcript.Run) (telemetry.Labels, error) {
	labels := cleanLabels(run.Labels)
	earlier, _ := r.labels.Get(labels.Run)
	switch labels = labels.Or(earlier).Or(r.options.Labels); {
	case labels.Agent == "":
		return labels, ErrNoAgent
	case labels.Release == "":
		return labels, ErrNoRelease
	}
	r.labels.Add(labels.Run, labels)

	content := r.options.capturer()
	content.learnRun(run)
	span := telemetry.Span{Labels: labels, Source: telemetry.Import}
	calls := make([]*telemetry.Call, len(run.Calls))
	for i := range calls {
		calls[i] = r.importCall(span, run, i, &content)
	}
	object := content.object(run.Object)
	object.Imported = object.Messages != nil || len(calls) > 0 // with neither, an earlier import's calls stand
	note := r.note(span, object, calls)
	r.sink.Note(note)
	for _, call := range calls {
		call.TraceID, call.ImportedAt = cmp.Or(call.TraceID, note.TraceID), note.Start
		call.SpanID = spanOf("call", note.SpanID.String(), strconv.Itoa(call.Position))
		r.sink.Call(call)
	}
	r.noteTools(note.Span)
	return labels, nil
}

func (r *Runs) noteTools(span telemetry.Span) {
	if r.tools == nil {
		return
	}
	if written, _ := r.noted.ContainsOrAdd(telemetry.Labels{Agent: span.Agent, Release: span.Release}, true); !written {
		span.Server = r.options.Server
		r.sink.Note(toolsNote(span, r.tools))
	}
}

// note hashes what is recorded, and not what was given, so that a span id gives away no secret.
func (r *Runs) note(span telemetry.Span, object telemetry.RunObject, calls []*telemetry.Call) *telemetry.Note {
	body := encode(object)
	hash := sha256.New()
	hash.Write(body)
	for _, c := range calls {
		facts := encode([]any{c.KnownTool, c.ValidArguments, c.ValidResult, c.ReadOnly, c.Idempotent, c.Expected, c.Round})
		sum := digest(c.Server, c.Tool, c.Arguments.JSON, c.Result.JSON, string(c.Outcome), c.Error, c.Mismatch, string(facts))
		hash.Write(sum[:])
		if c.TraceID.IsValid() {
			hash.Write(encode([]any{c.TraceID, c.ParentID, c.Start, c.Duration, c.Timed, c.ErrorType}))
		}
	}
	r.last = later(r.last)
	span.Start, span.TraceID = r.last, traceOf(span.Run)
	span.SpanID = spanOf("run", span.Agent, span.Release, span.Run, span.Task, string(span.Source), string(hash.Sum(nil)))
	return &telemetry.Note{Span: span, Kind: telemetry.NoteRun, Body: body}
}

func (c *capturer) object(object telemetry.RunObject) telemetry.RunObject {
	if object.Prompt != nil {
		object.Prompt = new(c.recapture(*object.Prompt))
	}
	object.Messages = slices.Clone(object.Messages)
	for i := range object.Messages {
		message := &object.Messages[i]
		message.Text, message.Tools = c.recapture(message.Text), slices.Clone(message.Tools)
		for j, tool := range message.Tools {
			message.Tools[j] = label(tool)
		}
	}
	if object.Answer != nil {
		object.Answer = new(c.recapture(*object.Answer))
	}
	tags := make(map[string]string, len(object.Tags))
	for _, name := range slices.Sorted(maps.Keys(object.Tags)) {
		key, value := c.tag(name, object.Tags[name])
		tags[key] = value
	}
	object.Tags = tags
	return object
}

// recapture keeps in mind that a text was cut before it came here.
func (c *capturer) recapture(given telemetry.Text) telemetry.Text {
	text := c.text(given.Text)
	text.Cut = text.Cut || given.Cut
	return text
}

func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // cannot fail on what the transcript package lets through
	return bytes.TrimSpace(text.Bytes())
}
