//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// exitAs ends the proxy the way its server ended.
func exitAs(server *os.ProcessState) error {
	status, ok := server.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return exitStatus(server.ExitCode())
	}
	// Go would answer the other signals with a stack dump, or not at all.
	switch s := status.Signal(); s {
	case syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL:
		signal.Reset(s)
		_ = syscall.Kill(os.Getpid(), s)
		time.Sleep(100 * time.Millisecond)
	}
	return exitStatus(128 + int(status.Signal()))
}
