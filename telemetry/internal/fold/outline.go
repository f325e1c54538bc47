package fold

import (
	"cmp"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Owner is the release that a run counts for.
type Owner struct {
	Agent, Release string
}

// Outline sums up the spans that share a run id. They make one run for each owner.
type Outline struct {
	ID string
	Common
	Parts map[Owner]Part
	// Disputed says that two records of a first call have named two sources. Only a store has both to compare.
	Disputed bool
}

// Common is what holds for every run of an id.
type Common struct {
	Given      Given
	Recorded   bool      // a proxy recorded a tool call, so no imported call counts
	ImportedAt time.Time // only this import's calls count
}

// Part sums up one owner's requests.
type Part struct {
	Recorded, Imported Extent
}

// Head is what a run is picked and ordered by.
type Head struct {
	telemetry.Labels
	// Exists is false for requests that make no run, such as a handshake alone.
	Exists     bool
	Source     telemetry.Source
	Fallbacks  telemetry.Fallbacks
	Start, End time.Time
	Duration   time.Duration // its object's, if Timed
	Timed      bool
}

// Owner returns whose run a request is in, given the labels that it bore. Objects give labels and never take them
// back, so later spans can unite two runs, but never divide one.
func (o *Outline) Owner(own Owner) Owner {
	return Owner{cmp.Or(o.Given.Agent, own.Agent), cmp.Or(o.Given.Release, own.Release)}
}

// Describe takes all that the id's objects give.
func (o *Outline) Describe(given Given) {
	o.Given = given
	parts := map[Owner]Part{}
	for own, part := range o.Parts {
		owner := o.Owner(own)
		parts[owner] = Part{parts[owner].Recorded.with(part.Recorded), parts[owner].Imported.with(part.Imported)}
	}
	o.Parts = parts
	o.importAt(given.ImportedAt)
}

// Add takes a request.
func (o *Outline) Add(call *telemetry.Call) {
	imported := !call.ImportedAt.IsZero()
	if imported {
		o.importAt(call.ImportedAt)
	} else if call.IsToolCall() && !o.Recorded {
		o.Recorded = true
		o.dropImport()
	}
	if !o.Counts(call) {
		return
	}
	owner := o.Owner(Owner{call.Agent, call.Release})
	part := o.Parts[owner]
	if extent := extentOf(call); imported {
		part.Imported = part.Imported.with(extent)
	} else {
		o.Disputed = o.Disputed || part.Recorded.disputes(&extent)
		part.Recorded = part.Recorded.with(extent)
	}
	if o.Parts == nil {
		o.Parts = map[Owner]Part{}
	}
	o.Parts[owner] = part
}

// Counts reports whether a request that was added is still part of its run. One that is not never will be.
func (o *Outline) Counts(call *telemetry.Call) bool {
	return call.ImportedAt.IsZero() || !o.Recorded && call.ImportedAt.Equal(o.ImportedAt)
}

func (o *Outline) importAt(at time.Time) {
	if at.After(o.ImportedAt) {
		o.ImportedAt = at
		o.dropImport()
	}
}

func (o *Outline) dropImport() {
	for owner, part := range o.Parts {
		o.Parts[owner] = Part{Recorded: part.Recorded}
	}
}

// Heads returns a head for each owner of a request. An object with no tool call makes a run for each owner of
// another request, since a handshake tells whose run it was, or else one under its own labels.
func (o *Outline) Heads() map[Owner]Head {
	extents := map[Owner]Extent{}
	called := false
	for owner, part := range o.Parts {
		if extent := part.Recorded.with(part.Imported); extent.First.Any {
			extents[owner] = extent
			called = called || extent.First.ToolCall
		}
	}
	if len(extents) == 0 && o.Given.Any {
		extents[o.Owner(Owner{})] = Extent{}
	}
	heads := make(map[Owner]Head, len(extents))
	for owner, extent := range extents {
		heads[owner] = o.head(owner, extent, extent.First.ToolCall || o.Given.Any && !called)
	}
	return heads
}

func (o *Outline) head(owner Owner, extent Extent, exists bool) Head {
	given := o.Given
	head := Head{
		Labels: telemetry.Labels{Agent: owner.Agent, Release: owner.Release, Run: o.ID, Task: cmp.Or(given.Task, extent.Task)},
		Exists: exists, Source: extent.Source, Fallbacks: extent.Fallbacks, Duration: given.Duration, Timed: given.Timed,
	}
	if exists && !extent.First.ToolCall {
		head.Source = given.Source
	}
	if given.Agent != "" {
		head.Fallbacks &^= telemetry.AgentFallback
	}
	if given.Release != "" {
		head.Fallbacks &^= telemetry.ReleaseFallback
	}
	for _, start := range []time.Time{given.Time, extent.Start, given.First, o.ImportedAt, extent.First.Start} {
		if head.Start.IsZero() {
			head.Start = start
		}
	}
	head.End = later(head.Start.Add(given.Duration), extent.End)
	return head
}
