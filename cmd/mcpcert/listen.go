package main

import (
	"cmp"
	"fmt"
	"net"
	"strings"
)

// listen opens the address that a flag gave. A bare port is on loopback: every interface has to be asked for.
func listen(flag, address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" {
		return nil, fmt.Errorf("%s: write a port, or a host and a port, such as 127.0.0.1:8080", flag)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}
