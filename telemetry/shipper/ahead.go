package shipper

import (
	"context"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// preparer is a Sink that can do a part of Add while another batch is being added, or the Sink is closed.
type preparer interface {
	Prepare(batch *telemetry.Batch) (add func(context.Context) error)
}

// parcel is a segment that has been read for a sink.
type parcel struct {
	batch  *telemetry.Batch // nil if the segment is gone, or could not be read
	damage *journal.Damage
	err    error
	add    func(context.Context) error
}

func pack(segment *journal.Segment, sink Sink) (p parcel) {
	p.batch, p.damage, p.err = segment.Read()
	if early, ok := sink.(preparer); ok && p.batch != nil {
		p.add = early.Prepare(p.batch)
	} else {
		p.add = func(ctx context.Context) error { return sink.Add(ctx, p.batch) }
	}
	return p
}

// ahead is the segment that is packed while the one before it is sent. That lets a sender who is behind use two
// threads, and work while it waits for the destination.
type ahead struct {
	segment *journal.Segment // nil if there is none
	packed  chan parcel
}

func (a *ahead) start(segment *journal.Segment, sink Sink) {
	own, packed := *segment, make(chan parcel, 1) // reading follows renames, and so changes a segment
	a.segment, a.packed = segment, packed
	go func() { packed <- pack(&own, sink) }()
}

func (a *ahead) take(segment *journal.Segment, sink Sink) parcel {
	if a.segment != segment {
		a.drop()
		return pack(segment, sink)
	}
	a.segment = nil
	return <-a.packed
}

func (a *ahead) drop() {
	if a.segment != nil {
		a.segment = nil
		<-a.packed
	}
}
