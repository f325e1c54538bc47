//go:build unix

package mcpclient

import (
	"os/exec"
	"syscall"
)

// ownFamily gives a server a process group, so that endFamily reaches all that it starts.
func ownFamily(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func endFamily(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
