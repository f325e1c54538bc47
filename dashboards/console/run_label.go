package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

const reviewerCookie = "mcpcert_reviewer"

// postedLabel is a label as a form or a program sends it.
type postedLabel struct {
	Reviewer string                    `json:"reviewer"`
	Passed   telemetry.Fact            `json:"passed"`
	Withdraw bool                      `json:"withdraw"`
	Faults   []telemetry.ReviewedFault `json:"faults"`
	Comment  string                    `json:"comment"`
	Queue    string                    `json:"queue"`
	// Fingerprint, unless empty, is of the run as the reviewer saw it.
	Fingerprint string `json:"fingerprint"`
}

// keptLabel is a label as it was stored.
type keptLabel struct{ telemetry.Review }

// cookie has the browser remember the reviewer's name.
func (l keptLabel) cookie() *http.Cookie {
	const life = 365 * 24 * time.Hour
	return &http.Cookie{
		Name: reviewerCookie, Value: url.QueryEscape(l.Reviewer), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

func (c *console) labelRun(r *http.Request, store telemetry.Store) (next string, result any, err error) {
	posted, err := readLabel(r)
	if err != nil {
		return "", nil, err
	}
	run, err := namedRun(r, store)
	if err == nil {
		run, err = readRun(r.Context(), store, run, telemetry.RunQuery{SkipResults: true})
	}
	if err != nil {
		return "", nil, err
	}
	if !posted.Withdraw && posted.Fingerprint != "" && posted.Fingerprint != run.Fingerprint() {
		return "", nil, refusal{http.StatusConflict, "The run has changed since you opened it. Load it again to label it."}
	}
	note, err := review.Note(run, telemetry.Review{
		Reviewer: posted.Reviewer, Passed: posted.Passed, Faults: posted.Faults, Comment: posted.Comment, Queue: posted.Queue,
	})
	if err != nil {
		return "", nil, badRequest("The label was not kept: %v.", err)
	}
	if err := c.Record(r.Context(), note); err != nil {
		return "", nil, fmt.Errorf("keeping the label: %w", err)
	}
	c.slow.forget()
	address := runAddress{run.Labels, queueOf(r)}
	if next = address.Next(); next == "" || posted.Withdraw {
		next = address.To("")
	}
	var kept keptLabel
	err = json.Unmarshal(note.Body, &kept.Review)
	return next, kept, err
}

// Next leads to the next run of the queue, and is empty outside one.
func (a runAddress) Next() string {
	if a.carried.Get("queue") == "" {
		return ""
	}
	return link("/review/next", "queue", a.carried.Get("queue"), "agent", a.Agent, "release", a.Release, "after", a.Run)
}

func readLabel(r *http.Request) (posted postedLabel, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" {
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&posted)
	} else {
		posted, err = readLabelForm(r)
	}
	posted.Queue = cmp.Or(posted.Queue, r.URL.Query().Get("queue"))
	switch {
	case err != nil:
		return posted, badRequest("The label cannot be read: %v.", err)
	case posted.Withdraw:
		posted.Passed = telemetry.NotKnown
	case posted.Passed == telemetry.NotKnown:
		return posted, badRequest("Say whether the run passes or fails. A program sends application/json with \"passed\".")
	}
	return posted, nil
}

func readLabelForm(r *http.Request) (postedLabel, error) {
	if err := r.ParseForm(); err != nil {
		return postedLabel{}, err
	}
	form := r.PostForm
	posted := postedLabel{
		Reviewer: form.Get("reviewer"), Comment: form.Get("comment"), Withdraw: form.Has("withdraw"),
		Fingerprint: form.Get("fingerprint"),
		Passed:      map[string]telemetry.Fact{"pass": telemetry.Yes, "fail": telemetry.No}[form.Get("verdict")],
	}
	field := func(name string, i int) string {
		if i >= len(form[name]) {
			return ""
		}
		return form[name][i]
	}
	for i, kind := range form["fault_type"] {
		if kind == "" {
			continue
		}
		call, err := strconv.Atoi(cmp.Or(field("fault_call", i), "0"))
		if err != nil {
			return posted, fmt.Errorf("%.20q is not the number of a call", field("fault_call", i))
		}
		posted.Faults = append(posted.Faults, telemetry.ReviewedFault{Type: kind, Call: call, Message: field("fault_message", i)})
	}
	return posted, nil
}

// labelForm is the form as it opens: with the reviewer's own label, if there is one.
type labelForm struct {
	telemetry.Review
	Own bool
}

func newLabelForm(r *http.Request, run *telemetry.Run) (form labelForm) {
	if cookie, err := r.Cookie(reviewerCookie); err == nil {
		form.Reviewer, _ = url.QueryUnescape(cookie.Value) // a name that cannot be read is asked again
	}
	for _, label := range run.Reviews() {
		if strings.EqualFold(label.Reviewer, form.Reviewer) {
			form = labelForm{*label, true}
		}
	}
	form.Fingerprint = run.Fingerprint()
	return form
}

// Rows are the marked faults, and blank ones for a browser without script.
func (f labelForm) Rows() []telemetry.ReviewedFault {
	const blank = 3
	return append(slices.Clip(f.Faults), make([]telemetry.ReviewedFault, blank)...)
}

// faultGroup is four fault types, each with the key that picks it.
type faultGroup struct {
	Name  string
	Types []faultChoice
}

type faultChoice struct{ Type, Key string }

// Groups are the twelve types.
func (labelForm) Groups() []faultGroup {
	const keys = "1234qwerasdf" // three rows of four on the keyboard
	groups := []faultGroup{{Name: "Tool execution"}, {Name: "Data grounding"}, {Name: "Reasoning"}}
	for i, kind := range grade.FaultTypes() {
		groups[i/4].Types = append(groups[i/4].Types, faultChoice{string(kind), keys[i : i+1]})
	}
	return groups
}
