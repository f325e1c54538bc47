package console

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

// reviewPage is the queues, and what has come of the labels so far. A nil part is still being worked out.
type reviewPage struct {
	Agent    string         `json:"agent"`
	Release  string         `json:"release"`
	Queue    string         `json:"-"` // the one that is shown
	Agents   []string       `json:"-"`
	Releases []string       `json:"-"`
	Queues   *review.Queues `json:"queues"`
	Labels   *labelSummary  `json:"labels"`
}

type labelSummary struct {
	Count     int                `json:"count"`
	Agreement []review.Agreement `json:"agreement"`
	Recent    []review.Label     `json:"recent"` // the newest first
}

func (d *reviewDesk) page(r *http.Request, store telemetry.Store) (view, error) {
	deadline, filter := time.Now().Add(patience), reviewFilter(r)
	names, err := queuesAsked(r)
	if err != nil {
		return view{}, err
	}
	index, err := review.ReadIndex(r.Context(), store)
	if err != nil {
		return view{}, err
	}
	p := &reviewPage{Agent: filter.Agent, Release: filter.Release, Queue: names[0]}
	releases, listed, err := await(d.work, "releases", queueLife/6, deadline,
		func(ctx context.Context) ([]telemetry.Release, error) { return store.Releases(ctx, telemetry.Filter{}) })
	if err != nil {
		return view{}, err
	}
	p.offer(releases)
	if p.Labels, err = d.labelSummary(store, filter, index, deadline); err != nil {
		return view{}, err
	}
	queues, filled := &review.Queues{}, listed
	if len(releases) > 0 { // so that an empty queue is not remembered once runs come
		if queues, filled, err = d.queues(store, filter, index, deadline); err != nil {
			return view{}, err
		}
	}
	if filled {
		p.Queues = queues.Without(index)
	}
	return view{Template: "review", Title: "Review", Section: "review", Data: p, Pending: !filled || p.Labels == nil}, nil
}

// offer lists what the filter can be set to, with the newest release first.
func (p *reviewPage) offer(releases []telemetry.Release) {
	add := func(names []string, name string) []string {
		if name == "" || slices.Contains(names, name) {
			return names
		}
		return append(names, name)
	}
	for _, r := range slices.Backward(releases) {
		if p.Agents = add(p.Agents, r.Agent); p.Agent == "" || p.Agent == r.Agent {
			p.Releases = add(p.Releases, r.Release)
		}
	}
	p.Agents, p.Releases = add(p.Agents, p.Agent), add(p.Releases, p.Release)
	slices.Sort(p.Agents)
}

func (d *reviewDesk) labelSummary(
	store telemetry.Store, filter telemetry.Filter, index *review.Index, deadline time.Time,
) (*labelSummary, error) {
	const recent = 10
	key := fmt.Sprintf("labels %q %q %d %d", filter.Agent, filter.Release, index.Labels, index.Changed.UnixNano())
	summary, _, err := await(d.work, key, queueLife, deadline, func(ctx context.Context) (*labelSummary, error) {
		request, err := d.Request(filter)
		if err != nil {
			return nil, err
		}
		labels, tally, err := review.Labels(ctx, store, filter, d.gradeFunc())
		if err != nil {
			return nil, err
		}
		slices.Reverse(labels)
		return &labelSummary{
			Count: len(labels), Agreement: tally.Agreement(float64(request.Settings.Confidence)),
			Recent: slices.Clone(labels[:min(len(labels), recent)]),
		}, nil
	})
	return summary, err
}

// Failing counts the runs in the queue of failures.
func (p *reviewPage) Failing() (runs int) {
	for _, group := range p.Queues.Failures {
		runs += len(group.Runs)
	}
	return runs
}

// Groups are those that the page shows.
func (p *reviewPage) Groups() []review.Group {
	return p.Queues.Failures[:min(len(p.Queues.Failures), 12)]
}

// First cuts a queue to what the page shows.
func (*reviewPage) First(n int, items []review.Item) []review.Item { return items[:min(len(items), n)] }

// Open leads to a run of the queue that is shown.
func (p *reviewPage) Open(item review.Item) string {
	return queuedRunLink(item.Run, item.Agent, item.Release, p.Queue)
}

// Percent is a rate as a whole number, which is 0 or 100 only for none or all.
func (*reviewPage) Percent(rate *float64) int {
	if *rate == 0 || *rate == 1 {
		return int(*rate * 100)
	}
	return min(max(int(math.Round(*rate*100)), 1), 99)
}

// Word is the class and the text of a grade.
func (*reviewPage) Word(passed telemetry.Fact) string {
	return map[telemetry.Fact]string{telemetry.Yes: "pass", telemetry.No: "fail", telemetry.NotKnown: "ungraded"}[passed]
}
