//go:build linux || darwin

// Command chdb makes a ClickHouse server, for tests, of the library that holds ClickHouse's whole engine:
//
//	chdb LIBRARY FOLDER [OPTION...]
//
// It runs until its standard input ends, as it does when the test that started it dies, and then deletes the folder.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const serveForEver = `SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
	SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null`

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: chdb LIBRARY FOLDER [OPTION...]")
		os.Exit(2)
	}
	library, folder := os.Args[1], os.Args[2]
	lifeline, err := putTerminalOnStdin()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		discard(folder)
		os.Exit(0)
	}()
	args := []string{"clickhouse", "--interactive", "--path=" + filepath.Join(folder, "data"), "--query=" + serveForEver}
	fmt.Fprintln(os.Stderr, serve(library, append(args, os.Args[3:]...)))
	os.Exit(1)
}

// putTerminalOnStdin returns the standard input that was. Unless the engine runs interactively, it aborts when any
// connection fails, as on a wrong password or a reset; a real server goes on.
func putTerminalOnStdin() (*os.File, error) {
	old, err := unix.Dup(unix.Stdin)
	if err != nil {
		return nil, err
	}
	terminal, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	return os.NewFile(uintptr(old), "stdin"), unix.Dup2(terminal, unix.Stdin)
}

// discard moves the folder first, so that the engine, which is still running, can put nothing more into it.
func discard(folder string) {
	if gone := folder + ".gone"; os.Rename(folder, gone) == nil {
		_ = os.RemoveAll(gone)
	}
	_ = os.RemoveAll(folder)
}

// serve returns only when the engine fails.
func serve(library string, args []string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return err
	}
	var (
		handleSignals func(enabled int32)
		run           func(argc int32, argv **byte) uintptr
		errorOf       func(result uintptr) string
	)
	purego.RegisterLibFunc(&handleSignals, handle, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&run, handle, "chdb_query_cmdline")
	purego.RegisterLibFunc(&errorOf, handle, "chdb_result_error")

	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i] = &append([]byte(arg), 0)[0]
	}
	handleSignals(0)
	result := run(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	return errors.New("ClickHouse ended: " + errorOf(result))
}
