package agent

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/mcpcert/mcpcert/internal/family"
)

const (
	// grace lets a proxy that the agent started stop its server and finish recording.
	grace = 3 * time.Second
	// linger is how long output is awaited from a process that outlives the agent.
	linger = 250 * time.Millisecond
)

// ending is what a process left.
type ending struct {
	stdout, stderr string // the start of the one, the end of the other
	stopped        bool   // by the context
}

// runProcess returns when cmd and its family are gone. An error means that it did not start.
func runProcess(ctx context.Context, cmd *exec.Cmd, input string) (ending, error) {
	var printed head
	var logged tail
	stdout, err := newDrain(&printed)
	if err != nil {
		return ending{}, err
	}
	defer stdout.close()
	stderr, err := newDrain(&logged)
	if err != nil {
		return ending{}, err
	}
	defer stderr.close()
	// Given files, Wait waits for the process alone, and not for whoever inherited them.
	cmd.Stdout, cmd.Stderr = stdout.in, stderr.in
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return ending{}, err
	}
	members, err := family.Start(cmd)
	if err != nil {
		return ending{}, err
	}
	go func() {
		_, _ = io.WriteString(stdin, input) // it need not be read
		_ = stdin.Close()
	}()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState says how it ended
	}()
	stopped := false
	select {
	case <-exited:
		stdout.wait()
		members.End(grace)
	case <-ctx.Done():
		stopped = true
		members.End(grace)
		_ = cmd.Process.Kill() // it may have left its group
		<-exited
	}
	stdout.close()
	stderr.close()
	return ending{stdout: string(printed), stderr: string(logged), stopped: stopped}, nil
}

// drain is a pipe that is copied to a writer.
type drain struct {
	in, out *os.File
	done    chan struct{}
}

func newDrain(w io.Writer) (*drain, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	d := &drain{in: in, out: out, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		_, _ = io.Copy(w, out)
	}()
	return d, nil
}

// wait gives those who still hold the pipe a moment to finish.
func (d *drain) wait() {
	_ = d.in.Close()
	select {
	case <-d.done:
	case <-time.After(linger):
	}
}

// close returns when the writer is no longer written to.
func (d *drain) close() {
	d.wait()
	_ = d.out.Close()
	<-d.done
}

// head keeps an answer, and one byte more to show that it was cut.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxAnswer+1-len(*h))]...)
	return len(p), nil
}

// tail keeps the end of what is written.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}
