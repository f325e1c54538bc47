package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/clients"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// sayLine prints a line that holds text of a client's file.
func (a *app) sayLine(format string, args ...any) {
	fmt.Fprintln(a.stdout, termtext.Line(fmt.Sprintf(format, args...), 0))
}

func serverTitle(s clients.Server) string {
	if s.Project != "" {
		return termtext.Line(s.Name, 80) + " in " + termtext.Line(s.Project, 200)
	}
	return termtext.Line(s.Name, 80)
}

var changeWords = map[clients.State]string{
	clients.Wrapped: "wrapped", clients.Updated: "updated", clients.Unwrapped: "unwrapped",
}

func (a *app) printServers(servers []clients.Server, dryRun bool, unchanged string) {
	for _, s := range servers {
		title := serverTitle(s)
		switch {
		case s.State == clients.Unchanged:
			a.sayLine("%s: %s", title, unchanged)
		case s.State == clients.Remote:
			a.sayLine("%s: remote, left as it is", title)
		case s.State == clients.Unfit:
			a.sayLine("%s (line %d): left as it is, since %s", title, s.Line, s.Reason)
		case dryRun:
			a.sayLine("%s (line %d): would be %s", title, s.Line, changeWords[s.State])
			a.printChange("command", showWords(s.Before[:1]), showWords(s.After[:1]))
			a.printChange("args", showArgs(s.Before[1:], s.HasArgs), showArgs(s.After[1:], s.HasArgs))
		default:
			a.sayLine("%s: %s", title, changeWords[s.State])
		}
	}
}

func (a *app) printChange(key, before, after string) {
	if before != after {
		a.sayLine("  - %s: %s", key, before)
		a.sayLine("  + %s: %s", key, after)
	}
}

// showArgs leaves out the server's own arguments, which never change and often hold a token.
func showArgs(words []string, more bool) string {
	shown := showWords(words)
	if more {
		shown = strings.TrimPrefix(shown+", …", ", ")
	}
	return "[" + shown + "]"
}

func showWords(words []string) string {
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = strconv.Quote(withoutSecrets(word))
	}
	return strings.Join(shown, ", ")
}

func withoutSecrets(text string) string { return new(redact.Redactor).Text(text, false) }

// printDestinations goes by the flags that each entry now has, since an earlier wrap may have set them.
func (a *app) printDestinations(servers []clients.Server) {
	var places [][3]string
	names := map[[3]string][]string{}
	for _, s := range servers {
		if s.State == clients.Unfit || s.State == clients.Remote {
			continue
		}
		place := [3]string{s.Flags["data"], s.Flags["store"], s.Flags["config"]}
		if names[place] == nil {
			places = append(places, place)
		}
		names[place] = append(names[place], serverTitle(s))
	}
	for _, place := range places {
		proxy, whose := &app{dataFlag: place[0], storeFlag: place[1], configFlag: place[2], stdout: a.stdout}, "Calls"
		if len(places) > 1 {
			whose = "Calls of " + strings.Join(names[place], ", ")
		}
		fmt.Fprintln(a.stdout)
		proxy.printDestination(whose)
	}
}

func (a *app) printDestination(whose string) {
	if slices.ContainsFunc([]string{a.dataFlag, a.storeFlag, a.configFlag}, clients.HasPlaceholder) {
		flags := clients.Flags{"data": a.dataFlag, "store": a.storeFlag, "config": a.configFlag}
		a.sayLine("%s go where the client makes this lead: %s", whose, withoutSecrets(strings.Join(flags.Args(), " ")))
		return
	}
	var place storePlace
	var err error
	if a.config, err = loadConfig(a.configFlag, false); err == nil {
		place, err = a.findStore()
	}
	if err != nil {
		a.sayLine("%s go nowhere, since the proxy will not start: %v", whose, err)
		a.sayLine("Wrap again with another --config or --store, or with an empty one to take it out.")
		return
	}
	a.sayLine("%s go to %s. To see them:", whose, place)
	a.sayLine("  %s", a.terminal().Command("calls"))
	if a.storeFlag == "" && strings.Contains(a.config.Store.Text, "${") {
		a.sayLine(`The store in %s names a variable, and clients pass few on. Add it to each server's "env", or the proxy `+
			"may not start.", a.config.path)
	}
}

// printWhatIsNotCarried names the settings that hold here, but that a proxy started by the client will not have.
func (a *app) printWhatIsNotCarried(servers []clients.Server) {
	lacksConfig := func(s clients.Server) bool {
		return s.State != clients.Unfit && s.State != clients.Remote && s.Flags["config"] == ""
	}
	if a.config.path != "" && slices.ContainsFunc(servers, lacksConfig) {
		a.sayLine("The proxy will not read %s, privacy settings included. For that, wrap with --config %[1]s.", a.config.path)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		flag, ours := strings.CutPrefix(name, "MCPCERT_")
		if flag = strings.ToLower(flag); ours && value != "" && flag != "server" && !strings.HasPrefix(flag, "test_") &&
			!slices.Contains(clients.Carried(), flag) {
			a.sayLine(`%s was not written into the file. If the proxy needs it, add it to each server's "env".`, name)
		}
	}
	if strings.Contains(a.config.Privacy.AnonymousKey.Text, "${") {
		a.sayLine(`The anonymous_key in %s names a variable. Add that to each server's "env".`, a.config.path)
	}
}

func (a *app) printEnding(path string, servers []clients.Server, dryRun bool) {
	fmt.Fprintln(a.stdout)
	switch {
	case !slices.ContainsFunc(servers, func(s clients.Server) bool { return changeWords[s.State] != "" }):
		a.sayLine("Nothing to change in %s.", path)
	case dryRun:
		a.sayLine("This was a dry run: %s is as it was.", path)
	default:
		a.sayLine("Changed %s. Restart the client for it to take effect.", path)
	}
}

func proxyCommandLine(program string, args ...string) string {
	return report.Terminal{Program: []string{program, "proxy"}}.Command(args...)
}
