package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/internal/termtext"
)

type health string

const (
	healthy  health = "ok"
	worrying health = "warn"
	broken   health = "fail"
)

// diagnosis is one thing that doctor looked at.
type diagnosis struct {
	Check   string `json:"check"`
	Status  health `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// examination collects diagnoses under the name of the current check.
type examination struct {
	*app
	check string
	found []diagnosis
}

func (e *examination) note(status health, fix, format string, args ...any) {
	e.found = append(e.found, diagnosis{Check: e.check, Status: status, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func (e *examination) ok(format string, args ...any) { e.note(healthy, "", format, args...) }

func newDoctorCommand(a *app) *cobra.Command {
	var as format
	var patience time.Duration
	var unreadable configError
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say what to fix",
		Long: `Doctor checks the configuration and its suites, each of its servers, the data folder, the store, the journal's
backlog, and the recording of the last seven days. It starts or dials each server to list its tools, and calls none.

Exit status: 0 if nothing is broken, though there may be warnings; 1 if something is.`,
		Example: "  mcpcert doctor\n  mcpcert doctor --config prod.yaml --format json",
		Args:    cobra.NoArgs,
		// A broken configuration is a finding here, and no reason to stop.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := a.prepare(cmd)
			if errors.As(err, &unreadable) {
				a.config, err = &config{}, nil
			}
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			e := &examination{app: a}
			e.examineConfig(unreadable.error)
			e.examineServers(cmd.Context(), patience)
			if unreadable.error == nil || a.storeFlag != "" { // else it is not known which store is meant
				e.examineStore(cmd.Context())
			}
			if err := printDiagnoses(a.stdout, e.found, as); err != nil {
				return err
			}
			if slices.ContainsFunc(e.found, func(d diagnosis) bool { return d.Status == broken }) {
				return exitStatus(exitFail)
			}
			return nil
		},
	}
	as.register(cmd.Flags())
	cmd.Flags().DurationVar(&patience, "timeout", 30*time.Second, "how long a server may take to answer (`DURATION`)")
	return cmd
}

func printDiagnoses(w io.Writer, found []diagnosis, as format) (err error) {
	marks := map[health]string{healthy: "✓", worrying: "!", broken: "✗"}
	for _, d := range found {
		if as == formatJSON {
			err = errors.Join(err, jsonLines(w).Encode(d))
			continue
		}
		fmt.Fprintf(w, "%s %-13s  %s\n", marks[d.Status], d.Check, termtext.Line(d.Message, 400))
		if d.Fix != "" {
			fmt.Fprintf(w, "%17s→ %s\n", "", termtext.Line(d.Fix, 0))
		}
	}
	return err
}
