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
// waking its monitor, and hands the processor to another thread whenever a write takes some microseconds. It makes the
// calls of sockets, which cost less than those of all files.
type quickSocket struct {
	conn *net.TCPConn
	raw  syscall.RawConn

	// The read and the write under way are kept, so that none allocates.
	receiving reception
	sending   sending
}

type reception struct {
	step  func(fd uintptr) (over bool)
	into  []byte
	waits bool
	n     int
	errno syscall.Errno
}

type sending struct {
	step    func(fd uintptr) (over bool)
	left    parts
	vectors [len(parts{})]unix.Iovec
	errno   syscall.Errno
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
	s.receiving.step, s.sending.step = s.receiving.receive, s.sending.send
	return s
}

func (s *quickSocket) Read(p []byte) (int, error) {
	n, err := s.read(p, true)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *quickSocket) readReady(p []byte) (int, error) { return s.read(p, false) }

func (s *quickSocket) read(p []byte, waits bool) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	r := &s.receiving
	r.into, r.waits, r.n = p, waits, 0
	err := s.raw.Read(r.step)
	r.into = nil
	return r.n, s.failure("read", err, r.errno)
}

func (r *reception) receive(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&r.into[0])), uintptr(len(r.into)),
			0, 0, 0)
		switch r.errno = errno; errno {
		case syscall.EINTR:
			continue
		case syscall.EAGAIN:
			r.errno = 0
			return !r.waits
		case 0:
			r.n = int(n)
		}
		return true
	}
}

func (s *quickSocket) write(p parts) error {
	w := &s.sending
	w.left, w.errno = p, 0
	err := s.raw.Write(w.step)
	w.left, w.vectors = parts{}, [len(p)]unix.Iovec{}
	return s.failure("write", err, w.errno)
}

func (w *sending) send(fd uintptr) bool {
	for {
		vectors := w.vectors[:0]
		for _, part := range w.left {
			if len(part) > 0 {
				vectors = append(vectors, unix.Iovec{Base: &part[0]})
				vectors[len(vectors)-1].SetLen(len(part))
			}
		}
		if len(vectors) == 0 {
			return true
		}
		switch n, errno := sendVectors(fd, vectors); errno {
		case 0:
			w.advance(int(n))
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		default:
			w.errno = errno
			return true
		}
	}
}

func sendVectors(fd uintptr, vectors []unix.Iovec) (n uintptr, errno syscall.Errno) {
	if only := vectors[0]; len(vectors) == 1 {
		n, _, errno = syscall.RawSyscall6(unix.SYS_SENDTO, fd, uintptr(unsafe.Pointer(only.Base)), uintptr(only.Len),
			unix.MSG_NOSIGNAL, 0, 0)
		return n, errno
	}
	message := unix.Msghdr{Iov: &vectors[0]}
	message.SetIovlen(len(vectors))
	n, _, errno = syscall.RawSyscall(unix.SYS_SENDMSG, fd, uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
	return n, errno
}

func (w *sending) advance(sent int) {
	for i, part := range w.left {
		n := min(sent, len(part))
		w.left[i], sent = part[n:], sent-n
	}
}

func (s *quickSocket) failure(operation string, err error, errno syscall.Errno) error {
	if err != nil || errno == 0 {
		return err
	}
	return &net.OpError{
		Op: operation, Net: "tcp", Source: s.conn.LocalAddr(), Addr: s.conn.RemoteAddr(),
		Err: os.NewSyscallError(operation, errno),
	}
}
