package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/telemetry"
)

type certificatesCommand struct {
	*app
	agent, release string
	limit          int
	format         format
}

func newCertificatesCommand(a *app) *cobra.Command {
	c := &certificatesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "certificates [ID | latest]",
		Short: "List kept certificates, or print one again",
		Long: `Certificates lists the certificates that certify has kept, the newest first. Given an id, the start of one, or
"latest", it prints that certificate as it was made. The exit status does not depend on the verdict.`,
		Example: `  mcpcert certificates --agent support
  mcpcert certificates 3f9a1c
  mcpcert certificates latest --agent support --release v7 --format json
  mcpcert certificates 3f9a1c --format html > report.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	cmd.Flags().StringVar(&c.agent, "agent", "", "the agent's `NAME`")
	cmd.Flags().StringVar(&c.release, "release", "", "the agent's `RELEASE`")
	cmd.Flags().IntVar(&c.limit, "limit", 0, "list only the newest `N`; 0 for all")
	c.format.registerForCertificate(cmd.Flags())
	return cmd
}

func (c *certificatesCommand) run(ctx context.Context, args []string) error {
	switch {
	case c.limit < 0:
		return errors.New("--limit must not be negative; 0 means all")
	case len(args) == 0 && c.format != formatText && c.format != formatJSON:
		return fmt.Errorf("--format %s is for one certificate: give its id, or latest", c.format)
	case len(args) == 1 && args[0] == "latest":
		c.limit, args[0] = 1, "" // every id starts with ""
	case len(args) == 1:
		c.limit = 0
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	kept, err := store.Certificates(ctx, c.agent, c.release, c.limit)
	if err != nil {
		return fmt.Errorf("listing certificates: %w", err)
	}
	if len(args) == 0 {
		return c.list(kept)
	}
	certificate, err := pickCertificate(kept, args[0])
	if err != nil {
		return err
	}
	return c.printCertificate(ctx, store, certificate, certifyOptions{format: c.format})
}

func pickCertificate(kept []telemetry.KeptCertificate, id string) (*certify.Certificate, error) {
	if len(kept) == 0 {
		return nil, errors.New("no such certificate is kept; mcpcert certify makes one")
	}
	kept = slices.DeleteFunc(kept, func(k telemetry.KeptCertificate) bool { return !strings.HasPrefix(k.ID, id) })
	if len(kept) != 1 {
		return nil, fmt.Errorf("%d certificates have an id that starts with %q; mcpcert certificates lists them",
			len(kept), id)
	}
	return certify.FromKept(kept[0])
}

func (c *certificatesCommand) list(kept []telemetry.KeptCertificate) error {
	if len(kept) == 0 {
		fmt.Fprintln(c.stderr, "Found no certificate; mcpcert certify makes one.")
		return nil
	}
	if c.format == formatText {
		return report.List(c.stdout, kept, c.terminal())
	}
	lines := jsonLines(c.stdout)
	for _, k := range kept {
		if err := lines.Encode(k.JSON); err != nil {
			return err
		}
	}
	return nil
}
