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

// quickArguments is the most bytes of arguments that are recorded while the server works.
const quickArguments = 2 << 10

// preparesQuickly reports whether the head start takes only microseconds. Longer work could keep a quick reply waiting
// unseen, and so count as the server's time.
func (p *pending) preparesQuickly() bool {
	size := len(p.request.Arguments.JSON)
	if !p.callsTool() || size > quickArguments || !p.tools.IsRead() {
		return false
	}
	tool := p.tools.Entry(p.request.Name, false).Tool
	return tool == nil || tool.Input.IsQuick(size)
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
