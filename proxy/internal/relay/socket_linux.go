package relay

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// quickSocket reads and writes without telling the runtime, since a socket of package net never blocks. Told, it keeps
// waking its monitor, and hands the processor to another thread whenever a write takes some microseconds.
type quickSocket struct {
	conn          *net.TCPConn
	raw           syscall.RawConn
	reads, writes transfer
}

// transfer is a read or a write under way. It is kept, so that none allocates.
type transfer struct {
	step  func(fd uintptr) (over bool)
	bytes []byte
	flags uintptr
	done  int
	errno syscall.Errno
}

func quicken(conn net.Conn) wire {
	tcp, plain := conn.(*net.TCPConn)
	if !plain {
		return ordinaryWire{conn}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return ordinaryWire{conn}
	}
	s := &quickSocket{conn: tcp, raw: raw}
	s.reads.step, s.writes.step = s.reads.read, s.writes.write
	return s
}

// call makes the calls of sockets, which cost less than those of all files.
func (t *transfer) call(number, fd uintptr) {
	rest := t.bytes[t.done:]
	for t.errno = syscall.EINTR; t.errno == syscall.EINTR; {
		var n uintptr
		n, _, t.errno = syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)), t.flags, 0, 0)
		if t.errno == 0 {
			t.done += int(n)
		}
	}
}

func (t *transfer) read(fd uintptr) bool {
	t.call(unix.SYS_RECVFROM, fd)
	if t.errno == syscall.EAGAIN && t.flags&unix.MSG_DONTWAIT != 0 {
		t.errno = 0
	}
	return t.errno != syscall.EAGAIN
}

func (t *transfer) write(fd uintptr) bool {
	for t.errno = 0; t.errno == 0 && t.done < len(t.bytes); {
		t.call(unix.SYS_SENDTO, fd)
	}
	return t.errno != syscall.EAGAIN
}

func (s *quickSocket) Read(p []byte) (int, error) {
	n, err := s.run(&s.reads, "read", s.raw.Read, p, 0)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *quickSocket) readReady(p []byte) (int, error) {
	return s.run(&s.reads, "read", s.raw.Read, p, unix.MSG_DONTWAIT)
}

func (s *quickSocket) write(first, rest []byte) error {
	flags := uintptr(unix.MSG_NOSIGNAL)
	if len(rest) > 0 {
		flags |= unix.MSG_MORE
	}
	_, err := s.run(&s.writes, "write", s.raw.Write, first, flags)
	if err == nil {
		_, err = s.run(&s.writes, "write", s.raw.Write, rest, unix.MSG_NOSIGNAL)
	}
	return err
}

func (s *quickSocket) run(t *transfer, name string, poll func(func(uintptr) bool) error, p []byte, flags uintptr,
) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t.bytes, t.flags, t.done = p, flags, 0
	err := poll(t.step)
	if t.bytes = nil; err == nil && t.errno != 0 {
		err = &net.OpError{
			Op: name, Net: "tcp", Source: s.conn.LocalAddr(), Addr: s.conn.RemoteAddr(), Err: os.NewSyscallError(name, t.errno),
		}
	}
	return t.done, err
}
