//go:build unix

package relay

import (
	"net"
	"syscall"
	"time"
)

// quietCheck returns a check, which does not wait, of whether a socket is open with nothing to read.
func quietCheck(socket net.Conn) func(idle time.Duration) bool {
	var raw syscall.RawConn
	if file, ok := socket.(syscall.Conn); ok {
		raw, _ = file.SyscallConn()
	}
	var (
		room [1]byte
		err  error
	)
	peek := func(fd uintptr) { _, _, err = syscall.Recvfrom(int(fd), room[:], syscall.MSG_PEEK) }
	return func(time.Duration) bool { return raw != nil && raw.Control(peek) == nil && err == syscall.EAGAIN }
}
