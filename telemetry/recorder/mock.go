package recorder

import (
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// sourceOf knows a mock by its version, or by its session's id if the handshake went through an earlier proxy.
func (o *Options) sourceOf(peers telemetry.Peers) telemetry.Source {
	if peers.Server.Version == telemetry.MockVersion || strings.HasPrefix(peers.Session, telemetry.MockVersion) {
		return telemetry.Mock
	}
	return o.Source
}

// settleMirrorGap takes a call that a mock could not answer out of the failures, unless a real server would have
// refused it too. The call's facts are settled, and its error is not yet redacted.
func settleMirrorGap(call *telemetry.Call) {
	if call.Source == telemetry.Mock && call.Outcome == telemetry.ToolError &&
		strings.HasPrefix(call.Error, telemetry.MirrorGapPrefix) &&
		call.KnownTool != telemetry.No && call.ValidArguments != telemetry.No {
		call.Outcome, call.ErrorType = telemetry.Unknown, telemetry.MirrorGap
	}
}
