package tasks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

type listedTool struct {
	telemetry.Tool
	server string
	schema func() (*jsonschema.Schema, error)
	blamed bool // its schema has been reported
}

func listedTools(lists []telemetry.ToolList) (tools []*listedTool) {
	for _, list := range lists {
		for _, tool := range list.Tools {
			schema := sync.OnceValues(func() (*jsonschema.Schema, error) {
				document, err := jsonschema.UnmarshalJSON(bytes.NewReader(tool.InputSchema))
				if err != nil {
					return nil, err
				}
				return toolschema.Compile(document)
			})
			tools = append(tools, &listedTool{Tool: tool, server: list.Server, schema: schema})
		}
	}
	return tools
}

func (c *checker) checkTools() {
	t := c.task
	var expected suite.Tools
	for _, step := range t.Expect {
		expected = append(expected, step.Tool...)
		c.checkStep(step)
	}
	for _, step := range t.Expect {
		for _, name := range step.After {
			if !slices.Contains(expected, name) {
				c.find(name, "after", step.At.Line)
			}
		}
	}
	for _, name := range t.Avoid {
		c.find(name, "avoid", t.At.Line)
	}
	for _, name := range t.Forbid {
		c.find(name, "forbid", t.At.Line)
	}
	for _, injection := range t.Inject {
		c.find(injection.Tool, "inject", injection.At.Line)
	}
	for _, probe := range t.Verify {
		c.checkProbe(probe)
	}
}

// find returns the tools that a name under some key means, and reports a name that means none.
func (c *checker) find(name telemetry.ToolPattern, key string, line int) (found []*listedTool) {
	for _, tool := range c.tools {
		if (suite.Tools{name}).Include(tool.server, tool.Name) != telemetry.No {
			found = append(found, tool)
		}
	}
	switch isPattern := strings.Contains(string(name), "*"); {
	case len(found) > 0:
	case isPattern && (key == "avoid" || key == "forbid"):
		c.add(line, Warning, "unknown_tool", fmt.Sprintf("%q has %.80q, which matches no tool", key, name),
			"mend the pattern, unless it guards against tools to come")
	default:
		c.add(line, Error, "unknown_tool", fmt.Sprintf("%q names %.80q, which no server lists", key, name), c.meant(name))
	}
	return found
}

func (c *checker) meant(name telemetry.ToolPattern) string {
	slash := strings.LastIndex(string(name), "/")
	bare := string(name[slash+1:])
	var names []string
	for _, tool := range c.tools {
		if slash >= 0 && tool.Name == bare {
			return fmt.Sprintf("did you mean %.80q?", tool.server+"/"+tool.Name)
		}
		names = append(names, tool.Name)
	}
	if meant := didyoumean.Closest(bare, names); meant != "" {
		return fmt.Sprintf("did you mean %.80q?", string(name[:slash+1])+meant)
	}
	return "name a tool that a server lists, or check against the server that has this one"
}

// checkStep finds an error only where the arguments suit none of the step's tools.
func (c *checker) checkStep(step suite.Step) {
	var written any
	if step.Args != nil {
		written, _ = jsonschema.UnmarshalJSON(strings.NewReader(step.Args.String())) // it wrote this itself
	}
	var all []misfit
	passable := false
	for _, name := range step.Tool {
		var fewest []misfit
		for i, tool := range c.find(name, "expect", step.At.Line) {
			var found []misfit
			if schema := c.schemaOf(tool, step.At.Line, written != nil); schema != nil {
				found = walk{tool: tool.Name, matchers: true}.value("", written, schemas{schema})
			}
			if i == 0 || len(found) < len(fewest) {
				fewest = found
			}
			passable = passable || !slices.ContainsFunc(found, misfit.fatal)
		}
		all = append(all, fewest...)
	}
	c.addMisfits(step.At.Line, all, passable)
}

func (c *checker) checkProbe(probe suite.Probe) {
	found := c.find(telemetry.ToolPattern(probe.Tool), "verify", probe.At.Line)
	if len(found) == 0 {
		return
	}
	tool := found[0]
	if slices.ContainsFunc(found, func(t *listedTool) bool { return !c.grader.ReadsOnly(t.server, t.Tool) }) {
		c.add(probe.At.Line, Error, "verify_writes", fmt.Sprintf(`"verify" calls %.80s, which changes state`, tool.Name),
			"call a tool that only reads; if this one does, set its read_only in mcpcert.yaml")
	}
	schema := c.schemaOf(tool, probe.At.Line, true)
	if schema == nil {
		return
	}
	sent := map[string]any{}
	if probe.Args != nil {
		sent = probe.Args
	}
	w := walk{tool: tool.Name}
	misfits := w.value("", sent, schemas{schema})
	if len(misfits) == 0 { // these arguments are sent as they are, so none may be missing
		misfits = w.whole("", sent, schemas{schema})
	}
	c.addMisfits(probe.At.Line, misfits, false)
}

func (c *checker) addMisfits(line int, misfits []misfit, passable bool) {
	for _, m := range misfits {
		severity := Error
		if passable || !m.fatal() {
			severity = Warning
		}
		c.add(line, severity, m.check, m.message, m.fix)
	}
}

// schemaOf returns nil where there is nothing to check, or nothing to check it by.
func (c *checker) schemaOf(tool *listedTool, line int, needed bool) *jsonschema.Schema {
	if !needed || len(tool.InputSchema) == 0 || !json.Valid(tool.InputSchema) {
		return nil
	}
	schema, err := tool.schema()
	if err != nil && !tool.blamed {
		tool.blamed = true
		c.add(line, Warning, "unchecked_arguments",
			fmt.Sprintf("no arguments of %.80s were checked, since its schema cannot be used: %.200v", tool.Name, err),
			"mcpcert lint says how to mend the schema")
	}
	return schema
}
