package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/generate"
	"github.com/mcpcert/mcpcert/certify/source"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

type generateFlags struct {
	tools      toolSource
	code       string
	agent      string
	count      int
	seed       uint64
	curveballs bool
	noProbe    bool
	noRecorded bool
	noModel    bool
}

const maxGeneratedTasks = 10_000

func newTasksGenerateCommand(a *app) *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate [flags] [--tools FILE | --upstream URL | --source DIR | -- COMMAND]",
		Short: "Print a suite of tasks made from a server's tools",
		Long: `Generate prints a suite with tasks aimed at each tool, and tasks that set the four traps. With no source of
tools, it asks the servers in mcpcert.yaml.

Values come from recorded calls, from the schemas, and from what a running server's read-only tools return. No tool that
changes state is called. Standard error names the tools that got no task, and the tasks that rest on invented values.`,
		Example: `  mcpcert tasks generate -- npx -y @modelcontextprotocol/server-filesystem /tmp/scratch > suite.yaml
  mcpcert tasks generate --tools tools.json --count 300 --seed 7 > suite.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("what is %q? Give a file with --tools, a folder with --source, or a command after --", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, command []string) error {
			if cmd.Flags().Changed("count") && (f.count < 1 || f.count > maxGeneratedTasks) {
				return fmt.Errorf("--count must be from 1 to %d", maxGeneratedTasks)
			}
			return a.generateTasks(cmd.Context(), &f, command)
		},
	}
	flags := cmd.Flags()
	f.tools.register(flags)
	flags.StringVar(&f.code, "source", "", "read the tools from the Go, Python or TypeScript code in `DIR`")
	flags.StringVar(&f.agent, "agent", "", "use the settings and the recorded calls of the agent with this `NAME`")
	flags.IntVar(&f.count, "count", 0,
		"make `N` tasks, and one for each tool at least (default twice what the thresholds need)")
	flags.Uint64Var(&f.seed, "seed", 1, "another `NUMBER` gives another suite")
	flags.BoolVar(&f.curveballs, "curveballs", false, "add tasks in which a tool fails, stalls, answers empty or vanishes")
	flags.BoolVar(&f.noProbe, "no-probe", false, "call no tool, not even one that only reads")
	flags.BoolVar(&f.noRecorded, "no-recorded", false, "take no values from recorded calls")
	flags.BoolVar(&f.noModel, "no-model", false, "write seeded tasks, even if mcpcert.yaml names a model")
	return cmd
}

func (a *app) generateTasks(ctx context.Context, f *generateFlags, command []string) error {
	settings := a.config.forAgent(f.agent)
	needed := certify.TasksNeeded(settings)
	o := generate.Options{Count: f.count, Seed: f.seed, Curveballs: f.curveballs, ReadsOnly: settings.Grader(nil).ReadsOnly}
	write := func(sessions map[string]*mcpclient.Session, lists []telemetry.ToolList) (err error) {
		if o.Lists = lists; f.count == 0 {
			o.Count = min(2*needed, maxGeneratedTasks) // room for a good agent's few slips
		}
		if sessions != nil && !f.noProbe {
			o.Probe = probeOf(sessions)
		}
		if !f.noRecorded {
			if o.Recorded, err = a.successfulCalls(ctx, f.agent); err != nil {
				return fmt.Errorf("%w; --no-recorded does without the store", err)
			}
		}
		result, err := a.makeSuite(ctx, f, o)
		if err != nil {
			return err
		}
		if err := result.Suite.WriteYAML(a.stdout); err != nil {
			return err
		}
		printGenerated(a.stderr, result, o, settings)
		return nil
	}
	if f.code == "" {
		return a.withSessions(ctx, &f.tools, command, write)
	}
	found, err := a.readSource(f, command)
	if err != nil {
		return err
	}
	o.Prompts = found.Prompts
	return write(nil, found.Lists)
}

// makeSuite is the one place that chooses how the tasks are written.
func (a *app) makeSuite(ctx context.Context, f *generateFlags, o generate.Options) (*generate.Result, error) {
	if a.config.Model.API != "" && !f.noModel {
		return a.writeWithModel(ctx, o)
	}
	return generate.Tasks(ctx, o)
}

func (a *app) readSource(f *generateFlags, command []string) (*source.Found, error) {
	if len(f.tools.files) > 0 || f.tools.upstream != "" || len(command) > 0 {
		return nil, errors.New("give only one of --source DIR, --tools FILE, --upstream URL and -- COMMAND")
	}
	found, err := source.Read(f.code)
	if err != nil {
		return nil, fmt.Errorf("--source: %w", err)
	}
	for _, problem := range found.Unread {
		fmt.Fprintln(a.stderr, "Could not read", termtext.Line(problem.String(), 300))
	}
	if !slices.ContainsFunc(found.Lists, func(list telemetry.ToolList) bool { return len(list.Tools) > 0 }) {
		return nil, fmt.Errorf("--source: no tool is defined in the Go, Python or TypeScript code of %s", f.code)
	}
	if f.tools.server != "" && len(found.Lists) == 1 {
		found.Lists[0].Server = f.tools.server
	}
	return found, nil
}

func probeOf(sessions map[string]*mcpclient.Session) func(context.Context, string, string, json.RawMessage) (
	json.RawMessage, error,
) {
	return func(ctx context.Context, server, tool string, arguments json.RawMessage) (json.RawMessage, error) {
		return sessions[server].Call(ctx, tool, arguments)
	}
}

// successfulCalls returns each tool's latest calls with different arguments, oldest first. A suite's own runs are left
// out, or generating again after a run would give another suite.
func (a *app) successfulCalls(ctx context.Context, agent string) ([]*telemetry.Call, error) {
	const latest, perTool = 50_000, 50
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	query := telemetry.CallQuery{Last: latest}
	query.Agent, query.Outcome = agent, telemetry.OK
	var tools [][2]string
	byTool := map[[2]string][]*telemetry.Call{}
	for call, err := range store.Calls(ctx, query) {
		if err != nil {
			return nil, err
		}
		if call.Source == telemetry.Suite || call.Source == telemetry.Mock {
			continue
		}
		key := [2]string{call.Server, call.Tool}
		if byTool[key] == nil {
			tools = append(tools, key)
		}
		kept := slices.DeleteFunc(byTool[key], func(c *telemetry.Call) bool { return c.Arguments == call.Arguments })
		byTool[key] = append(kept[max(len(kept)+1-perTool, 0):], new(*call))
	}
	var calls []*telemetry.Call
	for _, key := range tools {
		calls = append(calls, byTool[key]...)
	}
	return calls, nil
}
