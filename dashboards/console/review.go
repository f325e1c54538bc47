package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

// reviewDesk serves the queues and the labels. It has slow work of its own, so that the next run neither waits for a
// certificate nor is searched for again after each label.
type reviewDesk struct {
	*console
	work *slowWork
}

const queueLife = time.Minute

var queueNames = []string{review.Failures, review.Disagreements, review.Random}

func (c *console) routeReview() {
	d := &reviewDesk{console: c, work: newSlowWork(c.slow.ctx)}
	c.show("/review", d.page)
	for path, serve := range map[string]func(http.ResponseWriter, *http.Request, telemetry.Store) error{
		"/review/next": d.next, "/api/labels": d.export, "/labels.csv": d.export,
	} {
		c.routes.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			store, err := c.Store(r.Context())
			if err == nil {
				err = serve(w, r, store)
			}
			if err != nil {
				c.fail(w, r, err)
			}
		})
	}
}

func reviewFilter(r *http.Request) telemetry.Filter {
	query := r.URL.Query()
	return telemetry.Filter{Labels: telemetry.Labels{Agent: query.Get("agent"), Release: query.Get("release")}}
}

// queuesAsked returns the queue that a request names, or else all.
func queuesAsked(r *http.Request) ([]string, error) {
	switch queue := r.URL.Query().Get("queue"); {
	case queue == "":
		return queueNames, nil
	case slices.Contains(queueNames, queue):
		return []string{queue}, nil
	default:
		return nil, badRequest("There is no queue %.40q. The queues are %s.", queue, strings.Join(queueNames, ", "))
	}
}

// gradeFunc is for one goroutine.
func (d *reviewDesk) gradeFunc() review.GradeFunc {
	graderOf := d.graders()
	return func(run *telemetry.Run) (grade.Grade, error) {
		grader, err := graderOf(run.Agent)
		if err != nil {
			return grade.Grade{}, err
		}
		return grader.Grade(run), nil
	}
}

func (d *reviewDesk) queues(
	store telemetry.Store, filter telemetry.Filter, index *review.Index, deadline time.Time,
) (*review.Queues, bool, error) {
	key := fmt.Sprintf("queues %q %q", filter.Agent, filter.Release)
	return await(d.work, key, queueLife, deadline, func(ctx context.Context) (*review.Queues, error) {
		return review.Fill(ctx, store, filter, index, d.gradeFunc())
	})
}

// next sends a reviewer on to the next run that has no label, or back to the queues.
func (d *reviewDesk) next(w http.ResponseWriter, r *http.Request, store telemetry.Store) error {
	names, err := queuesAsked(r)
	if err != nil {
		return err
	}
	index, err := review.ReadIndex(r.Context(), store)
	if err != nil {
		return err
	}
	filter := reviewFilter(r)
	queues, ready, err := d.queues(store, filter, index, time.Now().Add(patience))
	if err != nil {
		return err
	}
	if !ready {
		d.writePage(w, r, http.StatusAccepted, view{Template: "review", Title: "Review", Section: "review", Pending: true})
		return nil
	}
	target := link("/review", "agent", filter.Agent, "release", filter.Release, "queue", r.URL.Query().Get("queue"))
	for _, name := range names {
		if item, found := queues.Next(index, name, r.URL.Query().Get("after")); found {
			if sharesID(r.Context(), store, filter, item.Run) {
				filter.Agent, filter.Release = item.Agent, item.Release
			}
			target = queuedRunLink(item.Run, filter.Agent, filter.Release, name)
			break
		}
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
	return nil
}

// sharesID reports whether the id may name more than one run under the filter.
func sharesID(ctx context.Context, store telemetry.Store, filter telemetry.Filter, id string) bool {
	filter.Run = id
	releases, err := store.Releases(ctx, filter)
	return err != nil || len(releases) > 1
}

func queuedRunLink(run, agent, release, queue string) string {
	target := runLink(run, agent, release)
	if strings.Contains(target, "?") {
		return target + "&queue=" + queue
	}
	return target + "?queue=" + queue
}

func (d *reviewDesk) export(w http.ResponseWriter, r *http.Request, store telemetry.Store) error {
	labels, _, err := review.Labels(r.Context(), store, reviewFilter(r), d.gradeFunc())
	switch {
	case err != nil:
		return err
	case wantsJSON(r):
		d.writeJSON(w, r, http.StatusOK, labels)
	default:
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="labels.csv"`)
		_ = review.WriteCSV(w, labels) // it fails only when the client has gone
	}
	return nil
}
