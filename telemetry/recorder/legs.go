package recorder

import (
	"sync/atomic"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
)

// maxTasks is how many tasks are remembered.
const maxTasks = 10_000

// task is a tool call that the server went on with as a task.
type task struct {
	call  telemetry.Call // its labels, its tool and the facts of its request
	entry catalog.Entry
	ended atomic.Bool
}

// legOf ties a tools/call request to the legs before and after it.
func legOf(request *telemetry.Request, reply *telemetry.Reply) (leg telemetry.Leg) {
	if request.State != "" {
		leg.Follows = shortDigest("state", request.Route.Identity, request.State)
	}
	switch {
	case reply.Outcome != telemetry.Continued:
	case reply.TaskID != "":
		leg.Awaits = taskDigest(request.Route, reply.TaskID)
	case reply.State != "":
		leg.Awaits = shortDigest("state", request.Route.Identity, reply.State)
	}
	return leg
}

func taskDigest(route *telemetry.Route, id string) string {
	return shortDigest("task", route.Identity, id)
}

func (r *Recorder) taskOf(request *telemetry.Request) *task {
	if request.TaskID == "" || request.FromServer {
		return nil
	}
	found, _ := r.tasks.Get(taskDigest(request.Route, request.TaskID))
	return found
}

func (p *pending) rememberTask(call *telemetry.Call, entry catalog.Entry, reply *telemetry.Reply) {
	if !p.callsTool() || call.Leg.Awaits == "" || reply.TaskID == "" {
		return
	}
	entry.List = nil // a task may outlive many lists
	p.recorder.tasks.Add(call.Leg.Awaits, &task{entry: entry, call: telemetry.Call{
		Span: call.Span, Fallbacks: call.Fallbacks, Tool: call.Tool, Leg: call.Leg,
		KnownTool: call.KnownTool, ValidArguments: call.ValidArguments, ReadOnly: call.ReadOnly, Idempotent: call.Idempotent,
	}})
}

// endTask makes call the last leg of its task's call. A client may ask for the end again, which is no further leg.
func (p *pending) endTask(call *telemetry.Call) catalog.Entry {
	key, t := taskDigest(p.request.Route, p.request.TaskID), p.task
	if t == nil {
		// Another proxy saw the task start. The legs can meet only in a run that the client names.
		if call.Fallbacks&telemetry.RunInferred != 0 {
			return catalog.Entry{}
		}
		t = &task{call: telemetry.Call{Span: call.Span, Fallbacks: call.Fallbacks}}
		if other, found, _ := p.recorder.tasks.PeekOrAdd(key, t); found {
			t = other
		}
	}
	if t.ended.Swap(true) {
		return catalog.Entry{}
	}
	first := &t.call
	call.Tool, call.Leg.Follows, call.Leg.Fingerprint = first.Tool, key, first.Leg.Fingerprint
	call.KnownTool, call.ValidArguments = first.KnownTool, first.ValidArguments
	call.ReadOnly, call.Idempotent = first.ReadOnly, first.Idempotent
	return t.entry
}
