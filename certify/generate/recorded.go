package generate

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// maxRecordedSize is the most that a prompt can be asked to state.
const maxRecordedSize = 2000

// learnRecorded gives each tool the different sets of arguments with which it has succeeded, newest first.
func (g *generator) learnRecorded() {
	servers := map[string]bool{}
	byName := map[string][]*telemetry.Call{}
	for _, call := range slices.Backward(g.Recorded) {
		servers[call.Server] = true
		if call.Outcome == telemetry.OK && call.ValidArguments != telemetry.No && !call.Arguments.Cut &&
			len(call.Arguments.JSON) <= maxRecordedSize && !fleeting(call.Arguments.JSON) {
			byName[call.Tool] = append(byName[call.Tool], call)
		}
	}
	for _, t := range g.aims {
		seen := map[string]bool{}
		for _, call := range byName[t.Name] {
			// A proxy may have been given another name for the server than the one that it has here.
			if call.Server != t.server && call.Server != "" && (servers[t.server] && t.server != "" || t.ref != t.Name) {
				continue
			}
			arguments, _ := decode([]byte(call.Arguments.JSON)).(object)
			value := match.Arguments(call.Arguments)
			if seen[value.Key()] || !value.Whole() || t.accepts(arguments) != nil {
				continue
			}
			seen[value.Key()] = true
			t.recorded = append(t.recorded, step{aim: t, arguments: arguments, result: call.Result})
			if g.Probe == nil || !t.reads { // else it is learnt if it still succeeds
				g.learnRecordedArguments(t, arguments)
			}
		}
	}
}

func (g *generator) learnRecordedArguments(t *aim, arguments object) {
	fresh := known{taken: pool{}}
	fresh.learnArguments(t.tool, arguments)
	for key, values := range fresh.taken {
		for _, value := range values {
			if key != fileKey && key != folderKey {
				t.known.taken.add(key, value)
			}
		}
	}
	// What was at a path may have been moved since, so only its folder is trusted, and only if nothing can be asked.
	for _, value := range slices.Concat(fresh.taken[fileKey], fresh.taken[folderKey]) {
		name := value.(string)
		if cut := strings.LastIndexAny(name, `/\`); cut > 0 && (hasExtension(name) || !t.reads) {
			name = name[:cut]
		} else if hasExtension(name) || !t.reads {
			continue
		}
		if g.Probe != nil {
			t.known.seen.add(folderKey, name)
			continue
		}
		t.known.taken.add(folderKey, name)
		slices.SortStableFunc(t.known.taken[folderKey], func(a, b any) int { return len(a.(string)) - len(b.(string)) })
	}
}
