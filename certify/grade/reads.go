package grade

import "github.com/mcpcert/mcpcert/telemetry"

// Reads reports whether grading takes a tool with this readOnlyHint to change nothing, and whether only its name says.
func (g Grader) Reads(tool string, hint telemetry.Fact) (reads, guessed bool) {
	if known := firstKnown(g.setting("", tool).ReadOnly, hint); known != telemetry.NotKnown {
		return known == telemetry.Yes, false
	}
	return readsByName(tool), true
}
