package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

func newCopyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "copy [FILE]",
		Short: "Copy a SQLite store into the store in use",
		Long: `Copy adds every span and certificate of a SQLite store to the store that --store or mcpcert.yaml names. With no
FILE, it copies the store in the data folder, with all that still waits for it in the journal.

The source is left as it is. Copying again, or after an interruption, doubles nothing.`,
		Example: "  mcpcert copy --store clickhouse://mcpcert:secret@db:9000/mcpcert\n  mcpcert copy laptop.db",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, files []string) error { return a.copyStore(cmd.Context(), files) },
	}
}

func (a *app) copyStore(ctx context.Context, files []string) error {
	to, err := a.findStore()
	if err != nil {
		return err
	}
	from := ownPlace(filepath.Dir(to.journal))
	if len(files) > 0 {
		if strings.Contains(files[0], "://") { // it may hold a password, so it is not repeated
			return errors.New("FILE is the SQLite store to copy from; give the URL to copy into with --store")
		}
		if from, err = from.inFile(files[0]); err != nil {
			return err
		}
	}
	if from.address == to.address {
		return errors.New("the store would be copied into itself: name the other one with --store, or in mcpcert.yaml")
	}
	source, err := a.openShipped(ctx, from)
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := os.Stat(from.file); err != nil {
		return fmt.Errorf("there is no store to copy: %w", err)
	}
	target, err := to.open(ctx)
	if err != nil {
		return err
	}
	defer target.Close()

	calls, err := copySpans(ctx, from.file, target)
	if err != nil {
		return err
	}
	// A certificate shields from expiry the runs that are there when it is kept, so these come last.
	certificates, err := source.Certificates(ctx, "", "", 0)
	for i := 0; i < len(certificates) && err == nil; i++ {
		err = target.KeepCertificate(ctx, certificates[i])
	}
	if err == nil {
		fmt.Fprintf(a.stderr, "Copied %s and %s from %s to %s.\n",
			counted(calls, "tool call"), counted(len(certificates), "certificate"), from, to)
	}
	return err
}

func copySpans(ctx context.Context, file string, target telemetry.Store) (calls int, err error) {
	for batch, err := range sqlite.Export(ctx, file) {
		if err == nil {
			err = target.Add(ctx, batch)
		}
		if err != nil {
			return 0, fmt.Errorf("stopped after %s; copying again is safe: %w", counted(calls, "tool call"), err)
		}
		for i := range batch.Calls {
			if batch.Calls[i].IsToolCall() {
				calls++
			}
		}
	}
	return calls, nil
}
