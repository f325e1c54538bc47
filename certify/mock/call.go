package mock

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// callTool gives the recorded answer, else a server's refusal of a call that is wrong, else a gap.
func (s *Server) callTool(ctx context.Context, key callerKey, params memberList) answer {
	name, arguments := params.text("name"), params.get("arguments")
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	q := question{name, match.Arguments(telemetry.Payload{JSON: string(arguments)})}
	found, why := s.find(ctx, key, q)
	if found != nil {
		s.account.add(&s.account.answered)
		return *found
	}
	if refusal, refused := s.refuse(name, arguments); refused {
		s.account.add(&s.account.refused)
		return refusal
	}
	if ctx.Err() == nil { // else nobody waits for the answer
		s.account.addGap(name)
		s.options.Log.Warn("gap in the mirror", "tool", name, "run", key.Run, "task", key.Task, "why", why)
	}
	return toolError(fmt.Sprintf("%sthe mock has no answer to this call of %s: %s.", telemetry.MirrorGapPrefix, name, why))
}

// find returns the recorded answer, or why there is none. A store that fails is no fault of the agent's either.
func (s *Server) find(ctx context.Context, key callerKey, q question) (found *answer, why string) {
	t, why, err := s.replay(ctx, key, q)
	switch {
	case err != nil:
		if ctx.Err() == nil {
			s.options.Log.Error("cannot read the recording", "error", err)
		}
		return nil, "the recording could not be read"
	case t == nil:
		return nil, why
	case t.flaw != "":
		return nil, t.flaw
	}
	return &t.answer, ""
}

func (s *Server) refuse(name string, arguments json.RawMessage) (refusal answer, refused bool) {
	tool := s.tools.byName[name]
	switch {
	case tool == nil:
		return failure(codeInvalidParams, fmt.Sprintf("Unknown tool: %.128s", name)), true
	case arguments[0] != '{':
		return failure(codeInvalidParams, "The arguments must be an object"), true
	}
	if finding := tool.input.Check(arguments); finding.Fits == telemetry.No {
		return toolError("Invalid arguments for " + name + ": " + finding.Mismatch), true
	}
	return answer{}, false
}

// toolError is a result, and no JSON-RPC error, so that clients show it to the agent.
func toolError(text string) answer {
	return answer{body: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, quote(text))}
}
