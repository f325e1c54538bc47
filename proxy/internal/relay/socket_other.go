//go:build !linux

package relay

import "net"

func quicken(conn net.Conn) wire { return ordinaryWire{conn} }
