package recorder

import (
	"container/list"
	"sync"
	"time"
)

// startRecordAfter is how long a call is open before it leaves a start record.
const startRecordAfter = time.Second

func (p *pending) untilDue() time.Duration { return startRecordAfter - time.Since(p.request.Time) }

// openCalls are the calls that have no record yet, oldest first. They share one timer, so that a quick call sets
// none.
type openCalls struct {
	mu    sync.Mutex
	calls list.List
	timer *time.Timer // nil unless a sweep is due or running

	sweeping sync.Mutex
}

func (o *openCalls) add(p *pending) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p.place = o.calls.PushBack(p)
	if o.timer == nil {
		o.timer = time.AfterFunc(p.untilDue(), func() { o.sweep(false) })
	}
}

func (o *openCalls) remove(p *pending) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p.place != nil {
		o.calls.Remove(p.place)
		p.place = nil
	}
}

// sweep writes the start records that are due, or all of them.
func (o *openCalls) sweep(all bool) {
	o.sweeping.Lock()
	defer o.sweeping.Unlock()
	for p := o.takeDue(all); p != nil; p = o.takeDue(all) {
		p.writeStart()
	}
}

// takeDue returns the oldest call if it is due, and else sets the timer for it.
func (o *openCalls) takeDue(all bool) *pending {
	o.mu.Lock()
	defer o.mu.Unlock()
	oldest := o.calls.Front()
	if oldest == nil {
		if o.timer != nil {
			o.timer.Stop()
			o.timer = nil
		}
		return nil
	}
	p := oldest.Value.(*pending)
	if wait := p.untilDue(); wait > 0 && !all {
		o.timer.Reset(wait)
		return nil
	}
	o.calls.Remove(oldest)
	p.place = nil
	return p
}

func (o *openCalls) close() { o.sweep(true) }
