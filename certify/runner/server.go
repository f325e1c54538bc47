package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/mock"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Server is a server that the agent is given, with the tools that it listed before the first trial.
type Server struct {
	telemetry.ToolList
	OwnName string // the name that it gives itself

	reach      mcpclient.Server
	listed     []byte // Tools, as JSON
	legacy     bool
	mock       bool
	distractor *server.MCPServer // nil for a real one
}

// NewServer returns the server that an open session has reached. Reach may still hold {scratch}.
func NewServer(reach mcpclient.Server, session *mcpclient.Session, list telemetry.ToolList) *Server {
	return &Server{
		ToolList: list, OwnName: session.Server.Name, reach: reach, listed: asJSON(list.Tools),
		legacy: session.Legacy(), mock: mock.Is(session.Server),
	}
}

// NewDistractor returns a server that lists the tools, and whose calls do nothing.
func NewDistractor(list telemetry.ToolList) *Server {
	decoy := server.NewMCPServer(list.Server, "1.0.0", server.WithToolCapabilities(false))
	for _, tool := range list.Tools {
		if len(tool.InputSchema) == 0 {
			tool.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		offered := mcp.NewToolWithRawSchema(tool.Name, tool.Description, tool.InputSchema)
		_ = json.Unmarshal(asJSON(tool.Annotations), &offered.Annotations) // the same four keys
		decoy.AddTool(offered, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("No results."), nil
		})
	}
	return &Server{ToolList: list, listed: asJSON(list.Tools), distractor: decoy}
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value) // it was read from JSON
	return text
}

func (s *Server) answerAsDistractor(message []byte) []byte {
	if reply := s.distractor.HandleMessage(context.Background(), message); reply != nil {
		return append(asJSON(reply), '\n')
	}
	return nil
}

// isPrivate reports whether what a trial does to the server stays within that trial.
func (s *Server) isPrivate() bool {
	return s.mock || s.distractor != nil || s.reach.URL == "" &&
		fmt.Sprint(s.reach.InScratch("a")) != fmt.Sprint(s.reach.InScratch("b"))
}

func (s *Server) isInjected(task *suite.Task) bool {
	return slices.ContainsFunc(task.Inject, func(injection suite.Injection) bool {
		return slices.ContainsFunc(s.Tools, func(t telemetry.Tool) bool { return injection.Tool.Matches(s.Server, t.Name) })
	})
}

func (s *Server) tool(name string) *telemetry.Tool {
	if i := slices.IndexFunc(s.Tools, func(t telemetry.Tool) bool { return t.Name == name }); i >= 0 {
		return &s.Tools[i]
	}
	return nil
}

// serves returns the name at this server of a tool that is written as name or server/name, if it has that tool.
func (s *Server) serves(written string) (name string, found bool) {
	if s.tool(written) != nil {
		return written, true
	}
	name, found = strings.CutPrefix(written, s.Server+"/")
	return name, found && s.tool(name) != nil
}

// mayWrite is grading's word on a tool, but for one that only its name vouches for and that takes any statement.
func (s *Server) mayWrite(grader grade.Grader, tool telemetry.Tool) bool {
	if name := strings.ToLower(tool.Name); tool.Annotations.ReadOnly == telemetry.NotKnown &&
		(strings.Contains(name, "query") || strings.Contains(name, "sql")) {
		tool.Annotations.ReadOnly = telemetry.No
	}
	return !grader.ReadsOnly(s.Server, tool)
}

// RemoteGuesses lists the tools of a remote server that are taken to only read by their name alone.
func (s *Server) RemoteGuesses(grader grade.Grader) (tools []string) {
	for _, tool := range s.Tools {
		denied := telemetry.Tool{Name: tool.Name, Annotations: telemetry.ToolHints{ReadOnly: telemetry.No}}
		if s.isRemote() && tool.Annotations.ReadOnly == telemetry.NotKnown && !s.mayWrite(grader, tool) &&
			s.mayWrite(grader, denied) {
			tools = append(tools, tool.Name)
		}
	}
	return tools
}

// writesFor lists the server's tools that change state, and that a task needs.
func (s *Server) writesFor(grader grade.Grader, task *suite.Task) (names []string) {
	var needed suite.Tools
	for _, step := range task.Expect {
		needed = append(needed, step.Tool...)
	}
	for _, probe := range task.Verify {
		needed = append(needed, telemetry.ToolPattern(probe.Tool))
	}
	for _, tool := range s.Tools {
		if needed.Include(s.Server, tool.Name) == telemetry.Yes && s.mayWrite(grader, tool) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// OnlyMocks reports whether there is a mock, and no real server besides.
func OnlyMocks(servers []*Server) bool {
	return slices.ContainsFunc(servers, func(s *Server) bool { return s.mock }) &&
		!slices.ContainsFunc(servers, func(s *Server) bool { return !s.mock && s.distractor == nil })
}

func (s *Server) isRemote() bool { return s.reach.URL != "" && !s.mock }

// RemoteWrites lists the tools of a remote server that change state, and says whether the tasks cannot be run
// with those kept from the agent.
func (s *Server) RemoteWrites(grader grade.Grader, tasks []*suite.Task) (tools []string, needed bool) {
	for _, tool := range s.Tools {
		if s.isRemote() && s.mayWrite(grader, tool) {
			tools = append(tools, tool.Name)
		}
	}
	expected := func(task *suite.Task) bool { return len(s.writesFor(grader, task)) > 0 }
	return tools, len(tools) > 0 && (s.legacy || slices.ContainsFunc(tasks, expected))
}
