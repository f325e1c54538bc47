package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// printCertificate writes the reports' files, then prints. One that fails does not keep the others from being written.
func (a *app) printCertificate(
	ctx context.Context, store telemetry.Store, c *certify.Certificate, options certifyOptions,
) error {
	gather := sync.OnceValues(func() (*report.Dossier, error) { return a.gatherForHTML(ctx, store, c) })
	write := func(w io.Writer, as format) error {
		switch as {
		case formatJSON:
			return report.JSON(w, c)
		case formatMarkdown:
			return report.Markdown(w, c)
		case formatJUnit:
			return report.JUnit(w, c)
		case formatHTML:
			dossier, err := gather()
			if err != nil {
				return err
			}
			return report.HTML(w, dossier)
		default:
			return a.printText(ctx, store, c)
		}
	}
	var failures []error
	for _, path := range options.reports {
		var whole bytes.Buffer
		err := write(&whole, formatOfFile(path))
		if err == nil {
			err = os.WriteFile(path, whole.Bytes(), 0o666)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("--report %q: %w", path, err))
		}
	}
	return errors.Join(append(failures, write(a.stdout, options.format))...)
}

// gatherForHTML grades the example runs as the certificate did. A kept one may have outlived its suite, and another
// suite's grades would contradict it.
func (a *app) gatherForHTML(ctx context.Context, store telemetry.Store, c *certify.Certificate) (*report.Dossier, error) {
	var tasks *suite.Suite
	if c.Suite != nil {
		var err error
		if tasks, err = suite.Load(c.Suite.Path); err != nil || tasks.Digest() != c.Suite.Digest {
			tasks = nil
			fmt.Fprintf(a.stderr, "mcpcert: warning: the suite %s has changed or cannot be read, so the report's "+
				"example runs are not graded against their tasks\n", termtext.Line(c.Suite.Path, 0))
		}
	}
	settings := a.config.forAgent(c.Agent)
	if err := settings.Rules.Compile(); err != nil {
		return nil, err
	}
	grader := settings.Grader(tasks)
	grader.Keys = a.gradingKeys()
	return report.Gather(ctx, store, c, grader)
}

func (a *app) printText(ctx context.Context, store telemetry.Store, c *certify.Certificate) error {
	terminal := a.terminal()
	terminal.UsualSuite = a.config.forAgent(c.Agent).Suite
	if screenColumns(a.stdout) > 0 { // a real message may hold personal data, which must not reach a CI log
		terminal.Example = func(kind certify.ErrorKind) string { return exampleOf(ctx, store, c, kind) }
	}
	return report.Text(a.stdout, c, terminal)
}

// exampleOf returns the message of this kind in the run that is cited for it, or "" if that cannot be read.
func exampleOf(ctx context.Context, store telemetry.Store, c *certify.Certificate, kind certify.ErrorKind) string {
	for call, err := range store.Calls(ctx, telemetry.CallQuery{
		Filter: telemetry.Filter{
			Labels: telemetry.Labels{Agent: c.Agent, Release: c.Release, Run: kind.Run}, Server: kind.Server,
		},
		CallMatch: telemetry.CallMatch{Tool: kind.Tool, Outcome: kind.Outcome},
	}) {
		if err == nil && call.Signature == kind.Signature {
			return call.Error
		}
	}
	return ""
}
