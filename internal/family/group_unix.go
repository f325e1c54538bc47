//go:build unix

package family

import (
	"os/exec"
	"syscall"
)

// members is a process group.
type members int

func start(cmd *exec.Cmd) (members, error) {
	cmd.SysProcAttr.Setpgid = true
	if err := startTied(cmd); err != nil {
		return 0, err
	}
	return members(cmd.Process.Pid), nil
}

func (m members) send(s syscall.Signal) bool { return syscall.Kill(-int(m), s) == nil }
func (m members) terminate()                 { m.send(syscall.SIGTERM) }
func (m members) kill()                      { m.send(syscall.SIGKILL) }
func (m members) live() bool                 { return m.send(0) && !m.onlyZombies() }
