package family

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// parentThread runs functions on a thread that lasts as long as the program. Linux sends Pdeathsig when the thread
// that started a process ends, and Go may end any other.
var parentThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for do := range work {
			do()
		}
	}()
	return work
})

// startTied starts a process that dies with this one.
func startTied(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	parentThread() <- func() { started <- cmd.Start() }
	return <-started
}

// onlyZombies reports whether all of the group have exited. In a container there may be nobody to reap them.
func (m members) onlyZombies() bool {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return false
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, err := syscall.Getpgid(pid); err != nil || group != int(m) {
			continue
		}
		// The state follows the name, which is in brackets and may hold anything.
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z")) {
			return false
		}
	}
	return true
}
