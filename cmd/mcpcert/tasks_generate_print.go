package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/generate"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

func printGenerated(w io.Writer, result *generate.Result, o generate.Options, settings certify.Settings) {
	tools := map[[2]string]bool{}
	for _, list := range o.Lists {
		for _, tool := range list.Tools {
			tools[[2]string{list.Server, tool.Name}] = true
		}
	}
	made := len(result.Suite.Tasks)
	fmt.Fprintf(w, "Made %s for %d of %s.\n", counted(made, "task"),
		len(tools)-len(result.Skipped), counted(len(tools), "tool"))
	if made < o.Count {
		fmt.Fprintf(w, "That is fewer than %d, since no more would differ. Recorded calls would give more values.\n", o.Count)
	}
	for _, why := range certify.TooSmall(settings, result.Suite, 0) {
		fmt.Fprintf(w, "%s.\n", why)
	}
	printLopsided(w, result.Suite)
	printWeak(w, result.Suite)
	for _, skipped := range result.Skipped {
		fmt.Fprintf(w, "No task for %s: %s\n", termtext.Line(skipped.Tool, 100), termtext.Line(skipped.Reason, 300))
	}
	for _, trap := range result.Unset {
		fmt.Fprintf(w, "No task sets the trap %s: these tools do not lend themselves to it.\n", trap)
	}
	if len(result.Untried) > 0 {
		fmt.Fprintf(w, "Values are invented, and could not be tried, in %s (tagged values: invented). "+
			"Check that the server takes them:\n", counted(len(result.Untried), "task"))
		printWrapped(w, idRanges(result.Untried))
	}
}

// printLopsided speaks up when a third of the tools, or fewer, have most of the tasks.
func printLopsided(w io.Writer, s *suite.Suite) {
	counts, total := map[string]int{}, 0
	for _, task := range s.Tasks {
		if tool := task.Tags["tool"]; tool != "" && task.Trap == "" {
			counts[tool]++
			total++
		}
	}
	tools := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(tools, func(a, b string) int { return counts[b] - counts[a] })
	var named []string
	held := 0
	for _, tool := range tools[:min((len(tools)+1)/3, 5)] {
		held += counts[tool]
		named = append(named, fmt.Sprintf("%s (%d)", termtext.Line(tool, 100), counts[tool]))
		if held*5 > total*3 {
			fmt.Fprintf(w, "Most tasks are aimed at %s, so a verdict will say less of the other tools. "+
				"Record calls to those, or write tasks for them.\n", strings.Join(named, ", "))
			return
		}
	}
}

func printWeak(w io.Writer, s *suite.Suite) {
	var ids []string
	for _, task := range s.Tasks {
		if task.Tags["prompt"] == "weak" {
			ids = append(ids, task.ID)
		}
	}
	if len(ids) > 0 {
		fmt.Fprintf(w, "No sound prompt could be made without the tool's name in %s (tagged prompt: weak). "+
			"Rewrite them, or describe the tools better:\n", counted(len(ids), "task"))
		printWrapped(w, idRanges(ids))
	}
}

// idRanges shortens pay-1, pay-2, pay-3 to pay-1..3.
func idRanges(ids []string) (ranges []string) {
	for i := 0; i < len(ids); i++ {
		first := ids[i]
		stem := strings.TrimRight(first, "0123456789")
		n, _ := strconv.Atoi(first[len(stem):])
		for i+1 < len(ids) && ids[i+1] == stem+strconv.Itoa(n+1) {
			i, n = i+1, n+1
		}
		if ids[i] != first {
			first += ".." + strconv.Itoa(n)
		}
		ranges = append(ranges, termtext.Line(first, 100))
	}
	return ranges
}

func printWrapped(w io.Writer, items []string) {
	const width = 110
	line := " "
	for _, item := range items {
		if len(line)+len(item) > width && line != " " {
			fmt.Fprintln(w, line)
			line = " "
		}
		line += " " + item
	}
	fmt.Fprintln(w, line)
}
