// Package recorder turns what a proxy sees, and the run objects that users give, into spans. It settles their labels
// and facts, and caps and redacts their content, before anything touches the disk.
package recorder

import (
	"cmp"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/inferred"
)

// Recorder records the requests that a proxy reports.
type Recorder struct {
	sink    Sink
	options Options
	id      string // tells this recorder's notes from others'

	servers sync.Map // *server by Route.Identity; as many as the user has set up
	open    openCalls
	local   *inferred.Local
	remote  inferred.Remote
	tasks   *lru.Cache[string, *task] // by the digest of the task's id
	noted   *lru.Cache[noteKey, time.Time]

	unreadable       atomic.Int64
	unreadableLogged atomic.Int64 // in Unix seconds
}

var _ telemetry.Recorder = (*Recorder)(nil)

// New returns a recorder that writes to sink. It starts nothing and reads nothing.
func New(sink Sink, options Options) *Recorder {
	r := &Recorder{sink: sink, options: options.withDefaults(), id: rand.Text()}
	r.local = inferred.NewLocal(options.dataPath("clients"), inferred.ClientProcess)
	r.tasks, _ = lru.New[string, *task](maxTasks)
	r.noted, _ = lru.New[noteKey, time.Time](maxNoted)
	return r
}

// Begin starts to record a request. It settles only what depends on the moment, and leaves the work to the end.
func (r *Recorder) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	p := r.newPending(request)
	if request.Method != methodListen {
		r.open.add(p)
	}
	return p.end
}

// ToolsChanged marks the server's tool lists as stale.
func (r *Recorder) ToolsChanged(route *telemetry.Route) { r.server(route).catalog.Changed() }

// Unreadable counts a message that was not JSON-RPC, and says so once a minute at most.
func (r *Recorder) Unreadable(route *telemetry.Route) {
	count := r.unreadable.Add(1)
	now, last := time.Now().Unix(), r.unreadableLogged.Load()
	if now-last >= 60 && r.unreadableLogged.CompareAndSwap(last, now) {
		r.options.Log.Warn("something that is not JSON-RPC was passed on unrecorded",
			"server", cmp.Or(r.givenName(route), route.Default), "count", count)
	}
}

// Close finishes the recorder's own writing. Call it after the last reply, and before the sink is closed. A call
// that is still open gets its start record now, so that it does not vanish.
func (r *Recorder) Close() {
	const diskPatience = time.Second
	r.open.close()
	deadline := time.Now().Add(diskPatience)
	r.local.Close(deadline)
	for _, s := range r.servers.Range {
		s.(*server).catalog.Close(deadline)
	}
}
