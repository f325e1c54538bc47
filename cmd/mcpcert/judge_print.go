package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcpcert/mcpcert/certify/judge"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (c *judgeCommand) print(s judge.Summary, stopped bool) error {
	if c.format == formatJSON {
		return jsonLines(c.stdout).Encode(s)
	}
	name, in, out := termtext.Line(s.Model, 0), humanize.Comma(s.Tokens.Input), humanize.Comma(s.Tokens.Output)
	form := "Judged %s with %s, as " + telemetry.ModelLabelled + ": %s, %s tokens in and %s out."
	if s.DryRun {
		form = "Would judge %s with %s: %s, about %s tokens in and at most %s out."
	}
	lines := []string{fmt.Sprintf(form, counted(s.Judged, "run"), name, counted(s.Requests, "request"), in, out)}
	about := func(n int, noun, format string) {
		if n > 0 {
			lines = append(lines, fmt.Sprintf(format, counted(n, noun)))
		}
	}
	about(s.AlreadyJudged, "run", "%s had been judged before, and cost nothing.")
	about(s.Cut, "run", "%s had to be cut to fit; context under model: says how much the model can read.")
	about(s.DroppedFaults, "fault", "Dropped from the votes, for citing no call of the run or no known type: %s.")
	about(s.NoRequest, "run", "Skipped %s with no prompt or conversation on record; mcpcert annotate adds that.")
	if stopped {
		about(s.Left, "run", "Not reached: %s.")
	} else {
		about(s.Left, "run", "Beyond the budget: %s. Run it again, or raise --max-runs or --max-tokens.")
	}
	about(len(s.Unjudged), "run", "Left %s unjudged, to be tried again next time:")
	_, err := fmt.Fprintln(c.stdout, strings.Join(append(lines, unjudgedLines(s.Unjudged)...), "\n"))
	return err
}

func unjudgedLines(runs []judge.Unjudged) (lines []string) {
	const few = 10
	for _, run := range runs[:min(len(runs), few)] {
		lines = append(lines, termtext.Line("  "+run.Run+": "+run.Reason, 0))
	}
	if len(runs) > few {
		lines = append(lines, fmt.Sprintf("  and %d more, which --format json lists", len(runs)-few))
	}
	return lines
}

// judgeProgress is what a progress bar says after its count.
func judgeProgress(s judge.Summary) string {
	words := "runs, " + humanize.Comma(s.Tokens.Input+s.Tokens.Output) + " tokens"
	if n := len(s.Unjudged); n > 0 {
		words += fmt.Sprintf(", %d unjudged", n)
	}
	return words
}
