package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpcert/mcpcert/telemetry"
)

// screenfulOfCalls is how many calls a terminal is shown, unless --limit says otherwise.
const screenfulOfCalls = 50

type callsCommand struct {
	*app
	filters filterFlags
	matches matchFlags
	all     bool
	format  format
}

func newCallsCommand(a *app) *cobra.Command {
	c := &callsCommand{app: a}
	cmd := &cobra.Command{
		Use:   "calls",
		Short: "List recorded tool calls",
		Long: fmt.Sprintf(`List recorded tool calls, oldest first. Each leg of a longer call has a line of its own.

A terminal is shown the newest %d, unless --limit says otherwise. A pipe or a file gets them all, and JSON has the
arguments and results as they were recorded.`, screenfulOfCalls),
		Example: `  mcpcert calls --agent support --since 1h
  mcpcert calls --failed --tool create_return --limit 10
  mcpcert calls --slower-than 2s --release v7
  mcpcert calls --run r17 --all
  mcpcert calls --format json | jq .arguments`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), hasLimit(cmd)) },
	}
	c.filters.register(cmd.Flags())
	c.matches.register(cmd.Flags())
	c.format.register(cmd.Flags())
	cmd.Flags().BoolVar(&c.all, "all", false, "every request, not only tool calls")
	return cmd
}

// hasLimit tells --limit 0, which asks for all, from no --limit.
func hasLimit(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("limit") || os.Getenv("MCPCERT_LIMIT") != ""
}

func (c *callsCommand) run(ctx context.Context, limitGiven bool) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()

	out := bufio.NewWriterSize(c.stdout, 64<<10)
	var printer callPrinter = newCallLines(out)
	screenful := false
	if c.format == formatText {
		columns := screenColumns(c.stdout)
		printer = &callTable{out: out, columns: columns}
		if screenful = columns > 0 && !limitGiven; screenful {
			query.Last = screenfulOfCalls
		}
	}
	n, err := printCalls(printer, c.markExpected(store.Calls(ctx, query), query.Failed))
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	switch {
	case n == 0 && c.format == formatText && query == telemetry.CallQuery{All: c.all, Last: query.Last}:
		c.sayNoneRecorded("calls")
	case n == 0 && c.format == formatText:
		c.sayNoneMatch("calls")
	case screenful && n == screenfulOfCalls:
		fmt.Fprintf(c.stderr, "These are the newest %d calls; --limit 0 lists all.\n", n)
	}
	return nil
}

func (c *callsCommand) query() (query telemetry.CallQuery, err error) {
	query.All, query.Last = c.all, c.matches.limit
	if query.Filter, err = c.filters.filter(time.Now()); err == nil {
		query.CallMatch, err = c.matches.match()
	}
	return query, err
}

// markExpected applies the reader's expected_errors, as certify does. Such a call has not failed.
func (c *callsCommand) markExpected(
	calls iter.Seq2[*telemetry.Call, error], onlyFailed bool,
) iter.Seq2[*telemetry.Call, error] {
	return func(yield func(*telemetry.Call, error) bool) {
		for call, err := range calls {
			if err == nil && call.Outcome.Failed() && !call.Expected {
				matches := func(e telemetry.ExpectedError) bool { return e.Matches(call) }
				if call.Expected = slices.ContainsFunc(c.config.expectedErrors(call.Agent), matches); call.Expected && onlyFailed {
					continue
				}
			}
			if !yield(call, err) {
				return
			}
		}
	}
}

type callPrinter interface {
	print(*telemetry.Call) error
	flush() error
}

func printCalls(printer callPrinter, calls iter.Seq2[*telemetry.Call, error]) (n int, err error) {
	for call, err := range calls {
		if err == nil {
			err = printer.print(call)
		}
		if err != nil {
			return n, err
		}
		n++
	}
	return n, printer.flush()
}

// screenColumns returns the width of w, or 0 if it is no terminal.
func screenColumns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}
