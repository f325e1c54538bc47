package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	callsAPage   = 100
	faultsListed = 20
	// textAPage is shared among a page's calls. What does not fit is a link away.
	textAPage, textACall, wholeText = 200 << 10, 16 << 10, 4 << 20
)

// runPage is a run, with a page of its calls.
type runPage struct {
	run     *telemetry.Run
	Summary runjson.Run
	Grade   grade.Grade
	Final   bool // the grade took all results into account
	Address runAddress

	Focus       int // the call that is open, or 0
	First, Last int // the numbers of the calls on this page
	Timeline    []timelineEntry
	Placed      bool
	Label       labelForm
}

func (c *console) showRun(r *http.Request, store telemetry.Store) (view, error) {
	if wantsJSON(r) {
		return c.wholeRun(r, store)
	}
	heads, err := namedRuns(r, store)
	if err != nil {
		return view{}, err
	}
	if len(heads) > 1 {
		return view{Template: "run_choice", Title: "Which run?", Section: "runs", Data: heads}, nil
	}
	p, err := c.openRun(r, store, heads[0], r.URL.Query().Get("call"))
	if err != nil {
		return view{}, err
	}
	calls, err := withResults(r.Context(), store, p.run, p.First-1, p.Last)
	if err != nil {
		return view{}, err
	}
	shown := p.showCalls(calls, p.First-1, min(textACall, textAPage/max(len(calls), 1)))
	p.Timeline, p.Placed = weave(p.run, shown, p.First-1)
	p.Label = newLabelForm(r, p.run)
	return view{Template: "run", Title: "Run " + termtext.Line(p.run.Run, 80), Section: "runs", Data: p}, nil
}

// wholeRun is what mcpcert show prints as JSON.
func (c *console) wholeRun(r *http.Request, store telemetry.Store) (view, error) {
	run, grader, err := c.namedWholeRun(r, store)
	if err != nil {
		return view{}, err
	}
	return view{Data: runjson.NewWhole(run, grader.Grade(run))}, nil
}

func (c *console) namedWholeRun(r *http.Request, store telemetry.Store) (*telemetry.Run, grade.Grader, error) {
	var grader grade.Grader
	run, err := namedRun(r, store)
	if err == nil {
		run, err = readRun(r.Context(), store, run, telemetry.RunQuery{})
	}
	if err == nil {
		grader, err = c.grader(run.Agent)
	}
	return run, grader, err
}

// openRun reads and grades a run, and turns to the page of a call: the one asked for, else the guilty one.
func (c *console) openRun(r *http.Request, store telemetry.Store, head *telemetry.Run, call string) (*runPage, error) {
	run, err := readRun(r.Context(), store, head, telemetry.RunQuery{ResultBytes: resultBytes})
	if err != nil {
		return nil, err
	}
	grader, err := c.grader(run.Agent)
	if err != nil {
		return nil, err
	}
	p := &runPage{run: run, Address: runAddress{run.Labels, queueOf(r)}}
	p.Grade, p.Final = c.gradeWhole(store, grader, run, time.Now().Add(patience/4))
	p.Summary = runjson.NewRun(run, p.Grade)
	if guilty := guiltyFault(p.Grade); guilty != nil {
		p.Focus = int(guilty.Call)
	}
	if call != "" {
		if p.Focus, err = strconv.Atoi(call); err != nil || p.Focus < 1 || p.Focus > len(run.Calls) {
			return nil, notFound("This run has no call %.20q; it has %d in all.", call, len(run.Calls))
		}
	}
	p.First = max(min(p.Focus, len(run.Calls))-1, 0)/callsAPage*callsAPage + 1
	p.Last = min(p.First+callsAPage-1, len(run.Calls))
	return p, nil
}

// queueOf is the part of a request's query that says which queue a reviewer is going through.
func queueOf(r *http.Request) url.Values {
	return url.Values{"queue": {r.URL.Query().Get("queue")}}
}

// callPage is one call, with nothing left out.
type callPage struct {
	*runPage
	Call *shownCall
}

func (c *console) showCall(r *http.Request, store telemetry.Store) (view, error) {
	head, err := namedRun(r, store)
	if err != nil {
		return view{}, err
	}
	p, err := c.openRun(r, store, head, r.PathValue("call"))
	if err != nil {
		return view{}, err
	}
	calls, err := withResults(r.Context(), store, p.run, p.Focus-1, p.Focus)
	if err != nil {
		return view{}, err
	}
	if wantsJSON(r) {
		return view{Data: runjson.NewCall(&calls[0]).QuoteUnparsable()}, nil
	}
	p.First, p.Last = p.Focus, p.Focus
	page := callPage{p, p.showCalls(calls, p.Focus-1, wholeText)[0]}
	return view{Template: "run_call", Title: fmt.Sprint("Call ", p.Focus), Section: "runs", Data: page}, nil
}
