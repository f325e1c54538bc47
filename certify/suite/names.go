package suite

import (
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Include reports whether a tool is among these. A transcript does not say which server a call went to, so
// server/name may or may not be its tool.
func (t Tools) Include(server, tool string) telemetry.Fact {
	fact := telemetry.No
	for _, pattern := range t {
		if pattern.Matches(server, tool) {
			return telemetry.Yes
		}
		if server == "" && pattern[strings.LastIndex(string(pattern), "/")+1:].Matches("", tool) {
			fact = telemetry.NotKnown
		}
	}
	return fact
}
