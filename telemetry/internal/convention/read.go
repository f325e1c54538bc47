package convention

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// The attributes that are only read, in others' spans.
const (
	serviceVersion     = "service.version"
	requestModel       = "gen_ai.request.model"
	toolCallID         = "gen_ai.tool.call.id"
	inputMessages      = "gen_ai.input.messages"
	outputMessages     = "gen_ai.output.messages"
	systemInstructions = "gen_ai.system_instructions"
	responseStatusCode = "rpc.response.status_code" // the earlier name of rpcStatusCode
)

// Received is a span of any instrumentation, with each attribute as text, and a structured one as JSON.
type Received struct {
	Name                 string
	Kind                 trace.SpanKind
	Failed               bool
	StatusMessage        string
	Attributes, Resource map[string]string
}

// Role is what a span stands for.
type Role int

// The roles.
const (
	Other     Role = iota
	ToolCall       // or a leg of one
	Inference      // a request to a model
	Agent          // an agent's work on one request
	RunNote        // a run object of ours
)

// Reading is what a span says.
type Reading struct {
	Role Role
	Ours bool // mcpcert exported it
	telemetry.Labels
	Service, ServiceVersion, Model string

	Call   *telemetry.Call // of a ToolCall; its payloads are as the span has them, so maybe not JSON
	CallID string          // the model's id of the call
	OnMCP  bool

	Instructions, Input, Output string // lists in the conventions' schemas for messages
	Body                        string // of a RunNote
}

// Read is the reverse of OfCall and OfNote, and reads others' GenAI and MCP spans too.
func Read(s *Received) Reading {
	has := s.Attributes
	either := func(key string) string { return cmp.Or(has[key], s.Resource[key]) }
	r := Reading{
		Ours: has[source] != "" || has[outcome] != "" || has[noteKind] != "", Model: has[requestModel],
		Labels: telemetry.Labels{
			Agent: either(agentName), Release: either(agentVersion), Run: either(conversationID), Task: either(task),
		},
	}
	if service := s.Resource[ServiceName]; !r.Ours && !strings.HasPrefix(service, "unknown_service") {
		r.Service, r.ServiceVersion = service, s.Resource[serviceVersion]
	}
	switch operation := has[operationName]; {
	case operation == "execute_tool" || has[methodName] == telemetry.MethodToolCall:
		r.Role, r.CallID, r.OnMCP = ToolCall, has[toolCallID], has[methodName] != ""
		r.Call = s.call(&r)
	case operation == "chat" || operation == "generate_content" || operation == "text_completion":
		r.Role = Inference
	case operation == "invoke_agent" || operation == "invoke_workflow":
		r.Role = Agent
	case has[noteKind] == string(telemetry.NoteRun):
		r.Role, r.Body = RunNote, cmp.Or(has[noteBody], "{}")
	}
	if r.Role == Inference || r.Role == Agent {
		r.Instructions, r.Input, r.Output = has[systemInstructions], has[inputMessages], has[outputMessages]
	}
	return r
}

func (s *Received) call(r *Reading) *telemetry.Call {
	has := s.Attributes
	_, named, _ := strings.Cut(s.Name, " ")
	c := &telemetry.Call{
		Method: cmp.Or(has[methodName], telemetry.MethodToolCall), Tool: cmp.Or(has[toolName], named),
		RequestID: has[requestID], Protocol: has[protocolVersion], Session: has[sessionID],
		Transport: has[networkTransport], Address: has[serverAddress], ServerVersion: has[serverVersion],
		KnownTool: s.fact(knownTool), ValidArguments: s.fact(validArguments), ValidResult: s.fact(validResult),
		ReadOnly: s.fact(readOnly), Idempotent: s.fact(idempotent), Mismatch: has[mismatch],
		Expected: s.flag(errorExpected), Error: s.StatusMessage, Position: -1,
	}
	// A mock's timings say nothing of the real server's.
	c.Server, c.Timed = has[serverName], !s.flag(untimed) && has[source] != string(telemetry.Mock)
	if s.Kind == trace.SpanKindServer && c.Server == "" {
		c.Server, c.ServerVersion = r.Service, r.ServiceVersion
	}
	if port := has[serverPort]; port != "" {
		c.Address = net.JoinHostPort(c.Address, port)
	}
	if number, err := strconv.Atoi(has[position]); err == nil {
		c.Position = number
	}
	c.Round, _ = strconv.Atoi(has[round])
	s.readFallbacks(c)
	s.readPayloads(c, r.Ours)
	s.readEnding(c, r.OnMCP)
	return c
}

func (s *Received) readFallbacks(c *telemetry.Call) {
	for key, fallback := range map[string]telemetry.Fallbacks{
		agentFallback: telemetry.AgentFallback, releaseFallback: telemetry.ReleaseFallback, runInferred: telemetry.RunInferred,
	} {
		if s.flag(key) {
			c.Fallbacks |= fallback
		}
	}
	if s.flag(runInferred) && c.Transport == "tcp" {
		c.Fallbacks |= telemetry.RunUnordered
	}
}

// readPayloads marks a payload that is missing as not kept, since exporting it is a choice.
func (s *Received) readPayloads(c *telemetry.Call, ours bool) {
	arguments, result := s.Attributes[toolArguments], s.Attributes[toolResult]
	noneSent := ours && result != ""
	c.Arguments = telemetry.Payload{JSON: arguments, Cut: s.flag(argumentsCut) || arguments == "" && !noneSent}
	c.Result = telemetry.Payload{JSON: result, Cut: s.flag(resultCut) || result == "" && (!ours || arguments == "")}
}

func (s *Received) readEnding(c *telemetry.Call, onMCP bool) {
	has := s.Attributes
	code := cmp.Or(has[rpcStatusCode], has[responseStatusCode])
	c.ErrorType, c.Leg.Kind = cmp.Or(has[errorType], code), telemetry.LegKind(has[legKind])
	if c.Outcome = telemetry.Outcome(has[outcome]); slices.Contains(telemetry.Outcomes(), c.Outcome) {
		c.Error = cmp.Or(c.Error, has[errorSignature])
		return
	}
	number, _ := strconv.Atoi(c.ErrorType)
	name := strings.ToLower(c.ErrorType)
	switch {
	case !s.Failed && c.ErrorType == "":
		c.Outcome, c.Error = telemetry.OK, ""
	case name == string(telemetry.ToolError):
		c.Outcome = telemetry.ToolError
	case code != "" || number < 0:
		c.Outcome = telemetry.ProtocolError
	case strings.Contains(name, "timeout") || strings.Contains(name, "cancel"):
		c.Outcome = telemetry.Cancelled
	case onMCP && s.Kind == trace.SpanKindClient && name != "":
		c.Outcome = telemetry.TransportError
	default:
		c.Outcome = telemetry.ToolError
	}
}

func (s *Received) flag(key string) bool { return s.fact(key) == telemetry.Yes }

func (s *Received) fact(key string) telemetry.Fact {
	holds, err := strconv.ParseBool(s.Attributes[key])
	if err != nil {
		return telemetry.NotKnown
	}
	return telemetry.FactOf(holds)
}
