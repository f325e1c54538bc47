package telemetry

import (
	"net/http"
	"time"
)

// Limits on what is read of a message in passing. Past one, the recording is cut and the relay goes on.
const (
	// DefaultPayloadLimit is how much of a set of arguments, a result or a message is stored.
	DefaultPayloadLimit = 64 << 10
	// CheckLimit is the largest value that is checked against its schema.
	CheckLimit = 1 << 20
	// ToolListLimit is the largest tool list that is learnt. Learning one takes many times its size in memory.
	ToolListLimit = 3 << 20
)

// Request is a JSON-RPC request as a proxy saw it pass: nothing in it is checked or redacted yet. Its bytes are
// its own, and nobody changes them.
type Request struct {
	Time       time.Time
	Route      *Route
	Peers      Peers
	FromServer bool
	Header     http.Header // nil over stdio
	Client     string      // tells an HTTP client from others as far as a proxy can; empty over stdio
	Credential string      // a digest of the credentials that the request bore, if any

	ID        string
	Method    string
	Name      string // of the tool or prompt
	Arguments Raw    // a tool's arguments; the params of any other method
	Cursor    string // of a list's page
	TaskID    string
	State     string // requestState

	// From _meta.
	Labels       Labels
	Traceparent  string
	Baggage      string
	Conversation string // an id that the client sends of its own accord
}

// Raw is JSON as it passed, or the start of it.
type Raw struct {
	JSON []byte
	Cut  bool
}

// Route is the way to one server.
type Route struct {
	Name      string // the name that the user gave the server, if any
	Default   string // what to call the server if it does not name itself
	Identity  string // the same for every process that stands before this server; a digest, so it holds no secret
	Transport string // "pipe" or "tcp"
	Address   string
	Started   time.Time // when the proxy started the server; zero if it did not
}

// Peers is what the two sides have said of themselves.
type Peers struct {
	Client, Server Peer
	Protocol       string
	Session        string
}

// Peer is a client's or a server's own name and version.
type Peer struct {
	Name, Version string
}

// Reply is how a request ended.
type Reply struct {
	Time      time.Time
	Peers     Peers // as known by now
	Outcome   Outcome
	ErrorType string
	Error     string
	Result    Raw // the result, or the JSON-RPC error object
	// Immutable says that nobody ever changes the bytes of Result, so that a record may share them.
	Immutable bool

	Structured Raw // a tool's structuredContent
	Tools      Raw // a page of a tool list
	NextCursor string
	TTL        time.Duration // how long the list holds; 0 if it does not say

	Leg      LegKind // why the call goes on
	TaskID   string  // the task that it goes on as
	State    string  // the requestState that the retry must bring
	EndsTask bool    // this is the end of the task that the request asked about
}

// Recorder is told what a proxy sees. Its methods may be called at once.
type Recorder interface {
	// Begin is called before the end of a request is passed on. The function that it returns is called exactly
	// once, before the end of the reply is passed on.
	Begin(request *Request) (end func(*Reply))
	// ToolsChanged says that the server's tool list is no longer what it was.
	ToolsChanged(route *Route)
	// Unreadable says that something passed which was not JSON-RPC.
	Unreadable(route *Route)
}
