package relay

import (
	"io"
	"net"
)

// wire is the quickest way that the system offers to read and write a connection.
type wire interface {
	io.Reader
	// readReady reads what has come already, which may be nothing. It leaves the connection's end for Read to find.
	readReady(p []byte) (int, error)
	// write sends two parts as one.
	write(first, rest []byte) error
}

type ordinaryWire struct{ net.Conn }

func (ordinaryWire) readReady([]byte) (int, error) { return 0, nil }

func (w ordinaryWire) write(first, rest []byte) (err error) {
	if len(rest) == 0 {
		_, err = w.Write(first)
	} else {
		_, err = (&net.Buffers{first, rest}).WriteTo(w.Conn)
	}
	return err
}
