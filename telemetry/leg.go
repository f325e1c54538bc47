package telemetry

// Leg ties a request to the others that make one call with it. Legs are joined within a run.
type Leg struct {
	Kind LegKind // why the call goes on; set only when the outcome is Continued
	// Awaits is a digest of the task id or request state that the next leg will bring as Follows.
	Awaits  string
	Follows string
	// Fingerprint is a checksum of the arguments, too short to give them away. A leg that awaits nothing is
	// followed by the run's next call to the same tool with the same fingerprint.
	Fingerprint uint16
}

// LegKind is why a call goes on in another request.
type LegKind string

// The kinds of leg.
const (
	LegTask      LegKind = "task"      // the server answered with a task handle
	LegInput     LegKind = "input"     // the server needs input first
	LegStream    LegKind = "stream"    // the stream ended, and can be resumed
	LegRedirect  LegKind = "redirect"  // the server is elsewhere
	LegChallenge LegKind = "challenge" // the server wants other credentials
	LegRetry     LegKind = "retry"     // an error that asks for a retry
)
