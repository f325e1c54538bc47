package grade

import "github.com/mcpcert/mcpcert/telemetry"

// ReadsOnly reports whether grading takes a server's tool to change nothing: by the configuration, else by the tool's
// readOnlyHint, else by its name.
func (g Grader) ReadsOnly(server string, tool telemetry.Tool) bool {
	if known := firstKnown(g.setting(server, tool.Name).ReadOnly, tool.Annotations.ReadOnly); known != telemetry.NotKnown {
		return known == telemetry.Yes
	}
	return readsByName(tool.Name)
}
