package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/internal/termtext"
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
		Long: `Import reads run objects, one a line, and records each run with the tool calls in its "messages", which are
OpenAI or Anthropic chat messages. The file - is standard input. The flags give the labels that an object lacks.

With --tools, each call's tool and arguments are checked. Imported calls have no timings.

If any line of any file is bad, nothing is imported. Done twice, it changes nothing.`,
		Example: `  mcpcert import --tools tools.json runs.jsonl
  mcpcert import --agent support --release v7 monday.jsonl tuesday.jsonl`,
		RunE: func(cmd *cobra.Command, files []string) error {
			switch {
			case len(files) == 0:
				return errors.New("no file: name one that holds run objects, or - for standard input; see mcpcert import --help")
			case cmd.Flags().Changed("run"):
				return errors.New(`--run cannot label an import: each object gives its own "run"`)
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
	summary := importSummary{flags: f}
	err = a.withStage(ctx, func(stage *journal.Stage) error {
		summary.RunSink = stage
		runs := recorder.NewRuns(&summary, options, tools)
		importer := transcript.Importer{Labels: f.Labels}
		for _, file := range files {
			count, err := a.eachRun(ctx, file, importer.Read, func(run *transcript.Run) error {
				return errors.Join(summary.add(runs.Import(run)), stage.Err())
			})
			if err != nil {
				return err
			}
			if count == 0 {
				summary.empty = append(summary.empty, inputName(file))
			}
		}
		if summary.runs == 0 {
			return fmt.Errorf("%s: there is no run object to import", strings.Join(summary.empty, ", "))
		}
		return nil
	})
	if err == nil {
		summary.print(a.stderr)
	}
	return err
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

// importSummary counts what goes to the stage.
type importSummary struct {
	recorder.RunSink
	flags *importFlags

	runs, ownLabels                     int
	calls, failed, expected, unanswered int
	unlisted, invalid, argumentsUnsure  int
	releases                            []string // the first few
	empty                               []string // files
}

const releasesShown = 5

func (s *importSummary) add(labels telemetry.Labels, err error) error {
	switch {
	case errors.Is(err, recorder.ErrNoAgent) && labels.Release == "":
		return fmt.Errorf(`%w and no "release": add them to the object, or give --agent and --release`, err)
	case errors.Is(err, recorder.ErrNoAgent):
		return fmt.Errorf("%w: add it to the object, or give --agent", err)
	case err != nil:
		return fmt.Errorf("%w: add it to the object, or give --release", err)
	}
	s.runs++
	asked := s.flags.Or(labels)
	if asked.Agent != labels.Agent || asked.Release != labels.Release || asked.Task != labels.Task {
		s.ownLabels++
	}
	release := termtext.Line(labels.Agent+" "+labels.Release, 60)
	if len(s.releases) <= releasesShown && !slices.Contains(s.releases, release) {
		s.releases = append(s.releases, release)
	}
	return nil
}

func (s *importSummary) Call(call *telemetry.Call) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	s.calls++
	count(&s.failed, call.Outcome.Failed() && !call.Expected)
	count(&s.expected, call.Expected)
	count(&s.unanswered, call.Outcome == telemetry.Unknown)
	count(&s.unlisted, call.KnownTool == telemetry.No)
	count(&s.invalid, call.ValidArguments == telemetry.No)
	count(&s.argumentsUnsure, call.KnownTool == telemetry.Yes && call.ValidArguments == telemetry.NotKnown)
	s.RunSink.Call(call)
}

func (s *importSummary) print(w io.Writer) {
	if len(s.releases) > releasesShown {
		s.releases[releasesShown] = "and more"
	}
	fmt.Fprintf(w, "Imported %s of %s, with %s.\n",
		counted(s.runs, "run"), strings.Join(s.releases, ", "), counted(s.calls, "tool call"))
	for _, line := range []struct {
		n          int
		noun, text string
	}{
		{s.failed, "call", "failed"},
		{s.expected, "call", "failed as expected_errors allow"},
		{s.unanswered, "call", "had no result, and so an unknown outcome"},
		{s.unlisted, "call", "named a tool that is not in " + s.flags.tools},
		{s.invalid, "call", "had arguments that miss the tool's schema"},
		{s.argumentsUnsure, "call", "could not be checked: no usable schema, or arguments past the limits"},
		{s.ownLabels, "run", "kept labels that differ from the flags: an object's own come first"},
		{len(s.empty), "file", "held no run object: " + strings.Join(s.empty, ", ")},
	} {
		if line.n > 0 {
			fmt.Fprintf(w, "  %s %s.\n", counted(line.n, line.noun), line.text)
		}
	}
	if s.calls > 0 && s.flags.tools == "" {
		fmt.Fprintln(w, "Tool names and arguments were not checked. To check them, import again with --tools FILE.")
	}
}
