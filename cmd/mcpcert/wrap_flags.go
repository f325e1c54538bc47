package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/clients"
)

// givenFlags returns what was typed or came from a variable, in a form that means the same in any folder.
func givenFlags(flags *pflag.FlagSet) (given clients.Flags, err error) {
	given = clients.Flags{}
	for _, name := range clients.Carried() {
		value := flags.Lookup(name).Value.String()
		switch {
		case value == "" && !flags.Changed(name):
			continue
		case name == "store":
			value, err = storeForClients(value)
		case name == "data" || name == "config":
			value, err = pathForClients(value)
		}
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", name, err)
		}
		given[name] = value
	}
	return given, nil
}

// pathForClients leaves a path that starts with a placeholder to the client.
func pathForClients(path string) (string, error) {
	if path == "" || strings.HasPrefix(path, "$") {
		return path, nil
	}
	return filepath.Abs(path)
}

var (
	passwordInURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)//[^:]*:.+@|(password|token|secret|key)=[^&]`)
	})
	bracedPlaceholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}`) })
)

func storeForClients(url string) (string, error) {
	if file, local := sqlitePath(url); local {
		file, err := pathForClients(file)
		return "sqlite:" + file, err
	}
	if passwordInURL().MatchString(bracedPlaceholder().ReplaceAllString(url, "")) {
		return "", errors.New("the URL has a password, which would show in the client's file and in the list of processes; " +
			"put it under store: in a configuration file that only you can read, and give --config")
	}
	return url, nil
}

// defaultFlags make a proxy that a client starts, elsewhere and with few variables, record where this command reads.
func (a *app) defaultFlags() (flags clients.Flags, err error) {
	place, err := a.findStore()
	if err != nil {
		return nil, err
	}
	flags = clients.Flags{}
	if flags["data"], err = a.dataPath(); err != nil {
		return nil, err
	}
	if a.storeFlag == "" && strings.Contains(a.config.Store.Text, "${") && place.file != "" {
		// Without the variable, the proxy would not start.
		flags["store"] = "sqlite:" + place.file
	}
	flags["config"], err = pathForClients(a.config.path)
	return flags, err
}
