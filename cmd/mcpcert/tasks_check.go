package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

type tasksCheckCommand struct {
	*app
	source toolSource
	agent  string
	trials int
	format format
}

func newTasksCheckCommand(a *app) *cobra.Command {
	c := &tasksCheckCommand{app: a}
	cmd := &cobra.Command{
		Use:   "check [flags] FILE [--tools FILE | --upstream URL | -- COMMAND...]",
		Short: "Find the mistakes in a suite, before it is run",
		Long: `Check holds a suite against its servers' tools. It finds tools and arguments that they do not have and values
that they would refuse. It warns where an agent that does nothing would pass, and when the suite is too small
ever to pass.

With no source of tools it asks the servers in mcpcert.yaml, else reads the tool lists on record. No tool is called.
Exit status: 1 if there is an error, 0 if there are only warnings.`,
		Example: `  mcpcert tasks check support.yaml
  mcpcert tasks check support.yaml --tools tools.json --trials 3
  mcpcert tasks check files.yaml -- npx -y @modelcontextprotocol/server-filesystem /srv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) || args[0] == "" {
				return errors.New("check takes one suite's FILE; a server's command goes after --")
			}
			return c.run(cmd.Context(), args[0], args[1:])
		},
	}
	c.source.register(cmd.Flags())
	cmd.Flags().StringVar(&c.agent, "agent", "", "go by the settings and the recorded tools of the agent with this `NAME`")
	cmd.Flags().IntVar(&c.trials, "trials", 0, "also check that `K` trials of each task are enough")
	c.format.register(cmd.Flags())
	return cmd
}

func (c *tasksCheckCommand) run(ctx context.Context, file string, command []string) error {
	if c.trials < 0 {
		return errors.New("--trials must be 1 or more")
	}
	graders, err := c.newGraders(file)
	if err != nil {
		return err
	}
	grader, err := graders.of(c.agent)
	if err != nil {
		return err
	}
	lists, err := c.listTools(ctx, &c.source, command)
	if errors.Is(err, errNoToolSource) {
		lists, err = c.listsOnRecord(ctx)
	}
	if err != nil {
		return err
	}
	findings := tasks.Check(grader.Suite, lists, grader)
	for _, why := range certify.TooSmall(c.config.forAgent(c.agent), grader.Suite, c.trials) {
		findings = append(findings, tasks.Finding{
			Check: "too_small", Severity: tasks.Warning, Message: why,
			Fix: "add what is lacking (mcpcert tasks generate writes tasks), or ease the threshold in mcpcert.yaml",
		})
	}
	if err := c.print(file, grader.Suite, findings); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, isSuiteError) {
		return exitStatus(exitFail)
	}
	return nil
}

func isSuiteError(f tasks.Finding) bool { return f.Severity == tasks.Error }

// listsOnRecord returns what each server listed last, and says so.
func (c *tasksCheckCommand) listsOnRecord(ctx context.Context) (lists []telemetry.ToolList, err error) {
	store, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	last := map[string][]telemetry.Tool{}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: c.agent}}
	for note, err := range store.Notes(ctx, telemetry.NoteTools, filter) {
		if err != nil {
			return nil, fmt.Errorf("reading tool lists: %w", err)
		}
		var tools []telemetry.Tool
		if (c.source.server == "" || note.Server == c.source.server) && json.Unmarshal(note.Body, &tools) == nil {
			last[note.Server] = tools
		}
	}
	for _, server := range slices.Sorted(maps.Keys(last)) {
		lists = append(lists, telemetry.ToolList{Server: server, Tools: last[server]})
	}
	if len(lists) == 0 {
		fmt.Fprintf(c.stderr, "Tools and arguments were not checked, since no tool list is on record; %v.\n", errNoToolSource)
	} else {
		fmt.Fprintf(c.stderr, "Going by the tools on record, of %s.\n", counted(len(lists), "server"))
	}
	return lists, nil
}

func (c *tasksCheckCommand) print(file string, s *suite.Suite, findings []tasks.Finding) error {
	if c.format == formatJSON {
		encoder := jsonLines(c.stdout)
		for _, finding := range findings {
			if err := encoder.Encode(finding); err != nil {
				return err
			}
		}
		return nil
	}
	var text strings.Builder
	counts := map[tasks.Severity]int{}
	for _, f := range joinIdleTasks(findings, len(s.Tasks)) {
		counts[f.Severity]++
		place := file
		if f.Task != "" {
			place, f.Message = fmt.Sprintf("%s:%d", file, f.Line), fmt.Sprintf("task %.60q: %s", f.Task, f.Message)
		}
		fmt.Fprintf(&text, "%s: %s: %s [%s]\n    %s\n",
			place, f.Severity, termtext.Line(f.Message, 0), f.Check, termtext.Line(f.Fix, 0))
	}
	_, err := fmt.Fprintf(c.stdout, "%s%s: %s, %s.\n", &text, counted(len(s.Tasks), "task"),
		counted(counts[tasks.Error], "error"), counted(counts[tasks.Warning], "warning"))
	return err
}

// joinIdleTasks makes one finding of all the tasks that an idle agent passes, since it is their share that matters.
func joinIdleTasks(findings []tasks.Finding, of int) (joined []tasks.Finding) {
	var ids []string
	var idle tasks.Finding
	for _, f := range findings {
		if f.Check == tasks.IdlePasses {
			ids, idle = append(ids, f.Task), f
		} else {
			joined = append(joined, f)
		}
	}
	if len(ids) == 0 {
		return joined
	}
	idle.Task = ""
	idle.Message += fmt.Sprintf(" %d of the %s: %s", len(ids), counted(of, "task"), strings.Join(ids, ", "))
	return append(joined, idle)
}
