package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

type importFlags struct {
	labelFlags
	tools   string
	privacy privacyFlags
}

func newImportCommand(a *app) *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import [flags] FILE...",
		Short: "Record runs that were made without the proxy",
		Long: `Import records runs with their tool calls. It tells by itself which of these a file holds:

  run objects, one a line, whose "messages" are OpenAI or Anthropic chat messages
  OTLP JSON with GenAI or MCP spans; give all the files of a run in one command
  the results of tau-bench or tau2-bench

The file - is standard input. The flags give the labels that a file lacks. With --tools, each call's tool and
arguments are checked. Only spans have the timings of calls.

If any line of any file is bad, nothing is imported. Done twice, it changes nothing.`,
		Example: `  mcpcert import --tools tools.json runs.jsonl
  mcpcert import --agent support --release v7 monday.jsonl tuesday.jsonl
  mcpcert import traces/*.json`,
		RunE: func(cmd *cobra.Command, files []string) error {
			switch {
			case len(files) == 0:
				return errors.New("no file: name one that holds runs, or - for standard input; see mcpcert import --help")
			case cmd.Flags().Changed("run"):
				return errors.New("--run cannot label an import: each run has its own id")
			}
			return a.importRuns(cmd.Context(), &f, files)
		},
	}
	f.register(cmd.Flags())
	_ = cmd.Flags().MarkHidden("run")
	cmd.Flags().StringVar(&f.tools, "tools", "", "`FILE` with the tools that the agent had, as a server lists them")
	f.privacy.register(cmd.Flags())
	return cmd
}

func (a *app) importRuns(ctx context.Context, f *importFlags, files []string) error {
	tools, err := a.readTools(f.tools)
	if err != nil {
		return err
	}
	options, err := a.recorderOptions(f.privacy)
	if err != nil {
		return err
	}
	options.Labels, options.Server = f.Labels, f.server
	place, err := a.findStore()
	if err != nil {
		return err
	}
	summary := importSummary{flags: f, runs: newImportedRuns()}
	err = a.withStage(ctx, func(stage *journal.Stage) error {
		summary.RunSink = stage
		runs := recorder.NewRuns(&summary, options, tools)
		return a.readImports(ctx, files, &summary, func(run *transcript.Run) error {
			labels, err := runs.Import(run)
			if err != nil {
				return missingLabel(err, labels, run.Format)
			}
			summary.add(run, labels)
			return cmp.Or(stage.Err(), ctx.Err())
		})
	})
	if err == nil {
		summary.print(a.stderr)
		summary.warnOfAge(a.stderr, a.settleRetention(place))
	}
	return err
}

func (a *app) readImports(
	ctx context.Context, files []string, summary *importSummary, take func(*transcript.Run) error,
) error {
	importer := transcript.Importer{Labels: summary.flags.Labels}
	for _, file := range files {
		spans := importer.Spans()
		count, err := a.eachRun(ctx, file, importer.Read, take)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if count == 0 && importer.Spans() == spans {
			summary.empty = append(summary.empty, inputName(file))
		}
	}
	var err error
	switch summary.unusedSpans, err = importer.Finish(take); {
	case err != nil || len(summary.runs.byID) > 0:
		return err
	case summary.unusedSpans > 0:
		return fmt.Errorf("there is no run to import: of %s, none is a tool call, an agent's work or a conversation in "+
			"OpenTelemetry's conventions for GenAI and MCP", counted(summary.unusedSpans, "span"))
	}
	return fmt.Errorf("%s: there is no run to import", strings.Join(summary.empty, ", "))
}

func missingLabel(err error, labels telemetry.Labels, format transcript.Format) error {
	lack, them, flags := "", "it", "--release"
	if errors.Is(err, recorder.ErrNoAgent) {
		if flags = "--agent"; labels.Release == "" {
			lack, them, flags = ` and no "release"`, "them", "--agent and --release"
		}
	}
	if format == transcript.RunObjects {
		return fmt.Errorf("%w%s: add %s to the object, or give %s", err, lack, them, flags)
	}
	return fmt.Errorf("%w%s: this %s file does not name %s, so give %s", err, lack, format, them, flags)
}

func (a *app) readTools(file string) ([]telemetry.Tool, error) {
	if file == "" {
		return nil, nil
	}
	input, err := a.openInput(file)
	if err != nil {
		return nil, fmt.Errorf("--tools: %w", err)
	}
	defer input.Close()
	return transcript.ReadTools(input, inputName(file))
}
