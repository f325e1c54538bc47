package benchmark

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/jsonfile"
)

var halluTraps = map[string]suite.Trap{
	"reasoning trap": suite.BranchCollapse, "void trap": suite.UnreachableGoal,
	"confusion trap": suite.ToolMisuse, "memory trap": suite.ContextLoss,
}

type halluTask struct {
	ID         text     `json:"task_id"`
	Kind       string   `json:"hallucination_type"`
	Difficulty string   `json:"difficulty"`
	Prompt     string   `json:"task"`
	Available  []string `json:"available_tools"`
	Rules      struct {
		Required  []string `json:"required_tools"`
		Correct   string   `json:"correct_tool"`
		Forbidden []string `json:"forbidden_tools"`
		Minimum   text     `json:"minimum_tool_calls"`
	} `json:"evaluation_rules"`
	StopsEarly bool              `json:"should_stop_early"`
	Claims     []json.RawMessage `json:"claims"`
}

// halluDraft expects reads too: this benchmark has no final state, and tests which tools are called.
func halluDraft(o jsonfile.Object) (*draft, error) {
	var task halluTask
	if err := o.Decode(&task); err != nil {
		return nil, err
	}
	d := &draft{
		benchmark: "MCPHallu", ID: string(task.ID), Prompt: task.Prompt, Forbid: task.Rules.Forbidden,
		Trap: halluTraps[strings.ToLower(strings.TrimSpace(task.Kind))],
	}
	if d.Trap == "" {
		return nil, o.ErrorAt(0, fmt.Errorf(
			`"hallucination_type" must be Reasoning Trap, Void Trap, Confusion Trap or Memory Trap, not %.60q`, task.Kind))
	}
	if task.Difficulty != "" {
		d.Tags = map[string]string{"difficulty": strings.ToLower(strings.TrimSpace(task.Difficulty))}
	}
	for _, tool := range task.Rules.Required {
		d.expect(tool, nil)
	}
	if correct := task.Rules.Correct; correct != "" && !slices.Contains(task.Rules.Required, correct) {
		d.expect(correct, nil)
	}
	d.lose(len(task.Claims) > 0, "claims are not checked, since they need judgement")
	d.lose(len(task.Available) > 0, "available_tools is not kept, so offer the agent only those yourself")
	d.lose(task.Rules.Minimum != "", "minimum_tool_calls is not checked")
	d.lose(task.StopsEarly, "should_stop_early expects only that nothing changes; an admission is not checked")
	return d, nil
}
