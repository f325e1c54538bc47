//go:build unix

package relay

import (
	"net"
	"syscall"
	"time"
)

// quiet reports whether a socket is open with nothing to read, without waiting.
func quiet(socket net.Conn, _ time.Duration) (nothing bool) {
	file, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
		nothing = err == syscall.EAGAIN
	})
	return nothing
}
