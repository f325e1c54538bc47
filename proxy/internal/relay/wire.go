package relay

import (
	"io"
	"net"
	"slices"
)

// wire is the quickest way that the system offers to read and write a connection.
type wire interface {
	io.Reader
	// readReady reads what has come already, which may be nothing. It leaves the connection's end for Read to find.
	readReady(p []byte) (int, error)
	write(parts) error
}

// parts are sent in one call where the connection allows it, so that the reader wakes once. Any may be empty.
type parts [3][]byte

type ordinaryWire struct{ net.Conn }

func (ordinaryWire) readReady([]byte) (int, error) { return 0, nil }

func (w ordinaryWire) write(p parts) error {
	buffers := net.Buffers(slices.DeleteFunc(p[:], func(part []byte) bool { return len(part) == 0 }))
	_, err := buffers.WriteTo(w.Conn)
	return err
}
