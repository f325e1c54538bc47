//go:build unix && !linux

package family

import "os/exec"

func startTied(cmd *exec.Cmd) error { return cmd.Start() }

// onlyZombies need not look: these systems reap an orphan at once.
func (members) onlyZombies() bool { return false }
