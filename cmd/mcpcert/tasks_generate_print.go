package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/generate"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

func printGenerated(w io.Writer, result *generate.Result, o generate.Options, needed int) {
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
	if made < needed {
		fmt.Fprintf(w, "The thresholds need %s at one trial each; more trials help only some checks.\n", counted(needed, "task"))
	}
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
