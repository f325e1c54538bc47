package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpcert/mcpcert/internal/family"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Reset is a command that puts the servers' state back before each trial.
type Reset struct {
	Words []string
	Dir   string
}

// ShellReset returns the reset that gives a line to the system's shell. Nothing of a task is ever put in that line.
func ShellReset(line string) Reset {
	if runtime.GOOS == "windows" {
		return Reset{Words: []string{"cmd", "/C", line}}
	}
	return Reset{Words: []string{"/bin/sh", "-c", line}}
}

// DecodeYAML reads a line for the shell, or a list of words. Either runs in the folder of its file.
func (r *Reset) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind == yamlfile.Text {
		*r = ShellReset(n.Text)
	} else if err := n.Decode(&r.Words); err != nil {
		return err
	}
	r.Dir = filepath.Dir(n.File)
	return nil
}

func (r Reset) run(ctx context.Context, env []string, folder string, secrets *redact.Rules) error {
	if len(r.Words) == 0 {
		return nil
	}
	// A file and no pipe, which a server that the command leaves running would find closed.
	log, err := os.Create(filepath.Join(folder, "reset.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(r.Words[0], r.Words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, append(os.Environ(), env...), log
	all, err := family.Start(cmd)
	if err != nil {
		return fmt.Errorf("the reset command: %w", err)
	}
	// What it starts and leaves running may be the very server that it resets, so only a reset that is cut off is killed.
	defer context.AfterFunc(ctx, all.Kill)()
	switch err = cmd.Wait(); {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errors.New("the reset command did not end within the time limit")
	}
	const lastWords = 500
	said, _ := os.ReadFile(log.Name())
	redactor := redact.Redactor{Rules: secrets}
	last := strings.TrimSpace(redactor.Text(string(said), false))
	if last == "" {
		return fmt.Errorf("the reset command failed: %w", err)
	}
	return fmt.Errorf("the reset command failed: %w: %q", err, last[max(len(last)-lastWords, 0):])
}
