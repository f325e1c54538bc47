package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// importSummary counts what goes to the stage, as the store will: a run once, with its latest calls.
type importSummary struct {
	recorder.RunSink
	flags *importFlags

	runs        *importedRuns
	latest      importCounts // of the calls since the last run
	releases    []string     // the first few
	empty       []string     // files
	unusedSpans int
}

type importCount int

const (
	importedCalls importCount = iota
	failedCalls
	expectedErrors
	unansweredCalls
	unlistedCalls
	invalidCalls
	uncheckedCalls
	unsettledCalls
	callsWithoutArguments
	// The counts from here on are of runs.
	cutOffRuns
	repeatedRuns
	ownLabelRuns
	importCountsInAll
)

type importCounts [importCountsInAll]int32

func (c *importCounts) count(which importCount, holds bool) {
	if holds {
		c[which]++
	}
}

const releasesShown = 5

func (s *importSummary) Call(call *telemetry.Call) {
	s.RunSink.Call(call)
	c := &s.latest
	c.count(failedCalls, call.Outcome.Failed() && !call.Expected)
	c.count(expectedErrors, call.Expected)
	c.count(unansweredCalls, call.Outcome == telemetry.Unknown)
	if call.Outcome == telemetry.Continued {
		return // a call counts by its last leg
	}
	c[importedCalls]++
	c.count(unlistedCalls, call.KnownTool == telemetry.No)
	c.count(invalidCalls, call.ValidArguments == telemetry.No)
	c.count(uncheckedCalls, call.KnownTool == telemetry.Yes && call.ValidArguments == telemetry.NotKnown)
	c.count(unsettledCalls, call.KnownTool == telemetry.NotKnown)
}

// add counts a run after its calls.
func (s *importSummary) add(run *transcript.Run, labels telemetry.Labels) {
	earlier, end, repeated := s.runs.get(labels.Run)
	counts, object := s.latest, &run.Object
	s.latest = importCounts{}
	if object.Messages == nil && len(run.Calls) == 0 {
		copy(counts[:cutOffRuns], earlier[:])
	}
	for _, call := range run.Calls {
		counts.count(callsWithoutArguments, call.Span != nil && call.Span.Arguments.Cut && call.Arguments == nil &&
			call.Span.Method == telemetry.MethodToolCall)
	}
	if counts[cutOffRuns] = earlier[cutOffRuns]; object.Finished != nil {
		counts[cutOffRuns] = 0
		counts.count(cutOffRuns, !*object.Finished)
	}
	counts.count(repeatedRuns, repeated)
	asked := s.flags.Or(labels)
	counts.count(ownLabelRuns, asked.Agent != labels.Agent || asked.Release != labels.Release || asked.Task != labels.Task)
	if object.Time != nil {
		end = uint32(min(max(object.Time.Add(*cmp.Or(object.Duration, new(time.Duration))).Unix(), 1), math.MaxUint32))
	}
	s.runs.set(labels.Run, counts, end)

	release := termtext.Line(labels.Agent+" "+labels.Release, 60)
	if len(s.releases) <= releasesShown && !slices.Contains(s.releases, release) {
		s.releases = append(s.releases, release)
	}
}

func (s *importSummary) print(w io.Writer) {
	var total [importCountsInAll]int
	for _, run := range s.runs.byID {
		for which, n := range s.runs.counts[run.counts] {
			total[which] += int(n)
		}
	}
	if len(s.releases) > releasesShown {
		s.releases[releasesShown] = "and more"
	}
	fmt.Fprintf(w, "Imported %s of %s, with %s.\n",
		counted(len(s.runs.byID), "run"), strings.Join(s.releases, ", "), counted(total[importedCalls], "tool call"))
	for _, line := range []struct {
		n          int
		noun, text string
	}{
		{total[failedCalls], "call", "failed"},
		{total[expectedErrors], "call", "failed as expected_errors allow"},
		{total[unansweredCalls], "call", "had no result, and so an unknown outcome"},
		{total[unlistedCalls], "call", "named a tool that is not in " + cmp.Or(s.flags.tools, "the server's list")},
		{total[invalidCalls], "call", "had arguments that miss the tool's schema"},
		{total[callsWithoutArguments], "call", "came with no arguments on record, so a task cannot check them"},
		{total[uncheckedCalls], "call", "could not be checked: no usable schema, or arguments missing or past the limits"},
		{total[cutOffRuns], "run", "did not finish"},
		{total[repeatedRuns], "run", "came more than once: the later fields and calls hold"},
		{total[ownLabelRuns], "run", "kept labels that differ from the flags: a run's own come first"},
		{s.unusedSpans, "span", "held no tool call and no conversation"},
		{len(s.empty), "file", "held no run: " + strings.Join(s.empty, ", ")},
	} {
		if line.n > 0 {
			fmt.Fprintf(w, "  %s %s.\n", counted(line.n, line.noun), line.text)
		}
	}
	if total[unsettledCalls] > 0 && s.flags.tools == "" {
		fmt.Fprintln(w, "Tool names and arguments were not checked. To check them, import again with --tools FILE.")
	}
}

// warnOfAge takes a retention of zero for one that only the store knows.
func (s *importSummary) warnOfAge(w io.Writer, keep retention) {
	which := "the store's"
	if keep == 0 {
		keep, which = defaultRetention, "the default"
	}
	old, before := 0, time.Now().Add(-time.Duration(keep)).Unix()
	for _, run := range s.runs.byID {
		if run.end != 0 && int64(run.end) < before {
			old++
		}
	}
	if old > 0 {
		fmt.Fprintf(w, "Warning: %s ended longer ago than %s retention of %s, and will go at the next pruning.\n"+
			"To keep old runs, set a longer one now: mcpcert prune --retention AGE, or off.\n", counted(old, "run"), which, keep)
	}
}
