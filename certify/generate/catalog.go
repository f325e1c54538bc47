package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// tool is a listed tool, with its schemas read.
type tool struct {
	telemetry.Tool
	server  string
	ref     string // what a suite calls it: its name, or server/name where two servers have that name
	reads   bool
	input   *inputSchema
	meaning meaning
	unfit   error // why no task can expect it
}

// catalog is every tool of every server, in the order listed.
type catalog []*tool

func newCatalog(o Options) (c catalog) {
	seen, servers := map[[2]string]bool{}, map[string]int{}
	for _, list := range o.Lists {
		for _, listed := range list.Tools {
			if key := [2]string{list.Server, listed.Name}; !seen[key] {
				seen[key] = true
				servers[listed.Name]++
				c = append(c, &tool{Tool: listed, server: list.Server, ref: listed.Name, meaning: meaningOf(listed.Name)})
			}
		}
	}
	for _, t := range c {
		if servers[t.Name] > 1 && t.server != "" {
			t.ref = t.server + "/" + t.Name
		}
		if t.reads = t.Annotations.ReadOnly == telemetry.Yes; o.ReadsOnly != nil {
			t.reads = o.ReadsOnly(t.server, t.Tool)
		}
		if t.input, t.unfit = readSchema(t.InputSchema); t.unfit != nil {
			t.unfit = fmt.Errorf("its inputSchema cannot be used: %w", t.unfit)
		}
		if t.Name == "" || t.Name != strings.TrimSpace(t.Name) || strings.ContainsAny(t.ref, ",*") ||
			strings.HasSuffix(t.Name, "/") {
			t.unfit = errors.New("a suite cannot spell its name")
		}
	}
	return c
}

// find returns the tool with this name or server/name, or nil.
func (c catalog) find(name string) *tool {
	for _, t := range c {
		if t.ref == name || t.server != "" && t.server+"/"+t.Name == name {
			return t
		}
	}
	return nil
}

// check says why a task may not be kept: it expects a tool that is not listed or arguments that miss their schema,
// its prompt gives a tool away, or a suite cannot hold it.
func (c catalog) check(d *draft) error {
	for _, call := range d.Expect {
		for _, name := range call.Tool {
			t := c.find(name)
			if t == nil {
				return fmt.Errorf("there is no tool %.80q", name)
			}
			if err := t.accepts(call.Args); err != nil {
				return err
			}
			if givesAway(d.Prompt, t.Name) {
				return fmt.Errorf("the prompt gives away the name of %s", t.Name)
			}
		}
	}
	_, err := assemble([]*draft{d})
	return err
}

// accepts says why the arguments miss the tool's schema.
func (t *tool) accepts(arguments object) error {
	if t.unfit != nil {
		return t.unfit
	}
	if err := t.input.validate(arguments); err != nil {
		return fmt.Errorf("the arguments miss the schema of %s: %w", t.Name, err)
	}
	return nil
}

// encode writes JSON as a person would, with < and & as they are.
func encode(value any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all that it is given was decoded from JSON, or built of such parts
	return json.RawMessage(strings.TrimSuffix(text.String(), "\n"))
}
