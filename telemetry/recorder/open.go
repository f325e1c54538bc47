package recorder

import (
	"sync"
	"time"
)

// startRecordAfter is how long a call is open before it leaves a start record.
const startRecordAfter = time.Second

// openCalls are the calls that have no record yet, oldest first. They share one timer, so that a quick call sets
// none.
type openCalls struct {
	mu             sync.Mutex
	oldest, newest *pending
	timer          *time.Timer // nil unless a sweep is due or running

	sweeping sync.Mutex
}

func (o *openCalls) add(p *pending) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p.older, p.listed = o.newest, true; o.newest == nil {
		o.oldest = p
	} else {
		o.newest.newer = p
	}
	o.newest = p
	if o.timer == nil {
		o.timer = time.AfterFunc(p.untilDue(), func() { o.sweep(false) })
	}
}

func (o *openCalls) remove(p *pending) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p.listed {
		o.unlink(p)
	}
}

func (o *openCalls) unlink(p *pending) {
	if p.older == nil {
		o.oldest = p.newer
	} else {
		p.older.newer = p.newer
	}
	if p.newer == nil {
		o.newest = p.older
	} else {
		p.newer.older = p.older
	}
	p.older, p.newer, p.listed = nil, nil, false
}

func (p *pending) untilDue() time.Duration { return startRecordAfter - time.Since(p.request.Time) }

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
	p := o.oldest
	if p == nil {
		if o.timer != nil {
			o.timer.Stop()
			o.timer = nil
		}
		return nil
	}
	if wait := p.untilDue(); wait > 0 && !all {
		o.timer.Reset(wait)
		return nil
	}
	o.unlink(p)
	return p
}

func (o *openCalls) close() { o.sweep(true) }
