package relay

import (
	"errors"
	"os"
	"time"
)

// patience is how long an exchange lasts before its client is watched. Most end sooner, and are spared a goroutine.
const patience = 20 * time.Millisecond

// watch notices a client that leaves while the proxy is waiting for the upstream.
type watch struct {
	exchange *Exchange
	timer    *time.Timer
	done     chan struct{}
	on       bool
}

func (w *watch) init(x *Exchange) { w.exchange, w.done = x, make(chan struct{}, 1) }

func (w *watch) startLater() {
	w.on = true
	if w.timer == nil {
		w.timer = time.AfterFunc(patience, w.run)
	} else {
		w.timer.Reset(patience)
	}
}

// startAfter watches once a function that reads from the client has returned.
func (w *watch) startAfter(read func()) {
	w.on = true
	go func() {
		read()
		w.run()
	}()
}

func (w *watch) run() {
	if _, err := w.exchange.client.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		w.exchange.interrupt(ErrClientGone)
	}
	w.done <- struct{}{}
}

// stop returns once nothing else is reading from the client.
func (w *watch) stop() {
	if !w.on {
		return
	}
	w.on = false
	if w.timer != nil && w.timer.Stop() {
		return
	}
	conn := w.exchange.client.conn
	_ = conn.SetReadDeadline(time.Unix(1, 0))
	<-w.done
	_ = conn.SetReadDeadline(time.Time{})
}
