// Package child runs a stdio server so that it behaves as if its client had started it, and leaves no orphan.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// grace is how long a process gets to end by itself before the next, harder step.
const grace = 2 * time.Second

// Process is a running server, with all that it starts.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd    *exec.Cmd
	family *family
	parent int
	exited chan struct{}
}

// Start starts a command, which writes its errors straight to stderr.
func Start(command []string, stderr io.Writer) (*Process, error) {
	p, err := start(command, stderr)
	if cause, ok := errors.AsType[*exec.Error](err); ok {
		err = cause.Err
	}
	if err != nil {
		// The arguments stay out of the message: they often hold a token.
		return nil, fmt.Errorf("start %s: %w", command[0], err)
	}
	return p, nil
}

func start(command []string, stderr io.Writer) (*Process, error) {
	cmd, err := newCommand(command)
	if err != nil {
		return nil, err
	}
	// These are not the pipes of exec.Cmd, which Wait would close with output still in them.
	childIn, stdin, err := newPipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := newPipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childIn, childOut, stderr, grace

	p := &Process{Stdin: stdin, Stdout: stdout, cmd: cmd, parent: os.Getppid(), exited: make(chan struct{})}
	if p.family, err = startFamily(cmd); err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, err
	}
	return p, nil
}

// Wait waits for the server to exit, and then ends what it left running. drained is closed at the end of its output.
func (p *Process) Wait(drained <-chan struct{}) (*os.ProcessState, error) {
	err := p.cmd.Wait()
	close(p.exited)
	p.family.end(drained)
	if p.cmd.ProcessState == nil {
		return nil, err
	}
	return p.cmd.ProcessState, nil
}

// StopOnceAlone is for after the end of the server's input. A server may take as long as it likes to finish while its
// client is there to read clientEnd; once the client has died, nobody else would ever stop it.
func (p *Process) StopOnceAlone(clientEnd io.Writer) {
	for os.Getppid() == p.parent && !hungUp(clientEnd) {
		if p.exitsWithin(200 * time.Millisecond) {
			return
		}
	}
	if !p.exitsWithin(grace / 2) {
		p.family.terminate()
	}
	if !p.exitsWithin(grace) {
		p.family.kill()
	}
}

func (p *Process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}
