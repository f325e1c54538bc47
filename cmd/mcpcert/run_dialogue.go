package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (c *runCommand) warn(format string, args ...any) {
	fmt.Fprintln(c.stderr, "mcpcert: warning:", termtext.Line(fmt.Sprintf(format, args...), 0))
}

// announce says what is about to be done, and what speaks against it.
func (c *runCommand) announce(plan runner.Plan, settings runner.Settings) {
	o := &c.options
	subject := termtext.Line(o.Labels.Agent+", release "+plan.Release, 0)
	if len(plan.Trials) == 0 {
		fmt.Fprintf(c.stderr, "%s: every trial is on record, so nothing is run.\n"+
			"If the agent or a server has changed, give a new --release.\n", subject)
		return
	}
	c.warnOfTasks()
	if c.labels.Task == "" {
		for _, reason := range certify.TooSmall(c.config.forAgent(o.Labels.Agent), c.suite, settings.Trials) {
			c.warn("%s", reason)
		}
	}
	if runner.OnlyMocks(o.Servers) && !c.config.forAgent(o.Labels.Agent).Thresholds["latency_p95"].Off {
		c.warn("a mock's timings never certify latency: unless the release has timed calls to real servers, " +
			"it needs thresholds: {latency_p95: off} to pass")
	}
	if plan.Stale > 0 {
		c.warn("the release has %s made with another command, server or prompt. Those are run again, and the certificate "+
			"counts both; to start afresh, give a new --release", counted(plan.Stale, "trial"))
	}
	if len(settings.Reset.Words) > 0 && settings.Parallel > 1 {
		c.warn("with %d trials at once, one trial's reset must not undo another's work", settings.Parallel)
	}
	if o.Model.API == "" && slices.ContainsFunc(o.Tasks, func(t *suite.Task) bool { return t.User != "" }) {
		c.warn(`with no model: to play the user, the agent is handed each "user" brief as its prompt`)
	}
	fmt.Fprintf(c.stderr, "%s: %s, %s each, %d at once", subject, counted(len(o.Tasks), "task"),
		counted(settings.Trials, "trial"), min(settings.Parallel, len(plan.Trials)))
	if plan.Done > 0 {
		fmt.Fprintf(c.stderr, "; resuming with %s on record", counted(plan.Done, "trial"))
	}
	fmt.Fprintln(c.stderr)
}

// warnOfTasks names the first few mistakes that tasks check would. They stop nothing: a server may add tools later.
func (c *runCommand) warnOfTasks() {
	const few = 5
	var lists []telemetry.ToolList
	for _, server := range c.options.Servers {
		lists = append(lists, server.ToolList)
	}
	mistakes := slices.DeleteFunc(tasks.Check(c.suite, lists, c.options.Grader), func(f tasks.Finding) bool {
		return f.Severity != tasks.Error || c.labels.Task != "" && f.Task != c.labels.Task
	})
	for _, f := range mistakes[:min(len(mistakes), few)] {
		c.warn("%s:%d: task %q: %s", c.certify.suite, f.Line, f.Task, f.Message)
	}
	if len(mistakes) > few {
		c.warn("and %d more such; mcpcert tasks check lists them", len(mistakes)-few)
	}
}

// askAboutWrites gets leave to change state on remote servers. Without it the tasks still run, if they only read.
func (c *runCommand) askAboutWrites(ctx context.Context, trials *runner.Runner) error {
	for _, server := range c.options.Servers {
		tools, needed := server.RemoteWrites(c.options.Grader, c.options.Tasks)
		if guessed := server.RemoteGuesses(c.options.Grader); len(guessed) > 0 && !c.allowWrites {
			c.warn("going by their names alone, these tools of the remote server %s only read: %s", server.Server, someNames(guessed))
		}
		risk := termtext.Line(
			fmt.Sprintf("the agent could change state on the remote server %s, with %s", server.Server, someNames(tools)), 0)
		switch {
		case !c.allowWrites && len(tools) == 0:
		case c.allowWrites || c.confirm(ctx, "In this run "+risk+".\nAllow it?"):
			trials.AllowWrites(server)
		case ctx.Err() != nil:
			return errors.New("interrupted")
		case needed:
			return fmt.Errorf("%s. Give --allow-writes to allow that, or run against mcpcert mock. "+
				"A tool that only reads can be marked read_only under tools: in mcpcert.yaml", risk)
		default:
			c.warn("without --allow-writes, the run stops if the agent tries to change state on the server %s", server.Server)
		}
	}
	return nil
}

// confirm asks a person, if there is one.
func (c *runCommand) confirm(ctx context.Context, question string) bool {
	if file, ok := c.stdin.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return false
	}
	fmt.Fprint(c.stderr, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}

// trialProgress draws a bar on a terminal, and writes a line for each tenth to a log.
type trialProgress struct {
	bar              progressBar
	start            time.Time
	before, done, of int
	cutOff           int
	connected        bool // in some trial, the agent reached a server
}

func newTrialProgress(out io.Writer, plan runner.Plan) *trialProgress {
	p := &trialProgress{
		bar: progressBar{out: out, columns: screenColumns(out)}, start: time.Now(),
		before: plan.Done, done: plan.Done, of: plan.Done + len(plan.Trials),
	}
	p.bar.draw(p.done, p.of, "trials")
	return p
}

func (p *trialProgress) add(ended runner.Ended) {
	const named = 3
	p.connected = p.connected || ended.Connected
	if p.done++; ended.Failure != "" {
		if p.cutOff++; p.cutOff <= named {
			p.bar.clear()
			fmt.Fprintln(p.bar.out, termtext.Line("run "+ended.Run+" was cut off: "+ended.Failure, 0))
		}
	}
	words := "trials"
	if p.cutOff > 0 {
		words += fmt.Sprintf(", %d cut off", p.cutOff)
	}
	each := time.Since(p.start) / time.Duration(p.done-p.before)
	if left := (each * time.Duration(p.of-p.done)).Round(time.Second); left > 0 {
		words += fmt.Sprintf(", about %s left", left)
	}
	if p.bar.columns > 0 {
		p.bar.draw(p.done, p.of, words)
	} else if 10*p.done/p.of > 10*(p.done-1)/p.of {
		fmt.Fprintf(p.bar.out, "%d/%d %s\n", p.done, p.of, words)
	}
}

func (p *trialProgress) finish() { p.bar.clear() }
