package mcpclient

import "os/exec"

// Windows has no process groups: what a server started has only the end of its input to go by.
func ownFamily(*exec.Cmd) {}
func endFamily(*exec.Cmd) {}
