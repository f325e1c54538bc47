package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/internal/moment"
	"github.com/mcpcert/mcpcert/telemetry"
)

// filterFlags pick the runs that a command reads.
type filterFlags struct {
	labelFlags
	source       telemetry.Source
	since, until string
}

func (f *filterFlags) register(flags *pflag.FlagSet) {
	f.labelFlags.register(flags)
	choiceVar(flags, &f.source, "source", "where the calls came from", telemetry.Sources()...)
	flags.StringVar(&f.since, "since", "", "from this `TIME` on: 24h, 7d, 2026-01-31 or RFC 3339")
	flags.StringVar(&f.until, "until", "", "before this `TIME`, written as for --since")
}

func (f *filterFlags) filter(now time.Time) (telemetry.Filter, error) {
	since, err := moment.Parse(f.since, now)
	if err != nil {
		return telemetry.Filter{}, fmt.Errorf("--since: %w", err)
	}
	until, err := moment.Parse(f.until, now)
	if err != nil {
		return telemetry.Filter{}, fmt.Errorf("--until: %w", err)
	}
	if !since.IsZero() && !until.IsZero() && !since.Before(until) {
		return telemetry.Filter{}, fmt.Errorf("the window is empty: --since is %s, and --until is %s",
			since.Format(time.RFC3339), until.Format(time.RFC3339))
	}
	return telemetry.Filter{Labels: f.Labels, Server: f.server, Source: f.source, Since: since, Until: until}, nil
}

// matchFlags pick calls, or the runs that have such a call.
type matchFlags struct {
	tool       string
	outcome    telemetry.Outcome
	failed     bool
	slowerThan time.Duration
	trace      string
	limit      int
}

func (m *matchFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&m.tool, "tool", "", "calls to the tool of this `NAME`")
	choiceVar(flags, &m.outcome, "outcome", "calls that ended so", telemetry.Outcomes()...)
	flags.BoolVar(&m.failed, "failed", false, "with a failure: the calls that failed, or the runs that have one")
	flags.DurationVar(&m.slowerThan, "slower-than", 0, "calls that took longer than this `DURATION`, such as 500ms")
	flags.StringVar(&m.trace, "trace", "", "calls in the trace of this `ID`")
	flags.IntVar(&m.limit, "limit", 0, "only the newest `N`; 0 for all")
}

func (m *matchFlags) match() (telemetry.CallMatch, error) {
	match := telemetry.CallMatch{Tool: m.tool, Outcome: m.outcome, Failed: m.failed, SlowerThan: m.slowerThan}
	switch {
	case m.limit < 0:
		return match, errors.New("--limit must not be negative; 0 means all")
	case m.slowerThan < 0:
		return match, errors.New("--slower-than must not be negative")
	case m.trace != "":
		var err error
		if match.Trace, err = trace.TraceIDFromHex(m.trace); err != nil {
			return match, fmt.Errorf("--trace: %q is not a trace id, which is 32 lower-case hex digits", m.trace)
		}
	}
	return match, nil
}
