package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/benchmark"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

func newTasksImportCommand(a *app) *cobra.Command {
	var tools string
	cmd := &cobra.Command{
		Use:   "import [flags] FILE...",
		Short: "Print a suite of a benchmark's tasks",
		Long: `Import prints a suite made of the tasks of tau-bench, tau2-bench or MCPHallu, and says on standard error what it
could not carry over. It tells the benchmark by itself. A result file will do, since it holds its tasks.

Of the actions that tau-bench and tau2-bench list, only those that change state are expected. Which do is told by
mcpcert.yaml, else by the hints in --tools, else by the tool's name.`,
		Example: "  mcpcert tasks import --tools tools.json results.json > airline.yaml",
		RunE: func(_ *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("no file: name one that holds tasks, or - for standard input; see mcpcert tasks import --help")
			}
			return a.importTasks(files, tools)
		},
	}
	cmd.Flags().StringVar(&tools, "tools", "", "`FILE` with the tools as a server lists them, for their readOnlyHint")
	return cmd
}

func (a *app) importTasks(files []string, toolsFile string) error {
	tools, err := a.readTools(toolsFile)
	if err != nil {
		return err
	}
	hints := map[string]telemetry.Fact{}
	for _, tool := range tools {
		hints[tool.Name] = tool.Annotations.ReadOnly
	}
	settings := a.config.forAgent("")
	grader, guesses := settings.Grader(nil), map[string]bool{}
	tasks := benchmark.Tasks{Reads: func(tool string) bool {
		reads, guessed := grader.Reads(tool, hints[tool])
		if guessed {
			guesses[tool] = reads
		}
		return reads
	}}
	for _, file := range files {
		if err := a.readTasks(&tasks, file); err != nil {
			return err
		}
	}
	if len(tasks.Suite.Tasks) == 0 {
		return fmt.Errorf("%s: there is no task to import", strings.Join(files, ", "))
	}
	if err := tasks.Suite.WriteYAML(a.stdout); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Imported %s of %s.\n", counted(len(tasks.Suite.Tasks), "task"), strings.Join(tasks.Names, " and "))
	for _, loss := range tasks.Losses() {
		fmt.Fprintf(a.stderr, "  %s: %s.\n", counted(loss.Tasks, "task"), loss.What)
	}
	printGuesses(a.stderr, guesses)
	return nil
}

func (a *app) readTasks(tasks *benchmark.Tasks, file string) error {
	input, err := a.openInput(file)
	if err != nil {
		return err
	}
	defer input.Close()
	return tasks.Read(input, inputName(file))
}

func printGuesses(w io.Writer, reads map[string]bool) {
	if len(reads) == 0 {
		return
	}
	names := map[bool][]string{}
	for _, tool := range slices.Sorted(maps.Keys(reads)) {
		names[reads[tool]] = append(names[reads[tool]], termtext.Line(tool, 80))
	}
	fmt.Fprintln(w, "These effects were guessed from names. To settle them, give --tools FILE, or read_only in mcpcert.yaml.")
	if len(names[true]) > 0 {
		fmt.Fprintf(w, "  Only read: %s.\n", strings.Join(names[true], ", "))
	}
	if len(names[false]) > 0 {
		fmt.Fprintf(w, "  Change state: %s.\n", strings.Join(names[false], ", "))
	}
}
