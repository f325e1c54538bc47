package recorder

import (
	"github.com/mcpcert/mcpcert/internal/schema"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
)

// headStart is the part of a record that needs no reply, and so can be made while the server works.
type headStart struct {
	content   capturer
	arguments capturedArguments

	tool    *catalog.Tool // that the arguments were checked for, if any
	finding schema.Finding
}

// prepare may be called at any time, and again.
func (p *pending) prepare() {
	p.preparing.Do(func() { p.prepared = p.makeHeadStart() })
}

func (p *pending) makeHeadStart() (h headStart) {
	request := p.request
	h.content = p.recorder.options.capturer()
	h.content.shares = true
	h.content.learnHeaders(request.Header)
	h.arguments = h.content.arguments(request.Arguments)
	if p.callsTool() {
		h.check(p.tools.Entry(request.Name, false).Tool, request.Arguments)
	}
	return h
}

// check does nothing if the reply has not changed which tool is meant.
func (h *headStart) check(tool *catalog.Tool, arguments telemetry.Raw) schema.Finding {
	if tool != h.tool {
		h.tool, h.finding = tool, fitOf(tool, arguments)
	}
	return h.finding
}
