// Package console serves the pages on which people read certificates and review runs, and the same data as JSON.
package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Options connect the console to a store. Their functions may be called at once.
type Options struct {
	// Store returns the store, with what waited in the journal shipped. The console never closes it.
	Store func(context.Context) (telemetry.Store, error)
	// Request says how to certify the release that a filter names, with its agent's suite and settings.
	Request func(telemetry.Filter) (certify.Request, error)
	// Record keeps a note, and returns once the store has it.
	Record func(context.Context, *telemetry.Note) error
	// Schedule, unless nil, says when the next night is due, and what keeps the last one from being done, if anything.
	Schedule func() (next time.Time, trouble error)
	// Metrics, unless nil, is served at /metrics.
	Metrics http.Handler

	// Token is what a browser signs in with, and a program sends as a bearer. With none, only requests to loopback's own
	// names are answered.
	Token   string
	Zone    *time.Location // that times are shown in; nil means the machine's
	Version string
	Log     *slog.Logger
}

type console struct {
	Options
	routes *http.ServeMux
	// Each kind of slow work has its own turns, so that the quicker does not wait behind the slower.
	lists, tallies, making, slow *slowWork
}

// New returns the console's handler. What it works out in the background ends with ctx.
func New(ctx context.Context, options Options) http.Handler {
	options.Zone, options.Log = cmp.Or(options.Zone, time.Local), cmp.Or(options.Log, slog.Default())
	c := &console{Options: options, routes: http.NewServeMux(), slow: newSlowWork(ctx)}
	c.lists, c.tallies, c.making = newSlowWork(ctx), newSlowWork(ctx), newSlowWork(ctx)
	c.routeReleases()
	c.routeRuns()
	c.routeReview()
	c.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { c.fail(w, r, notFound("There is no such page.")) })
	if c.Metrics != nil {
		c.routes.Handle("GET /metrics", c.Metrics)
	}
	return c.guarded(c.routes)
}

// grader returns what grades an agent's runs.
func (c *console) grader(agent string) (grade.Grader, error) {
	request, err := c.Request(telemetry.Filter{Labels: telemetry.Labels{Agent: agent}})
	if err != nil {
		return grade.Grader{}, err
	}
	return request.Grader(), request.Settings.Rules.Compile()
}

// graders returns a grader that reads each agent's settings once. It is for one goroutine, and for one piece of work,
// so that a suite that was changed counts in the next.
func (c *console) graders() func(agent string) (grade.Grader, error) {
	known := map[string]grade.Grader{}
	return func(agent string) (grade.Grader, error) {
		if grader, ok := known[agent]; ok {
			return grader, nil
		}
		grader, err := c.grader(agent)
		if err == nil {
			known[agent] = grader
		}
		return grader, err
	}
}
