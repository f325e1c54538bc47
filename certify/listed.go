package certify

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

type serverTool struct{ server, tool string }

// listedTools are the tools that servers listed to a release, each as it was last defined.
type listedTools map[serverTool]telemetry.Tool

func indexTools(lists []telemetry.ToolList) listedTools {
	listed := listedTools{}
	for _, list := range lists {
		for _, tool := range list.Tools {
			listed[serverTool{list.Server, tool.Name}] = tool
		}
	}
	return listed
}

// strangers returns the suite's names for tools that are not listed, each with what it may have meant. A pattern is
// left alone, since it may guard against tools to come.
func (l listedTools) strangers(tasks *suite.Suite) (found []string) {
	if len(l) == 0 || tasks == nil {
		return nil
	}
	named := map[telemetry.ToolPattern]bool{}
	for _, task := range tasks.Tasks {
		names := slices.Concat(task.Avoid, task.Forbid)
		for _, step := range task.Expect {
			names = append(names, step.Tool...)
		}
		for _, name := range names {
			named[name] = true
		}
	}
	var known []string
	for key := range l {
		known = append(known, key.tool, key.server+"/"+key.tool)
	}
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if text := string(name); !strings.Contains(text, "*") && !slices.Contains(known, text) {
			if meant := didyoumean.Closest(text, known); meant != "" {
				text += " (did you mean " + meant + "?)"
			}
			found = append(found, text)
		}
	}
	return found
}
