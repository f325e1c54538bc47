package inferred

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// Claude Desktop starts each server through its helper, disclaimer.
var launchers = []string{"sh", "bash", "zsh", "dash", "fish", "disclaimer"}

func inspect(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	// A shell that leads its own group on a terminal is a person's, or a script that a person ran: the client.
	interactive := int(info.Eproc.Pgid) == pid && info.Eproc.Tpgid > 0
	return process{
		parent:   int(info.Eproc.Ppid),
		started:  fmt.Sprint(info.Proc.P_starttime.Nano()),
		launcher: !interactive && slices.Contains(launchers, unix.ByteSliceToString(info.Proc.P_comm[:])),
	}, nil
}
