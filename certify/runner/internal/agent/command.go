package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Command is an agent that is started for each message, with no shell, and prints its answer.
type Command struct {
	// Words are the program and its arguments, in which {prompt}, {mcp_config} and {scratch} are replaced.
	Words []string
}

const (
	promptMark  = "{prompt}"
	useStdin    = "take " + promptMark + " out of the command, and read the prompt from stdin"
	resumeIntro = "You are the assistant in the conversation below. Act on the user's last message, and reply to it.\n\n"
)

// Do implements Agent.
func (c Command) Do(ctx context.Context, trial *Trial) (Outcome, error) {
	return converse(ctx, trial, func(ctx context.Context, o *Outcome) error {
		prompt := o.request()
		if len(o.Messages) > 1 {
			prompt = resumeIntro + transcript(o.Messages)
		}
		cmd, err := c.prepare(trial, prompt)
		if err != nil {
			return err
		}
		ended, err := runProcess(ctx, cmd, prompt)
		if err != nil {
			return c.explain(err, prompt)
		}
		switch {
		case ended.stopped:
			o.Failure = outOfTime
		case !cmd.ProcessState.Success():
			o.Failure = "the agent ended with " + cmd.ProcessState.String()
		}
		if o.Failure != "" {
			o.Failure += lastWords(ended.stderr, c.secrets(trial))
		}
		if o.Failure == "" || strings.TrimSpace(ended.stdout) != "" {
			o.add(telemetry.RoleAssistant, ended.stdout)
		}
		return nil
	})
}

func (c Command) prepare(trial *Trial, prompt string) (*exec.Cmd, error) {
	if len(c.Words) == 0 {
		return nil, errors.New("the agent's command is empty")
	}
	if c.takesPrompt() && strings.ContainsRune(prompt, 0) {
		return nil, errors.New("the prompt has a NUL, which no argument can hold; " + useStdin)
	}
	fill := strings.NewReplacer(promptMark, prompt, "{mcp_config}", trial.ConfigPath, "{scratch}", trial.Scratch)
	var args []string
	for _, word := range c.Words[1:] {
		args = append(args, fill.Replace(word))
	}
	if runtime.GOOS == "windows" {
		path, _ := exec.LookPath(c.Words[0]) // starting it will say what is wrong
		if err := c.checkBatch(path, args); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(c.Words[0], args...)
	cmd.Env = append(os.Environ(), trial.Env...)
	return cmd, nil
}

func (c Command) takesPrompt() bool {
	return strings.Contains(strings.Join(c.Words[1:], " "), promptMark)
}

// checkBatch refuses what cmd.exe, through which Windows runs a batch file, could take for a command.
func (c Command) checkBatch(path string, args []string) error {
	name := strings.ToLower(strings.TrimRight(path, ". "))
	if !strings.HasSuffix(name, ".cmd") && !strings.HasSuffix(name, ".bat") {
		return nil
	}
	if c.takesPrompt() {
		return fmt.Errorf("%s is a batch file, so cmd.exe would read the prompt as commands; %s", path, useStdin)
	}
	for i, arg := range args {
		if arg != c.Words[i+1] && strings.ContainsAny(arg, "\"%!&|<>^\r\n") {
			return fmt.Errorf("%s is a batch file, and cmd.exe would misread %q; start the program that it wraps", path, arg)
		}
	}
	return nil
}

func (c Command) explain(err error, prompt string) error {
	const windowsTooLong = syscall.Errno(206) // ERROR_FILENAME_EXCED_RANGE
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("start the agent: there is no program %q on PATH", c.Words[0])
	case c.takesPrompt() && (errors.Is(err, syscall.E2BIG) || errors.Is(err, windowsTooLong)):
		return fmt.Errorf("the prompt, of %d bytes, is too long for an argument; %s", len(prompt), useStdin)
	}
	return fmt.Errorf("start the agent: %w", err)
}

func (c Command) secrets(trial *Trial) *secrets {
	s := secretsOf(trial)
	for _, variable := range append(os.Environ(), trial.Env...) {
		name, value, _ := strings.Cut(variable, "=")
		s.Learn(name, value)
	}
	for i, word := range c.Words[1:] {
		s.Learn(c.Words[i], word)
		if flag, value, found := strings.Cut(word, "="); found {
			s.Learn(flag, value)
		}
	}
	return s
}
