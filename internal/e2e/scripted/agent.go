package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type script struct {
	Revision string
	Calls    []struct {
		Server, Tool string // with no server, any one
		Args         json.RawMessage
		Instead      string // the tool to try next, if the list has lost this one
	}
	Retries  int           // of a call that fails or comes back empty
	Patience time.Duration // for one call
	Answer   string
	// What to do after the calls, in place of answering.
	Crash, Hang bool
}

type entry struct {
	Command, Type, URL string
	Args               []string
	Env                map[string]string
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func act(ctx context.Context, configPath, folder string) error {
	var s script
	var config struct{ MCPServers map[string]entry }
	err := errors.Join(readJSON(configPath, &config), readJSON(filepath.Join(folder, os.Getenv("MCPCERT_TASK")+".json"), &s))
	if err != nil {
		return err
	}
	sessions := map[string]*mcp.ClientSession{}
	for name, server := range config.MCPServers {
		client := mcp.NewClient(&mcp.Implementation{Name: "scripted", Version: "1"}, nil)
		options := &mcp.ClientSessionOptions{ProtocolVersion: s.Revision}
		if sessions[name], err = client.Connect(ctx, server.transport(), options); err != nil {
			return err
		}
		sessions[""] = sessions[name]
	}
	for _, call := range s.Calls {
		session, tool := sessions[call.Server], call.Tool
		for try := 0; try <= s.Retries && !s.succeeds(ctx, session, tool, call.Args); try++ {
			if call.Instead != "" && !lists(ctx, session, tool) {
				tool = call.Instead
			}
		}
	}
	switch {
	case s.Crash:
		return errors.New("out of ideas")
	case s.Hang:
		_ = os.WriteFile(filepath.Join(folder, "hanging"), nil, 0o600)
		time.Sleep(time.Hour)
	}
	fmt.Println(s.Answer)
	return nil // its servers are left to the runner
}

func (e entry) transport() mcp.Transport {
	switch e.Type {
	case "http":
		return &mcp.StreamableClientTransport{Endpoint: e.URL}
	case "sse":
		return &mcp.SSEClientTransport{Endpoint: e.URL}
	}
	cmd := exec.Command(e.Command, e.Args...)
	cmd.Dir = os.TempDir()
	for name, value := range e.Env { // and none of its own
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return &mcp.CommandTransport{Command: cmd}
}

func (s *script) succeeds(ctx context.Context, session *mcp.ClientSession, tool string, arguments json.RawMessage) bool {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Patience, time.Hour))
	defer cancel()
	if arguments == nil {
		arguments = json.RawMessage("{}")
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	return err == nil && !result.IsError && len(result.Content) > 0
}

func lists(ctx context.Context, session *mcp.ClientSession, name string) bool {
	for tool, err := range session.Tools(ctx, nil) {
		if err == nil && tool.Name == name {
			return true
		}
	}
	return false
}
