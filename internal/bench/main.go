// Bench measures mcpcert: beside other proxies, on large stores, and over time. It reads /proc, so it runs on Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `usage: bench COMMAND [flags]; -h lists a command's flags

  compare   mcpcert beside other proxies, over HTTP and stdio
  scale     certify, calls and import on a store, and on one ten times as large
  soak      a long run at a steady rate
  hold      keep load on a URL, to profile what is there
  serve     the upstream server, for hold
  relay     one of the Go proxies that compare starts`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A command declares its flags, and returns what to do once they are parsed.
type (
	command func(*flag.FlagSet) action
	action  func(ctx context.Context, out io.Writer) error
)

func run(ctx context.Context, args []string, out io.Writer) error {
	commands := map[string]command{
		"compare": compareCommand, "scale": scaleCommand, "soak": soakCommand,
		"hold": holdCommand, "serve": serveCommand, "relay": relayCommand,
	}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New(usage)
	}
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	act := commands[args[0]](flags)
	_ = flags.Parse(args[1:]) // it exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("%s takes only flags, not %q", args[0], flags.Arg(0))
	}
	return act(ctx, out)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
