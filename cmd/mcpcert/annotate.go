package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

func newAnnotateCommand(a *app) *cobra.Command {
	var privacy privacyFlags
	cmd := &cobra.Command{
		Use:   "annotate [FILE]",
		Short: "Add to runs what a proxy cannot see",
		Long: `Annotate reads run objects, one a line, from FILE or from standard input: a run's prompt, answer or whole
conversation, its task, your own verdict, its cost and its tags. Only "run" is required, and a later object overrides
only the fields that it gives. Tool calls in "messages" are left out, since the proxy has them.

If any line is bad, nothing is recorded. Done twice, it changes nothing.`,
		Example: `  echo '{"run": "r1", "task": "return-boots", "answer": "Your refund is on its way."}' | mcpcert annotate
  mcpcert annotate conversations.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			return a.annotate(cmd.Context(), append(files, "-")[0], privacy)
		},
	}
	privacy.register(cmd.Flags())
	return cmd
}

func (a *app) annotate(ctx context.Context, file string, privacy privacyFlags) error {
	options, err := a.recorderOptions(privacy)
	if err != nil {
		return err
	}
	var objects int
	err = a.withStage(ctx, func(stage *journal.Stage) (err error) {
		runs := recorder.NewRuns(stage, options, nil)
		objects, err = a.eachRun(ctx, file, transcript.Read, func(run *transcript.Run) error {
			runs.Annotate(run)
			return stage.Err()
		})
		return err
	})
	if err == nil {
		fmt.Fprintf(a.stderr, "Recorded %s from %s.\n", counted(objects, "run object"), inputName(file))
	}
	return err
}

// eachRun gives the run objects of a file to take, and counts them. An error names the file and the line.
func (a *app) eachRun(
	ctx context.Context, file string, read func(io.Reader, string) iter.Seq2[*transcript.Run, error],
	take func(*transcript.Run) error,
) (int, error) {
	input, err := a.openInput(file)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	count := 0
	for run, err := range read(input, inputName(file)) {
		if err != nil {
			return 0, err
		}
		if err := take(run); err != nil {
			return 0, fmt.Errorf("%s:%d: %w", inputName(file), run.Line, err)
		}
		if count++; ctx.Err() != nil {
			return 0, ctx.Err()
		}
	}
	return count, nil
}

// openInput opens a file, or standard input for "-".
func (a *app) openInput(file string) (io.ReadCloser, error) {
	if file == "-" {
		return io.NopCloser(a.stdin), nil
	}
	return os.Open(file)
}

func inputName(file string) string {
	if file == "-" {
		return "stdin"
	}
	return file
}

func counted(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
