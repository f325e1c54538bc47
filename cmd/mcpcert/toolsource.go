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
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// toolSource is where a command finds tools: [--tools FILE | --upstream URL | -- COMMAND], else under servers:.
type toolSource struct {
	files    []string
	upstream string
	headers  []string
	server   string
	patience time.Duration
}

const defaultListPatience = time.Minute

var errNoToolSource = errors.New(
	"say where the tools are: --tools FILE, --upstream URL, -- COMMAND, or servers: in mcpcert.yaml")

func (s *toolSource) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.files, "tools", nil, "a `FILE` of one server's tools, such as a tools/list result (repeatable)")
	flags.StringVar(&s.upstream, "upstream", "", "the `URL` of a server to ask for its tools")
	flags.StringArrayVar(&s.headers, "header", nil, "a `HEADER` for --upstream, as \"Name: value\" (repeatable)")
	flags.StringVar(&s.server, "server", "", "the server's `NAME`: picks one of servers:, or names the one given")
	flags.DurationVar(&s.patience, "list-timeout", defaultListPatience,
		"how long a server may take to start and list its tools (`DURATION`)")
}

func (s *toolSource) check(command []string) error {
	switch ways := min(len(s.files), 1) + min(len(s.upstream), 1) + min(len(command), 1); {
	case ways > 1:
		return errors.New("give only one of --tools FILE, --upstream URL and -- COMMAND")
	case len(s.headers) > 0 && s.upstream == "":
		return errors.New("--header goes with --upstream")
	case len(s.files) > 1 && s.server != "":
		return errors.New("--server names one server, but each --tools FILE is a server, named after its file")
	case s.patience < 0:
		return errors.New("--list-timeout must be positive")
	}
	return nil
}

// listTools returns the tools of each server, as it lists them: a name may repeat, and a schema may be invalid.
func (a *app) listTools(ctx context.Context, src *toolSource, command []string) (lists []telemetry.ToolList, err error) {
	err = a.withSessions(ctx, src, command, func(_ map[string]*mcpclient.Session, listed []telemetry.ToolList) error {
		lists = listed
		return nil
	})
	return lists, err
}

// withSessions gives use the lists of tools, and the open sessions by their list's Server: nil where the tools are
// in files. A lone file's Server is empty unless --server names it.
func (a *app) withSessions(ctx context.Context, src *toolSource, command []string,
	use func(map[string]*mcpclient.Session, []telemetry.ToolList) error,
) error {
	if err := src.check(command); err != nil {
		return err
	}
	if len(src.files) > 0 {
		lists, err := a.readToolFiles(src)
		if err != nil {
			return err
		}
		return use(nil, lists)
	}
	servers, err := a.chosenServers(src, command)
	if err != nil {
		return err
	}
	return withServersInScratch(ctx, servers, a.config.runSettings().Fixture, cmp.Or(src.patience, defaultListPatience), use)
}

// withServersInScratch is withOpenServers with a folder for {scratch}, as a trial would have.
func withServersInScratch(ctx context.Context, servers map[string]mcpclient.Server, fixture string, patience time.Duration,
	use func(map[string]*mcpclient.Session, []telemetry.ToolList) error,
) error {
	scratch, err := os.MkdirTemp("", "mcpcert-scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := runner.MakeScratch(scratch, fixture); err != nil {
		return err
	}
	placed := make(map[string]mcpclient.Server, len(servers))
	for name, server := range servers {
		placed[name] = server.InScratch(scratch)
	}
	return withOpenServers(ctx, placed, patience, use)
}

func (a *app) readToolFiles(src *toolSource) ([]telemetry.ToolList, error) {
	var lists []telemetry.ToolList
	for _, file := range src.files {
		input, err := a.openInput(file)
		if err != nil {
			return nil, fmt.Errorf("--tools: %w", err)
		}
		list := telemetry.ToolList{Server: src.server}
		list.Tools, err = transcript.ReadToolsAsListed(input, inputName(file))
		if err = errors.Join(err, input.Close()); err != nil {
			return nil, err
		}
		if len(src.files) > 1 {
			list.Server = strings.TrimSuffix(filepath.Base(inputName(file)), filepath.Ext(file))
		}
		if slices.ContainsFunc(lists, func(l telemetry.ToolList) bool { return l.Server == list.Server }) {
			return nil, fmt.Errorf("--tools: two files would both name the server %q; rename one", list.Server)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

// chosenServers returns the servers to ask. One whose key is empty takes the name that it gives itself.
func (a *app) chosenServers(src *toolSource, command []string) (map[string]mcpclient.Server, error) {
	switch {
	case len(command) > 0:
		return map[string]mcpclient.Server{src.server: {Command: command}}, nil
	case src.upstream != "":
		headers, err := remoteHeaders("--upstream", src.upstream, "--header", src.headers)
		return map[string]mcpclient.Server{src.server: {URL: src.upstream, Headers: headers}}, err
	case len(a.config.Servers) == 0:
		return nil, errNoToolSource
	case src.server == "":
		return a.configuredServers()
	}
	settings, known := a.config.Servers[src.server]
	if !known {
		return nil, fmt.Errorf("%s has no server %q; it has %s", a.config.path, src.server,
			strings.Join(slices.Sorted(maps.Keys(a.config.Servers)), ", "))
	}
	server, err := a.expandServer(settings)
	return map[string]mcpclient.Server{src.server: server}, err
}

// remoteHeaders checks a flag's URL and reads its headers. Its errors quote nothing, since either may hold a key.
func remoteHeaders(urlFlag, address, headerFlag string, written []string) (map[string]string, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://", urlFlag)
	}
	headers := map[string]string{}
	for _, header := range written {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf(`%s must read "Name: value"`, headerFlag)
		}
		headers[name] = strings.TrimSpace(value)
	}
	return headers, nil
}

// expandServer points a server that is mcpcert mock at the store that this command was given.
func (a *app) expandServer(settings mcpclient.Settings) (mcpclient.Server, error) {
	server, err := settings.Expand()
	if err != nil || !slices.Contains(server.Command, "mock") ||
		strings.TrimSuffix(filepath.Base(server.Command[0]), ".exe") != "mcpcert" {
		return server, err
	}
	if a.dataFlag != "" && server.Env["MCPCERT_DATA"] == "" {
		server.Env["MCPCERT_DATA"], err = filepath.Abs(a.dataFlag)
	}
	if a.storeFlag != "" && server.Env["MCPCERT_STORE"] == "" {
		server.Env["MCPCERT_STORE"] = a.storeFlag
	}
	return server, err
}

// configuredServers returns every entry of servers:, with its variables' values and any {scratch} still in place.
func (a *app) configuredServers() (map[string]mcpclient.Server, error) {
	servers := make(map[string]mcpclient.Server, len(a.config.Servers))
	for _, name := range slices.Sorted(maps.Keys(a.config.Servers)) {
		server, err := a.expandServer(a.config.Servers[name])
		if err != nil {
			return nil, fmt.Errorf("server %s: %w", name, err)
		}
		servers[name] = server
	}
	return servers, nil
}
