//go:build !linux

package relay

import (
	"io"
	"net"
)

func quicken(conn net.Conn) io.ReadWriter { return conn }
