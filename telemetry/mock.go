package telemetry

// A mock says what it is in its replies, where a proxy reads it in passing.
const (
	// MockVersion is the version in a mock's serverInfo, and the start of its sessions' ids.
	MockVersion = "mcpcert-mock"
	// MirrorGap is the ErrorType of a call that a mock had no answer to. Its outcome is Unknown.
	MirrorGap = "mirror_gap"
	// MirrorGapPrefix starts the text of the error with which a mock answers such a call.
	MirrorGapPrefix = "Gap in the mirror: "
)

// IsMirrorGap reports whether the call went to a mock that had no answer to it.
func (c *Call) IsMirrorGap() bool { return c.Outcome == Unknown && c.ErrorType == MirrorGap }
