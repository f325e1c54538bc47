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
		if call.Outcome == telemetry.OK && len(call.Arguments.JSON) <= maxRecordedSize && !fleeting(call.Arguments.JSON) {
			byName[call.Tool] = append(byName[call.Tool], call)
		}
	}
	for _, t := range g.aims {
		// A proxy may have been given another name for the server than the one that it has here.
		renamed := t.ref == t.Name && (t.server == "" || !servers[t.server])
		seen := map[string]bool{}
		for _, call := range byName[t.Name] {
			arguments, _ := decode([]byte(call.Arguments.JSON)).(object)
			value := match.Arguments(call.Arguments)
			if (call.Server == t.server || call.Server == "" || renamed) &&
				value.Whole() && !seen[value.Key()] && t.accepts(arguments) == nil {
				seen[value.Key()] = true
				t.recorded = append(t.recorded, step{aim: t, arguments: arguments, result: call.Result})
			}
		}
	}
	g.forgetMoved()
	for _, t := range g.aims {
		for _, s := range t.recorded {
			s.learnFromRecord(g.Probe != nil)
		}
		if folders := t.known.usedFolders(1); g.Probe == nil && len(folders) > 0 {
			t.known.home = folders[0].(string)
		}
	}
}

// forgetMoved drops the recorded reads of paths that a recorded call has moved or removed.
func (g *generator) forgetMoved() {
	var gone []string
	for _, t := range g.aims {
		for _, s := range t.recorded {
			if t.meaning.verbs == moving || t.meaning.verbs == removing {
				s.eachPath(func(f field, name string) {
					if !f.isTarget() {
						gone = append(gone, name)
					}
				})
			}
		}
	}
	for _, t := range g.aims {
		t.recorded = slices.DeleteFunc(t.recorded, func(s step) (stale bool) {
			s.eachPath(func(_ field, name string) {
				stale = stale || slices.ContainsFunc(gone, func(old string) bool {
					return name == old || strings.HasPrefix(name, within(old, ""))
				})
			})
			return stale && t.reads
		})
	}
}

// learnFromRecord offers the call's values to other tools. A path is not trusted until it has been read.
func (s *step) learnFromRecord(live bool) {
	s.eachPath(func(f field, name string) {
		if cut := strings.LastIndexAny(name, `/\`); s.reads && s.wantsFolder(f) {
			s.known.used.add(folderKey, name)
		} else if cut > 0 {
			s.known.used.add(folderKey, name[:cut])
		}
	})
	if file, folder := s.paths(); s.reads && !live || file == "" && folder == "" {
		s.known.learnArguments(s.tool, s.arguments)
	}
}
