package nightly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Options say what a Job does.
type Options struct {
	Settings
	Window time.Duration // 0 for a day
	Out    string        // the folder of reports; empty for none
	Agent  string        // only this one; empty for all
	Agents []string      // those that are expected even if they never ran
	// Request says how to certify a release. It is asked anew each night, so a suite that was mended counts.
	Request func(telemetry.Filter) (certify.Request, error)
	Log     *slog.Logger
}

// Job is a night's work.
type Job struct {
	options  Options
	calendar calendar
	hooks    []hook
	console  *url.URL
}

// New checks the options.
func New(options Options) (j *Job, err error) {
	options.Window = cmp.Or(options.Window, 24*time.Hour)
	j = &Job{options: options}
	if j.calendar, err = options.calendar(); err != nil {
		return nil, err
	}
	if j.console, err = webURL(options.Console, "the console's address"); err != nil {
		return nil, err
	}
	if j.hooks, err = newHooks(options.Webhook); err != nil {
		return nil, err
	}
	return j, nil
}

// Zone is where the job's times of day are.
func (j *Job) Zone() *time.Location { return j.calendar.zone }

// Once certifies a window afresh, writes the reports and posts what is to be posted. A zero until means now, and a
// zero since a window before until. The night may come with an error, if it could not be written or remembered.
// A post that fails is only logged: it waits in the store for the next time.
func (j *Job) Once(ctx context.Context, store telemetry.Store, since, until time.Time) (*Night, error) {
	if until.IsZero() {
		until = time.Now()
	}
	if since.IsZero() {
		since = until.Add(-j.options.Window)
	}
	if !since.Before(until) {
		return nil, fmt.Errorf("the window is empty: it starts at %s", since.Format(time.RFC3339))
	}
	w := &work{Job: j, store: store, since: since, until: until}
	night, err := w.survey(ctx)
	if err != nil {
		return nil, err
	}
	unwritten := w.publish(ctx, night)
	if err := w.remember(ctx, night, w.nameByChanges(night)); err != nil {
		return night, errors.Join(unwritten, err)
	}
	if _, err := j.deliver(ctx, store); err != nil {
		j.options.Log.Warn("a change of verdict was not posted, and waits for the next time", "cause", err)
	}
	return night, unwritten
}
