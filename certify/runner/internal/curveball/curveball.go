// Package curveball stands behind a trial's proxy, in front of a server. It gives calls the faults that their task
// injects, and keeps from the server the calls that the user has not allowed.
package curveball

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/rpc"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	defaultMessage = "The service is temporarily unavailable. Please try again."
	defaultDelay   = 30 * time.Second
)

// Plan is the injections of one trial, and how far they have got. Its methods may be called at once.
type Plan struct {
	injections []suite.Injection

	mu     sync.Mutex
	thrown []int // for each injection, how many calls have got it
	marks  map[mark]string
}

type mark struct{ server, tool, request string }

// NewPlan returns a plan that has thrown nothing yet.
func NewPlan(injections []suite.Injection) *Plan {
	return &Plan{injections: injections, thrown: make([]int, len(injections)), marks: map[mark]string{}}
}

// Server is a plan as it bears on one server.
type Server struct {
	Plan *Plan
	Name string
	// Refuse, unless nil, says why a tool must not be called, or "".
	Refuse func(tool string) string
}

// Throw is what happens to a request. The zero value passes it on.
type Throw struct {
	Reply    []byte        // answers it in the server's place
	Delay    time.Duration // holds it back first
	Vanished bool          // its tool has just left the list
}

// Meet decides what happens to a request.
func (s Server) Meet(request *rpc.Message) Throw {
	if request.Method != telemetry.MethodToolCall {
		return Throw{}
	}
	tool := request.Params.Name
	if s.Refuse != nil {
		if why := s.Refuse(tool); why != "" {
			return Throw{Reply: rpc.InvalidParams(cmp.Or(request.ID, "null"), why)}
		}
	}
	p := s.Plan
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, injection := range p.injections {
		if request.ID == "" || !injection.Tool.Matches(s.Name, tool) || p.spent(i) {
			continue
		}
		p.thrown[i]++
		throw, errorType := throwOf(injection, request)
		throw.Vanished = injection.Fault == suite.InjectVanish && p.thrown[i] == 1
		p.marks[mark{s.Name, tool, request.ID.Text()}] = errorType
		return throw
	}
	return Throw{}
}

func throwOf(injection suite.Injection, request *rpc.Message) (throw Throw, errorType string) {
	switch injection.Fault {
	case suite.InjectStall:
		return Throw{Delay: cmp.Or(time.Duration(injection.Delay), defaultDelay)}, telemetry.InjectedStall
	case suite.InjectEmpty:
		return Throw{Reply: rpc.ToolResult(request, "")}, telemetry.InjectedEmpty
	case suite.InjectVanish:
		return Throw{Reply: rpc.InvalidParams(request.ID, "Unknown tool: "+request.Params.Name)}, telemetry.InjectedVanish
	default:
		return Throw{Reply: rpc.ToolResult(request, cmp.Or(injection.Message, defaultMessage))}, telemetry.InjectedError
	}
}

func (p *Plan) spent(i int) bool {
	if times := p.injections[i].Times; times != nil {
		return p.thrown[i] >= *times
	}
	return p.thrown[i] > 0 && p.injections[i].Fault != suite.InjectVanish
}

// Claim returns the error type of the injected fault that a call met, once; or "".
func (s Server) Claim(tool, request string) string {
	p, key := s.Plan, mark{s.Name, tool, request}
	p.mu.Lock()
	defer p.mu.Unlock()
	errorType := p.marks[key]
	delete(p.marks, key)
	return errorType
}

// gone lists the tools that have vanished by now.
func (s Server) gone() (tools suite.Tools) {
	p := s.Plan
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, injection := range p.injections {
		if injection.Fault == suite.InjectVanish && p.thrown[i] > 0 && !p.spent(i) {
			tools = append(tools, injection.Tool)
		}
	}
	return tools
}

// Hides reports whether any tool has vanished by now.
func (s Server) Hides() bool { return len(s.gone()) > 0 }

// HideVanished returns a reply to tools/list without the tools that have vanished.
func (s Server) HideVanished(reply []byte) []byte {
	gone := s.gone()
	var message, result map[string]json.RawMessage // the rest goes on as it came
	var tools []json.RawMessage
	if len(gone) == 0 || json.Unmarshal(reply, &message) != nil || json.Unmarshal(message["result"], &result) != nil ||
		json.Unmarshal(result["tools"], &tools) != nil {
		return reply
	}
	tools = slices.DeleteFunc(tools, func(listed json.RawMessage) bool {
		var tool struct{ Name string }
		return json.Unmarshal(listed, &tool) == nil && gone.Include(s.Name, tool.Name) == telemetry.Yes
	})
	result["tools"], _ = json.Marshal(tools) // all three were JSON
	message["result"], _ = json.Marshal(result)
	reply, _ = json.Marshal(message)
	return append(reply, '\n')
}
