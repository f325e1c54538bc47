// Package convention says what a call and a note are as spans, in OpenTelemetry's conventions for MCP. A span
// follows from its record alone, so whoever sends a record again sends the same span.
package convention

import (
	"cmp"
	"net"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// Service is the service.name of every span, unless the user gives another.
	Service = "mcpcert"
	// Scope is the name of the instrumentation scope.
	Scope = "github.com/mcpcert/mcpcert"
)

// Resource returns the attributes of the resource that spans belong to. Labels are not among them: one proxy
// serves many agents.
func Resource() []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String(ServiceName, Service)}
}

// Span is what OpenTelemetry says of a record beyond its ids and times, which telemetry.Span has.
type Span struct {
	Name          string
	Kind          trace.SpanKind
	Status        codes.Code // Error or Unset
	StatusMessage string
	// Attributes are small. Each is a string, a bool or an int64, and what is empty or not known is left out.
	Attributes []attribute.KeyValue
	// Payloads are the attributes that can be large, all strings: arguments, a result, a note's body.
	Payloads []attribute.KeyValue
}

// OfCall describes a request with its reply. Its status is Error when it counts against the error rate.
func OfCall(c *telemetry.Call) Span {
	const usual = 24
	s := Span{Name: c.Method, Kind: trace.SpanKindClient}
	if c.Tool != "" {
		s.Name += " " + c.Tool
	}
	if c.FromServer {
		s.Kind = trace.SpanKindServer // spans are from the agent's side
	}
	if c.Outcome.Failed() && !c.Expected {
		s.Status, s.StatusMessage = codes.Error, cmp.Or(c.Error, c.Signature)
	}
	list := make(attributes, 0, usual)
	list.addLabels(&c.Span)
	list.addRequest(c)
	list.addFacts(c)
	list.addEnding(c, s.Status == codes.Error)
	s.Attributes, s.Payloads = list, payloads(c)
	return s
}

// OfNote describes a note.
func OfNote(n *telemetry.Note) Span {
	var list, body attributes
	list.addLabels(&n.Span)
	list.text(noteKind, string(n.Kind))
	body.text(noteBody, string(n.Body))
	return Span{Name: "mcpcert " + string(n.Kind), Kind: trace.SpanKindInternal, Attributes: list, Payloads: body}
}

func payloads(c *telemetry.Call) (list attributes) {
	request, reply := params, result
	if c.IsToolCall() {
		reply = toolResult
		if c.Method == telemetry.MethodToolCall {
			request = toolArguments
		}
	}
	list.text(request, c.Arguments.JSON)
	list.text(reply, c.Result.JSON)
	return list
}

type attributes []attribute.KeyValue

func (a *attributes) addLabels(s *telemetry.Span) {
	a.text(agentName, s.Agent)
	a.text(agentVersion, s.Release)
	a.text(conversationID, s.Run)
	a.text(task, s.Task)
	a.text(serverName, s.Server)
	a.text(source, string(s.Source))
}

func (a *attributes) addRequest(c *telemetry.Call) {
	a.flag(agentFallback, c.Fallbacks&telemetry.AgentFallback != 0)
	a.flag(releaseFallback, c.Fallbacks&telemetry.ReleaseFallback != 0)
	a.flag(runInferred, c.Fallbacks&telemetry.RunInferred != 0)
	a.text(methodName, c.Method)
	if c.IsToolCall() {
		a.text(operationName, "execute_tool")
	}
	a.text(toolName, c.Tool)
	a.text(requestID, c.RequestID)
	a.text(protocolVersion, c.Protocol)
	a.text(sessionID, c.Session)
	a.text(serverVersion, c.ServerVersion)
	a.text(networkTransport, c.Transport)
	a.addAddress(c.Address)
	if !c.ImportedAt.IsZero() {
		a.number(position, c.Position)
	}
	if c.Round > 0 {
		a.number(round, c.Round)
	}
}

func (a *attributes) addAddress(address string) {
	host, port, _ := net.SplitHostPort(address)
	if number, err := strconv.Atoi(port); err == nil {
		a.text(serverAddress, host)
		a.number(serverPort, number)
	} else {
		a.text(serverAddress, address)
	}
}

func (a *attributes) addFacts(c *telemetry.Call) {
	a.fact(knownTool, c.KnownTool)
	a.fact(readOnly, c.ReadOnly)
	a.fact(idempotent, c.Idempotent)
	a.fact(validArguments, c.ValidArguments)
	a.fact(validResult, c.ValidResult)
	a.text(mismatch, c.Mismatch)
	a.flag(argumentsCut, c.Arguments.Cut)
	a.flag(resultCut, c.Result.Cut)
	a.flag(untimed, !c.Timed)
}

func (a *attributes) addEnding(c *telemetry.Call, failed bool) {
	a.text(outcome, string(c.Outcome))
	a.text(legKind, string(c.Leg.Kind))
	if failed {
		a.text(errorType, cmp.Or(c.ErrorType, string(c.Outcome)))
	}
	if c.Outcome == telemetry.ProtocolError || c.Leg.Kind == telemetry.LegRetry {
		if _, err := strconv.Atoi(c.ErrorType); err == nil {
			a.text(rpcStatusCode, c.ErrorType)
		}
	}
	a.flag(errorExpected, c.Expected)
	a.text(errorSignature, c.Signature)
}

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, attribute.String(key, value))
	}
}

func (a *attributes) number(key string, value int) { *a = append(*a, attribute.Int(key, value)) }

func (a *attributes) flag(key string, set bool) {
	if set {
		*a = append(*a, attribute.Bool(key, true))
	}
}

func (a *attributes) fact(key string, fact telemetry.Fact) {
	if fact != telemetry.NotKnown {
		*a = append(*a, attribute.Bool(key, fact == telemetry.Yes))
	}
}
