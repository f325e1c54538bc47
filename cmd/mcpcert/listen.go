package main

import (
	"cmp"
	"fmt"
	"net"
	"strings"
)

// splitAddress reads a host and a port, or a port alone.
func splitAddress(address string) (host, port string, ok bool) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	return host, port, err == nil && port != "" && strings.Trim(port, "0123456789") == ""
}

// listen opens the address that a flag gave. A bare port is on loopback: every interface has to be asked for.
func listen(flag, address string) (net.Listener, error) {
	host, port, ok := splitAddress(address)
	if !ok {
		return nil, fmt.Errorf("%s: write a port, or a host and a port, such as 127.0.0.1:8080", flag)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}
