package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/certify/report"
)

var mayHoldPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\?|//.*:.*@`) })

// terminal says how to print for a person, and how they would start another command on the same data.
func (a *app) terminal() report.Terminal {
	terminal := report.Terminal{Colour: colourful(a.stdout), Program: program(os.Args[0])}
	if a.dataFlag != "" {
		terminal.Flags = append(terminal.Flags, "--data", a.dataFlag)
	}
	if a.storeFlag != "" && !mayHoldPassword().MatchString(a.storeFlag) {
		terminal.Flags = append(terminal.Flags, "--store", a.storeFlag)
	}
	if a.configFlag != "" {
		terminal.Flags = append(terminal.Flags, "--config", a.configFlag)
	}
	return terminal
}

// program returns the words that start mcpcert as it was started this time.
func program(started string) []string {
	switch {
	case strings.TrimSuffix(filepath.Base(started), ".exe") != "mcpcert":
		return nil
	case strings.Contains(started, "go-build"): // go run's folder, and its cache
		return []string{"go", "run", "./cmd/mcpcert"}
	}
	return []string{started}
}
