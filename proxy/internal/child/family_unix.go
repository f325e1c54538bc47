//go:build unix

package child

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// family is the server's process group.
type family struct {
	group    int
	signals  chan os.Signal
	watchdog *exec.Cmd
	lifeline io.Closer
}

func newCommand(command []string) (*exec.Cmd, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd, cmd.Err
}

// newPipe is os.Pipe without the runtime's poller, through which each message would wake two threads instead of one.
func newPipe() (read, write *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1"), nil
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	f := &family{signals: make(chan os.Signal, 8)}
	// SIGPIPE is caught only so that a write to a dead client fails instead of killing the proxy.
	caught := []os.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE}
	for _, s := range caught {
		if !signal.Ignored(s) {
			signal.Notify(f.signals, s)
		}
	}
	if err := cmd.Start(); err != nil {
		signal.Stop(f.signals)
		return nil, err
	}
	f.group = cmd.Process.Pid
	f.startWatchdog()
	go func() {
		for s := range f.signals {
			if number, ok := s.(syscall.Signal); ok && number != unix.SIGPIPE {
				f.send(number)
			}
		}
	}()
	return f, nil
}

// startWatchdog leaves a shell that kills the group when the proxy's end of a pipe closes, since SIGKILL cannot be
// passed on. Where there is no shell, the server has only the end of its input to go by.
func (f *family) startWatchdog() {
	watchdog := exec.Command("/bin/sh", "-c", `read line; kill -s KILL -- "-$1"`, "mcpcert-watchdog", strconv.Itoa(f.group))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if lifeline, err := watchdog.StdinPipe(); err == nil && watchdog.Start() == nil {
		f.watchdog, f.lifeline = watchdog, lifeline
	}
}

func (f *family) send(s syscall.Signal) bool { return unix.Kill(-f.group, s) == nil }
func (f *family) terminate()                 { f.send(unix.SIGTERM) }
func (f *family) kill()                      { f.send(unix.SIGKILL) }

// end stops what the server left in its group. The caller's own signals stay caught, so that a client's impatient
// SIGTERM does not cut short the last of the recording.
func (f *family) end(drained <-chan struct{}) {
	if f.send(unix.SIGTERM) {
		select {
		case <-drained:
		case <-time.After(grace):
		}
		// A zombie counts as a member until someone reaps it, so this wait is short.
		for range 25 {
			if time.Sleep(10 * time.Millisecond); !f.send(0) {
				break
			}
		}
		f.kill()
	}
	if f.watchdog != nil {
		_ = f.watchdog.Process.Kill()
		_ = f.watchdog.Wait()
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGPIPE)
	signal.Stop(f.signals)
	close(f.signals)
}

// hungUp reports whether w is a pipe or a socket that nobody reads any more.
func hungUp(w io.Writer) (gone bool) {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		poll := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		_, err := unix.Poll(poll, 0)
		gone = err == nil && poll[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	})
	return gone
}
