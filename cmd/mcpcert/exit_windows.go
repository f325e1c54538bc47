package main

import "os"

// exitAs ends the proxy the way its server ended.
func exitAs(server *os.ProcessState) error { return exitStatus(server.ExitCode()) }
