// Package generate writes a suite from the tools that servers list.
package generate

import (
	"context"
	"encoding/json"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Options say what to make tasks from.
type Options struct {
	Lists []telemetry.ToolList
	// Count is how many tasks to aim for. Every tool gets one even so, and there are fewer if no more differ.
	Count int
	Seed  uint64
	// Recorded are calls to take values from. Those that failed, or are not whole, are passed over.
	Recorded []*telemetry.Call
	// Prompts are the agent's own instructions. Only a model can make use of them.
	Prompts []string
	// ReadsOnly says which tools change nothing. With nil, those are the tools whose readOnlyHint says so.
	ReadsOnly func(server string, tool telemetry.Tool) bool
	// Probe calls a tool and returns its result as it was sent, or an error. It is given only tools that
	// read. With nil, nothing is called.
	Probe func(ctx context.Context, server, tool string, arguments json.RawMessage) (json.RawMessage, error)
	// Curveballs adds tasks in which a tool is made to fail.
	Curveballs bool
	// Model has the sizes that WithModel keeps its requests within. With none, they are those of model:'s defaults.
	Model model.Limits
}

// Result is a suite, and what its reader should know of it.
type Result struct {
	Suite *suite.Suite
	// Skipped are the tools that no task is aimed at.
	Skipped []Skipped
	// Untried are the ids of the tasks that rest on invented values, which the server may not take.
	Untried []string
	// Unset are the traps that these tools do not allow.
	Unset []suite.Trap
}

// Skipped is a tool that got no task.
type Skipped struct {
	Tool, Reason string
}
