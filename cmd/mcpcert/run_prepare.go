package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
)

// prepare settles the runner's options. It starts each server once, to learn its tools and to see that it works.
func (c *runCommand) prepare(ctx context.Context) (err error) {
	o := &c.options
	o.Settings, o.Model, o.Version = c.settings.Over(c.config.runSettings()), c.config.Model, version()
	if o.Program, err = os.Executable(); err != nil {
		return fmt.Errorf("finding mcpcert's own path: %w", err)
	}
	if c.certify.suite != "" { // a mistake in it should not wait for the servers
		if c.suite, err = suite.Load(c.certify.suite); err != nil {
			return err
		}
	}
	servers, err := c.servers()
	if err != nil {
		return err
	}
	if err := c.meetServers(ctx, servers); err != nil {
		return err
	}
	o.Labels = c.labels.Or(c.defaultLabels())
	o.Labels.Agent, o.Labels.Release = strings.TrimSpace(o.Labels.Agent), strings.TrimSpace(o.Labels.Release)
	c.warnOfMisspeltAgent(o.Labels.Agent)
	if err := errors.Join(c.chooseTasks(), c.addDistractors()); err != nil {
		return err
	}
	o.Grader = c.config.forAgent(o.Labels.Agent).Grader(c.suite)
	if o.Recording, err = c.recorderOptions(c.privacy); err != nil {
		return err
	}
	o.Recording.Rules.LearnProcess(secretPlaces(servers))
	return nil
}

func (c *runCommand) servers() (map[string]mcpclient.Server, error) {
	switch {
	case len(c.config.Servers) > 0:
		return c.chosenServers(&toolSource{server: c.labels.server}, nil)
	case c.options.Agent.URL != "":
		c.warn("mcpcert.yaml has no servers:, so only the agent's own proxies can record its calls")
		return nil, nil
	}
	return nil, errors.New(`the agent would have no tools; name its servers in mcpcert.yaml, as in ` +
		`servers: {files: {command: [npx, -y, my-server]}, orders: {url: "https://orders.example/mcp"}}`)
}

func (c *runCommand) meetServers(ctx context.Context, servers map[string]mcpclient.Server) error {
	return withServersInScratch(ctx, servers, c.options.Fixture, c.patience,
		func(sessions map[string]*mcpclient.Session, lists []telemetry.ToolList) error {
			for _, list := range lists {
				c.options.Servers = append(c.options.Servers, runner.NewServer(servers[list.Server], sessions[list.Server], list))
			}
			return nil
		})
}

func (c *runCommand) addDistractors() error {
	for _, file := range c.options.Distractors {
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		lists, err := c.readToolFiles(&toolSource{files: []string{file}, server: name})
		if err != nil {
			return fmt.Errorf("a distractor: %w", err)
		}
		if slices.ContainsFunc(c.options.Servers, func(s *runner.Server) bool { return s.Server == name }) {
			return fmt.Errorf("the distractor %s is named after its file, and there is a server %q already", file, name)
		}
		c.options.Servers = append(c.options.Servers, runner.NewDistractor(lists[0]))
	}
	return nil
}

// defaultLabels name what is being certified. With the built-in agent and a lone server, that is the server.
func (c *runCommand) defaultLabels() telemetry.Labels {
	o := &c.options
	switch agents := slices.Collect(maps.Keys(c.config.Agents)); {
	case o.Agent.BuiltIn() && len(o.Servers) == 1:
		return telemetry.Labels{Agent: cmp.Or(o.Servers[0].OwnName, o.Servers[0].Server), Release: o.Servers[0].Version}
	case len(agents) == 1:
		return telemetry.Labels{Agent: agents[0]}
	case o.Agent.BuiltIn():
		return telemetry.Labels{Agent: "built-in"}
	case o.Agent.URL != "":
		endpoint, _ := url.Parse(o.Agent.URL) // it has been checked
		return telemetry.Labels{Agent: endpoint.Hostname()}
	}
	return telemetry.Labels{Agent: filepath.Base(o.Agent.Command[0])}
}

func (c *runCommand) chooseTasks() (err error) {
	if c.suite == nil {
		if c.certify.suite = c.config.forAgent(c.options.Labels.Agent).Suite; c.certify.suite == "" {
			return errors.New("no tasks: give --suite FILE. mcpcert tasks generate writes one from the servers' tools")
		}
		if c.suite, err = suite.Load(c.certify.suite); err != nil {
			return err
		}
	}
	c.options.Tasks = c.suite.Tasks
	if id := c.labels.Task; id != "" {
		if c.options.Tasks = []*suite.Task{c.suite.Task(id)}; c.suite.Task(id) == nil {
			var ids []string
			for _, task := range c.suite.Tasks {
				ids = append(ids, task.ID)
			}
			if near := didyoumean.Closest(id, ids); near != "" {
				ids = []string{near}
			}
			return fmt.Errorf("%s has no task %q; it has %s", c.certify.suite, id, someNames(ids))
		}
	}
	return nil
}

// secretPlaces lists the words and the variables in which the agent and the servers may have been given a secret.
func secretPlaces(servers map[string]mcpclient.Server) (words, variables []string) {
	words, variables = slices.Clone(os.Args), os.Environ()
	for _, server := range servers {
		words = append(append(words, server.Command...), server.URL)
		for _, named := range []map[string]string{server.Env, server.Headers} {
			for name, value := range named {
				variables = append(variables, name+"="+value)
			}
		}
	}
	return words, variables
}
