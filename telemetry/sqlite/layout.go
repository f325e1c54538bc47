package sqlite

import (
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// The layouts of the packed columns. To change one is to change the format, and takes a migration.

// facts is a request's part of calls.facts: its key, and what joining and tallying read.
// Unpacking sets every field that it covers.
func facts(c *codec, call *telemetry.Call) {
	c.time(&call.Start)
	number(c, &call.Position)
	c.bytes(call.SpanID[:])
	number(c, &call.Duration)
	c.flags(&call.Timed, &call.Expected)
	word(c, &call.Source)
	word(c, &call.Method)
	word(c, &call.Outcome)
	c.text(&call.Server)
	c.text(&call.Tool)
	number(c, &call.KnownTool)
	number(c, &call.ValidArguments)
	number(c, &call.ValidResult)
	number(c, &call.ReadOnly)
	c.text(&call.Error)
	c.text(&call.Signature)
	word(c, &call.Leg.Kind)
	c.text(&call.Leg.Awaits)
	c.text(&call.Leg.Follows)
	number(c, &call.Leg.Fingerprint)
}

// request is a request's part of blocks.requests.
func request(c *codec, call *telemetry.Call) {
	details(c, call)
	c.text(&call.Arguments.JSON)
}

// details is also bodies.details: the rest of a call, but for its payloads and what its run gives it.
func details(c *codec, call *telemetry.Call) {
	c.bytes(call.TraceID[:])
	c.bytes(call.ParentID[:])
	c.flags(&call.FromServer, &call.Arguments.Cut, &call.Result.Cut)
	c.text(&call.RequestID)
	c.text(&call.ServerVersion)
	c.text(&call.Protocol)
	c.text(&call.Session)
	word(c, &call.Transport)
	c.text(&call.Address)
	c.text(&call.Mismatch)
	number(c, &call.Idempotent)
	word(c, &call.ErrorType)
	c.time(&call.ImportedAt)
	number(c, &call.Round)
}

// ownersOutline is one owner's share of an outline.
type ownersOutline struct {
	fold.Common
	Part fold.Part
}

// outline is runs.outline: what the run's row is worked out from when more of it arrives.
func outline(c *codec, o *ownersOutline) {
	given := &o.Given
	c.flags(&o.Recorded, &given.Any, &given.Timed)
	c.time(&o.ImportedAt)
	if given.Any {
		c.text(&given.Agent)
		c.text(&given.Release)
		c.text(&given.Task)
		word(c, &given.Source)
		c.time(&given.Time)
		number(c, &given.Duration)
		c.time(&given.First)
	}
	extent(c, &o.Part.Recorded)
	extent(c, &o.Part.Imported)
}

func extent(c *codec, e *fold.Extent) {
	if place(c, &e.First); !e.First.Any {
		return
	}
	word(c, &e.Source)
	place(c, &e.FirstTask)
	c.text(&e.Task)
	c.time(&e.Start)
	c.time(&e.End)
	number(c, &e.Fallbacks)
}

func place(c *codec, p *fold.Place) {
	if c.flags(&p.Any, &p.ToolCall); p.Any {
		c.time(&p.Start)
		number(c, &p.Position)
		c.bytes(p.Span[:])
	}
}
