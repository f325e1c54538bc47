package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (c *console) routeRuns() {
	c.show("/runs", c.listRuns)
	c.show("/runs/{run}", c.showRun)
	c.show("/runs/{run}/calls/{call}", c.showCall)
	c.act("/runs/{run}/label", c.labelRun)
	c.show("/task", c.showTask)
	c.routes.HandleFunc("GET /task.yaml", c.downloadTask)
}

// runList is a page of runs, newest first.
type runList struct {
	Runs []runRow `json:"runs"`
	// Next goes on from here, and is empty at the end. OutOfTime says that the page ended before it was full.
	Next      string     `json:"next,omitempty"`
	OutOfTime bool       `json:"out_of_time"`
	Scanned   int        `json:"scanned"`
	Reached   *time.Time `json:"reached,omitempty"` // the start of the last run that was looked at
	// PartlySearched counts the runs that did not match, of whose results only the first megabytes were searched.
	PartlySearched int `json:"partly_searched,omitempty"`

	Form runForm `json:"-"`
}

// runRow is a run in a list.
type runRow struct {
	runjson.Run
	Link string `json:"link"` // to the call that matters most

	Grade    string        `json:"-"`
	Cause    *grade.Fault  `json:"-"`
	Found    *runExcerpt   `json:"-"`
	Took     time.Duration `json:"-"`
	Labelled bool          `json:"-"`
}

func (c *console) listRuns(r *http.Request, store telemetry.Store) (view, error) {
	search, err := parseRunSearch(r.URL.Query(), time.Now().In(c.Zone))
	if err != nil {
		return view{}, err
	}
	scan := runScan{console: c, store: store, search: search, deadline: time.Now().Add(scanTime)}
	if err := scan.fill(r.Context()); err != nil {
		return view{}, err
	}
	list := scan.list
	list.Form = runForm{r.URL.Query()}
	if last := scan.last; last != nil && !scan.ended {
		list.Next, list.Reached = list.Form.With("before", runCursor(last)), new(last.Start.UTC())
		list.OutOfTime = len(list.Runs) < search.limit
		if wantsJSON(r) {
			list.Next = "/api" + list.Next
		}
	}
	return view{Template: "runs", Title: "Runs", Section: "runs", Data: list}, nil
}

func newRunRow(run *telemetry.Run, g grade.Grade, search *runSearch, found *runExcerpt) runRow {
	row := runRow{
		Run: runjson.NewRun(run, g), Grade: runjson.GradeName(g.Passed), Found: found, Took: run.Duration,
		Labelled: g.Review != nil,
	}
	call := 0
	if i := slices.IndexFunc(row.Faults, search.wantsFault); i >= 0 {
		row.Cause, call = &row.Faults[i], int(row.Faults[i].Call)
	}
	if search.fault == "" {
		if guilty := guiltyFault(g); guilty != nil {
			row.Cause, call = guilty, int(guilty.Call)
		}
		call = cmp.Or(search.firstMatch(run), call)
	}
	if found != nil {
		call = cmp.Or(found.Call, call)
	}
	row.Link = runAddress{Labels: run.Labels}.Call(call)
	return row
}

// guiltyFault is the fault that best says why a run failed, or nil. A schema's fault fails no run by itself.
func guiltyFault(g grade.Grade) (guilty *grade.Fault) {
	if g.Passed != telemetry.No {
		return nil
	}
	for i, fault := range g.Faults {
		switch {
		case !fault.Certain() || fault.Source == grade.FromSchema:
		case fault.Call > 0:
			return &g.Faults[i]
		case guilty == nil:
			guilty = &g.Faults[i]
		}
	}
	if guilty == nil && len(g.Faults) > 0 {
		return &g.Faults[0]
	}
	return guilty
}

// runForm is the state of the list's filters.
type runForm struct{ url.Values }

// With leads to the first page of the list with one filter changed. An empty value takes it off.
func (f runForm) With(name, value string) string {
	pairs := []string{name, value}
	for _, other := range append(runFilterNames(), "limit") {
		if other != name {
			pairs = append(pairs, other, f.Get(other))
		}
	}
	return link("/runs", pairs...)
}

// Active names the filters that are set.
func (f runForm) Active() []string {
	return slices.DeleteFunc(runFilterNames(), func(name string) bool { return f.Get(name) == "" })
}

// Choices lists the values of a filter that has only some.
func (runForm) Choices(name string) []string {
	switch name {
	case "source":
		return asStrings(telemetry.Sources())
	case "outcome":
		return asStrings(telemetry.Outcomes())
	case "fault":
		return asStrings(append(grade.FaultTypes(), grade.Unclassified))
	case "grade":
		return []string{"pass", "fail", "ungraded"}
	}
	return nil
}

func asStrings[T ~string](values []T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}
