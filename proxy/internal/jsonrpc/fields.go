package jsonrpc

import (
	"github.com/mcpcert/mcpcert/proxy/internal/jsonscan"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Limits on the short fields, in bytes of JSON.
const (
	nameLimit    = 1 << 10
	errorLimit   = 4 << 10
	baggageLimit = 8 << 10 // as in the W3C's specification
	stateLimit   = 64 << 10
)

// Fields is the plan of what is read from every message. Readers share one.
type Fields struct {
	plan jsonscan.Plan

	id, method, params                     jsonscan.Field
	name, arguments, cursor, taskID, state jsonscan.Field
	cancelledID, reason                    jsonscan.Field

	agent, release, run, task, traceparent, baggage jsonscan.Field
	codexSession, codexThread                       jsonscan.Field

	// Each side names itself in the handshake until revision 2025-11-25, and in _meta from 2026-07-28.
	client, metaClient, server, metaServer peerFields
	asked, metaProtocol, agreed            jsonscan.Field

	result, taskResult                          resultFields
	failure, taskFailure                        errorFields
	resultType, resultState                     jsonscan.Field
	tools, nextCursor, ttl                      jsonscan.Field
	handle, flatHandle, taskStatus, taskMessage jsonscan.Field
}

type peerFields struct{ name, version jsonscan.Field }

type resultFields struct{ whole, isError, text, structured jsonscan.Field }

type errorFields struct{ whole, code, message jsonscan.Field }

// NewFields returns a plan that keeps payloadLimit bytes of each result, and enough of the arguments to check them.
func NewFields(payloadLimit int) *Fields {
	f := new(Fields)
	keep := f.plan.Keep
	short := func(path ...string) jsonscan.Field { return keep(nameLimit, path...) }
	meta := func(path ...string) jsonscan.Field { return short(append([]string{"params", "_meta"}, path...)...) }
	peer := func(path ...string) peerFields {
		return peerFields{short(append(path, "name")...), short(append(path, "version")...)}
	}
	result := func(path ...string) resultFields {
		return resultFields{
			whole:      keep(payloadLimit, path...),
			isError:    short(append(path, "isError")...),
			text:       keep(errorLimit, append(path, "content", jsonscan.Element, "text")...),
			structured: keep(telemetry.CheckLimit, append(path, "structuredContent")...),
		}
	}
	failure := func(path ...string) errorFields {
		return errorFields{
			whole:   keep(payloadLimit, path...),
			code:    short(append(path, "code")...),
			message: keep(errorLimit, append(path, "message")...),
		}
	}

	f.id, f.method, f.params = short("id"), short("method"), keep(payloadLimit, "params")
	f.name = short("params", "name")
	f.arguments = keep(max(payloadLimit, telemetry.CheckLimit), "params", "arguments")
	f.cursor, f.nextCursor = keep(stateLimit, "params", "cursor"), keep(stateLimit, "result", "nextCursor")
	f.taskID, f.state = short("params", "taskId"), keep(stateLimit, "params", "requestState")
	f.cancelledID, f.reason = short("params", "requestId"), short("params", "reason")

	f.agent, f.release = meta("mcpcert/agent"), meta("mcpcert/release")
	f.run, f.task = meta("mcpcert/run"), meta("mcpcert/task")
	f.traceparent, f.baggage = meta("traceparent"), keep(baggageLimit, "params", "_meta", "baggage")
	f.codexSession, f.codexThread = meta("x-codex-turn-metadata", "session_id"), meta("x-codex-turn-metadata", "thread_id")

	f.client, f.metaClient = peer("params", "clientInfo"), peer("params", "_meta", "io.modelcontextprotocol/clientInfo")
	f.server, f.metaServer = peer("result", "serverInfo"), peer("result", "_meta", "io.modelcontextprotocol/serverInfo")
	f.asked, f.agreed = short("params", "protocolVersion"), short("result", "protocolVersion")
	f.metaProtocol = meta("io.modelcontextprotocol/protocolVersion")

	f.result, f.taskResult = result("result"), result("result", "result")
	f.failure, f.taskFailure = failure("error"), failure("result", "error")
	f.resultType, f.resultState = short("result", "resultType"), keep(stateLimit, "result", "requestState")
	f.tools, f.ttl = keep(telemetry.ToolListLimit, "result", "tools"), short("result", "ttlMs")
	f.handle, f.flatHandle = short("result", "task", "taskId"), short("result", "taskId")
	f.taskStatus, f.taskMessage = short("result", "status"), keep(errorLimit, "result", "statusMessage")
	return f
}
