package jsonrpc

import (
	"cmp"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// ReadReply returns what the message says of how the request ended.
func (m *Message) ReadReply(request *telemetry.Request) *telemetry.Reply {
	f := m.fields
	reply := &telemetry.Reply{Peers: request.Peers, Immutable: true}
	if request.Method == Initialize {
		m.learnPeer(&reply.Peers.Server, f.server)
		reply.Peers.Protocol = cmp.Or(m.text(f.agreed), reply.Peers.Protocol)
	}
	m.learnPeer(&reply.Peers.Server, f.metaServer)

	switch {
	case m.IsError():
		m.readError(reply, f.failure)
		if asksForRetry(reply.ErrorType) {
			reply.Outcome, reply.Leg = telemetry.Continued, telemetry.LegRetry
		}
		reply.EndsTask = request.Method == tasksResult
	case !m.whole:
		reply.Outcome, reply.Error = telemetry.Unknown, "the reply is not valid JSON"
		reply.Result = m.take(f.result.whole)
	case request.Method == tasksGet || request.Method == tasksCancel:
		m.readTaskState(reply, request.Method)
	default:
		m.readResult(reply, f.result)
		m.readLeg(reply)
		reply.EndsTask = request.Method == tasksResult
		if request.Method == toolsList {
			m.readToolPage(reply)
		}
	}
	return reply
}

// asksForRetry knows the codes for: visit a URL first; the headers do not match the body; use another revision.
func asksForRetry(code string) bool { return code == "-32042" || code == "-32020" || code == "-32022" }

func (m *Message) readError(reply *telemetry.Reply, fields errorFields) {
	reply.Outcome = telemetry.ProtocolError
	reply.ErrorType = cmp.Or(m.text(fields.code), "_OTHER")
	reply.Error = cmp.Or(m.text(fields.message), m.text(fields.whole))
	reply.Result = m.take(fields.whole)
}

func (m *Message) readResult(reply *telemetry.Reply, fields resultFields) {
	reply.Outcome, reply.Result, reply.Structured = telemetry.OK, m.take(fields.whole), m.take(fields.structured)
	if string(m.scanner.Value(fields.isError).JSON) == "true" {
		reply.Outcome, reply.ErrorType = telemetry.ToolError, string(telemetry.ToolError)
		reply.Error = m.text(fields.text)
	}
}

func (m *Message) readLeg(reply *telemetry.Reply) {
	f := m.fields
	switch resultType, handle := m.text(f.resultType), m.text(f.handle); {
	case reply.Outcome != telemetry.OK:
	case resultType == "input_required":
		reply.Outcome, reply.Leg, reply.State = telemetry.Continued, telemetry.LegInput, m.text(f.resultState)
	case resultType == "task" || handle != "":
		reply.Outcome, reply.Leg, reply.TaskID = telemetry.Continued, telemetry.LegTask, cmp.Or(handle, m.text(f.flatHandle))
	}
}

// readTaskState reads the answer to a poll. In revision 2025-11-25 a completed task's result comes only with
// tasks/result; from 2026-07-28 it is inside the poll's answer.
func (m *Message) readTaskState(reply *telemetry.Reply, method string) {
	f := m.fields
	reply.EndsTask = true
	switch status := m.text(f.taskStatus); {
	case m.scanner.Value(f.taskResult.whole).Present():
		m.readResult(reply, f.taskResult)
	case m.scanner.Value(f.taskFailure.whole).Present():
		m.readError(reply, f.taskFailure)
	case status == "cancelled" || method == tasksCancel && status == "":
		reply.Outcome, reply.ErrorType = telemetry.Cancelled, string(telemetry.Cancelled)
		reply.Error, reply.Result = cmp.Or(m.text(f.taskMessage), "the task was cancelled"), m.take(f.result.whole)
	case status == "failed":
		reply.Outcome, reply.ErrorType = telemetry.ToolError, string(telemetry.ToolError)
		reply.Error, reply.Result = cmp.Or(m.text(f.taskMessage), "the task failed"), m.take(f.result.whole)
	default:
		reply.Outcome, reply.Result, reply.EndsTask = telemetry.OK, m.take(f.result.whole), false
	}
}

func (m *Message) readToolPage(reply *telemetry.Reply) {
	reply.Tools, reply.NextCursor = m.take(m.fields.tools), m.text(m.fields.nextCursor)
	if milliseconds, err := strconv.ParseInt(m.text(m.fields.ttl), 10, 40); err == nil && milliseconds > 0 {
		reply.TTL = time.Duration(milliseconds) * time.Millisecond
	}
}
