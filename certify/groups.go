package certify

import (
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// callCheck is one metric of calls over one group of tools.
type callCheck struct {
	metric    string
	tools     telemetry.ToolPattern // empty for the overall check
	threshold Threshold             // of those tools
	group     int                   // among the tally's groups; allTools if none is needed
}

const allTools = -1

func (c callCheck) name() string {
	if c.tools == "" {
		return c.metric
	}
	return c.metric + "[" + string(c.tools) + "]"
}

// callPlan is the checks on calls, and the groups that a store must count for them.
type callPlan struct {
	checks []callCheck
	groups []telemetry.ToolGroup
}

// planCalls puts each tool in exactly one check of each metric: that of the first pattern with a threshold that
// matches it, else the overall one.
func planCalls(list ToolList) callPlan {
	var plan callPlan
	for _, metric := range metricKeys(func(d definition) bool { return d.perTool }) {
		var taken []telemetry.ToolPattern
		for _, tools := range list {
			if threshold, ok := tools.Thresholds[metric]; ok {
				group := telemetry.ToolGroup{Only: []telemetry.ToolPattern{tools.Pattern}, Except: slices.Clone(taken)}
				plan.checks = append(plan.checks, callCheck{metric, tools.Pattern, threshold, plan.add(group)})
				taken = append(taken, tools.Pattern)
			}
		}
		overall := callCheck{metric: metric, group: allTools}
		if len(taken) > 0 {
			overall.group = plan.add(telemetry.ToolGroup{Except: taken})
		}
		plan.checks = append(plan.checks, overall)
	}
	return plan
}

func (p *callPlan) add(group telemetry.ToolGroup) int {
	i := slices.IndexFunc(p.groups, func(g telemetry.ToolGroup) bool {
		return slices.Equal(g.Only, group.Only) && slices.Equal(g.Except, group.Except)
	})
	if i < 0 {
		i, p.groups = len(p.groups), append(p.groups, group)
	}
	return i
}

func inGroup(group telemetry.ToolGroup, tool telemetry.ToolTally) bool {
	matches := func(p telemetry.ToolPattern) bool { return p.Matches(tool.Server, tool.Tool) }
	return (len(group.Only) == 0 || slices.ContainsFunc(group.Only, matches)) &&
		!slices.ContainsFunc(group.Except, matches)
}

func (a *assessment) called(pattern telemetry.ToolPattern) bool {
	return slices.ContainsFunc(a.tally.Tools, func(t telemetry.ToolTally) bool {
		return pattern.Matches(t.Server, t.Tool)
	})
}
