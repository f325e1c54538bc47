// Package family starts a process so that it can be ended together with all that it starts.
package family

import (
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Family is a process and its descendants: a job on Windows, and elsewhere a process group, which a member can leave.
// Its methods may be called at once, and more than once.
type Family struct {
	mu      sync.Mutex
	members members
	killed  bool // the system may since have given the family's number to another
}

// Start starts cmd, out of reach of the terminal's Ctrl-C. The caller waits for cmd as usual, and in the end calls
// Kill or End. On Linux and Windows the process dies with this one.
func Start(cmd *exec.Cmd) (*Family, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	started, err := start(cmd)
	if err != nil {
		return nil, err
	}
	return &Family{members: started}, nil
}

// terminate asks every member to end, by SIGTERM. Windows cannot ask, and kills them.
func (f *Family) terminate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.killed {
		f.members.terminate()
	}
}

// Kill ends every member at once.
func (f *Family) Kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.killed {
		f.killed = true
		f.members.kill()
	}
}

// End terminates the family, and kills what is left of it after grace. It returns as soon as no member lives.
func (f *Family) End(grace time.Duration) {
	f.terminate()
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; f.lives() && time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
	}
	f.Kill()
}

func (f *Family) lives() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.killed && f.members.live()
}
