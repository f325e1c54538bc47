package code

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Folder is the code that is read. Its paths are relative, with slashes.
type Folder interface {
	// Files lists the files with one of the extensions, in order.
	Files(extensions ...string) []string
	// Text returns a file's text, with LF line ends. It reports a file that it refuses.
	Text(file string) (string, bool)
}

// Problem is something that could not be read.
type Problem struct {
	Pos
	Reason string
}

// Server is where the code names a server.
type Server struct {
	Pos
	Name, Version string
}

// Findings collects what the readers find.
type Findings struct {
	Tools    []*Draft
	Servers  []Server
	Prompts  []string
	Problems []Problem
}

// Unread records a problem.
func (f *Findings) Unread(at Pos, reason string) {
	f.Problems = append(f.Problems, Problem{at, reason})
}

// Tool keeps a tool that has a name and a schema. Tasks made from a guess at either would fail a sound agent.
func (f *Findings) Tool(d *Draft) {
	switch {
	case d.Name == "":
		f.Unread(d.Pos, "a tool is left out: its name is set at run time")
	case d.steps > maxSteps:
		f.Unread(d.Pos, fmt.Sprintf("tool %q is left out: its schema is too large", d.Name))
	case d.InputSchema == nil:
		f.Unread(d.Pos, fmt.Sprintf("tool %q is left out: its input schema is built at run time or in other code", d.Name))
	default:
		f.Tools = append(f.Tools, d)
	}
}

// Server records a server, if its name is a constant.
func (f *Findings) Server(at Pos, name, version *Node) {
	s := Server{Pos: at}
	s.Version, _ = Resolve(version).Str()
	if s.Name, _ = Resolve(name).Str(); s.Name != "" {
		f.Servers = append(f.Servers, s)
	}
}

// Prompt records n if it is text of several words, and reports whether it is text at all.
func (f *Findings) Prompt(n *Node) bool {
	n = Resolve(n)
	text := Dedent(render(n))
	if len(strings.Fields(text)) >= 3 && !slices.Contains(f.Prompts, text) {
		f.Prompts = append(f.Prompts, text)
	}
	return n.IsText()
}

// Instructions records what is known to be a prompt, or that it could not be read.
func (f *Findings) Instructions(n *Node) {
	if !Resolve(n).IsNull() && !f.Prompt(n) {
		f.Unread(n.Pos, "a prompt is left out: it is built at run time")
	}
}

// PromptsIn records the prompts among the entries of a dictionary or the keyword arguments of a call.
func (f *Findings) PromptsIn(n *Node) {
	if role, _ := Resolve(n.Get("role")).Str(); role == "system" || role == "developer" {
		f.Instructions(n.Get("content"))
	}
	switch n.Last() {
	case "SystemMessage":
		f.Instructions(cmp.Or(n.Get("content"), n.Arg(0)))
	case "Agent", "FastMCP", "MCPServer":
		f.Instructions(n.Get("instructions", "system_prompt"))
	}
	for _, key := range PromptKeys() {
		f.Prompt(n.Get(key))
	}
}

// PromptKeys are the options under which libraries take a system prompt.
func PromptKeys() []string {
	return []string{"instructions", "instruction", "system", "system_prompt", "systemPrompt", "system_message",
		"system_instruction", "systemInstruction"}
}

// NamesPrompt reports whether a constant's name says that it holds a prompt.
func NamesPrompt(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	return slices.ContainsFunc([]string{"prompt", "prompttemplate", "instructions", "systemmessage"},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// Relevant reports whether text may define a tool, a server or a prompt. Other files are parsed only when imported.
func Relevant(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"tool", "mcp", "modelcontextprotocol", "inputschema", "input_schema", "prompt",
		"instruction", "system", `"function"`, `'function'`}, func(word string) bool { return strings.Contains(text, word) })
}
