package runner

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/internal/textfile"
)

// Agent is a command, or an HTTP endpoint. The zero value is the built-in agent.
type Agent struct {
	Command []string
	URL     string
	Headers map[string]string
}

// BuiltIn reports whether the agent is the runner's own.
func (a Agent) BuiltIn() bool { return len(a.Command) == 0 && a.URL == "" }

func (a Agent) open(o *Options) (agent.Agent, error) {
	switch {
	case len(a.Command) > 0:
		if _, err := exec.LookPath(a.Command[0]); err != nil && !strings.Contains(a.Command[0], "{scratch}") {
			return nil, fmt.Errorf("the agent's command: %w", err)
		}
		return &agent.Command{Words: a.Command}, nil
	case a.URL != "":
		return &agent.Endpoint{URL: a.URL, Headers: a.Headers}, nil
	}
	return openBuiltIn(o)
}

func openBuiltIn(o *Options) (agent.Agent, error) {
	chat, err := model.NewChat(o.Model)
	if err != nil {
		return nil, err
	}
	builtIn := &agent.BuiltIn{Model: chat, MaxTurns: o.MaxTurns, Version: o.Version}
	if o.Instructions == "" {
		return builtIn, nil
	}
	file, err := os.Open(o.Instructions)
	if err != nil {
		return nil, fmt.Errorf("the agent's instructions: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(textfile.NewReader(file))
	builtIn.Instructions = strings.TrimSpace(string(text))
	return builtIn, err
}
