// Package review keeps people's labels on runs, finds the runs that are worth labelling, and says how often the
// automatic grades agree with people.
package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// The queues, as a label names them.
const (
	Failures      = "failures"
	Disagreements = "disagreements"
	Random        = "random"
)

// Limits on a label. Lengths are in characters.
const (
	longestName    = 100
	longestComment = 4000
	longestMessage = 500
	mostFaults     = 100
)

// Note checks a label and makes the note that keeps it, in place of the same reviewer's earlier one. A review whose
// Passed is not known withdraws that one. With no Time it is of now. Secrets are taken out of its texts.
func Note(run *telemetry.Run, r telemetry.Review) (*telemetry.Note, error) {
	r = tidy(r)
	if err := check(run, r); err != nil {
		return nil, err
	}
	redactor := new(redact.Redactor)
	r.Comment = redactor.Text(r.Comment, false)
	for i := range r.Faults {
		r.Faults[i].Message = redactor.Text(r.Faults[i].Message, false)
	}
	note := &telemetry.Note{Span: telemetry.Span{Labels: run.Labels, Source: run.Source}, Kind: telemetry.NoteReview}
	id := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q", run.Agent, run.Release, run.Run, strings.ToLower(r.Reviewer)))
	copy(note.TraceID[:], id[copy(note.SpanID[:], id[:]):])
	if err := succeed(&r, run, note); err != nil {
		return nil, err
	}
	r.Fingerprint, note.Start = run.Fingerprint(), r.Time
	var err error
	note.Body, err = json.Marshal(r)
	return note, err
}

// succeed puts a label after the run's others, whatever the clock says. A run that was drawn at random stays so when
// its label is corrected.
func succeed(r *telemetry.Review, run *telemetry.Run, note *telemetry.Note) error {
	var own telemetry.Review
	for _, earlier := range run.Notes {
		if earlier.Kind != telemetry.NoteReview {
			continue
		}
		if next := earlier.Start.Add(time.Microsecond); r.Time.Before(next) {
			r.Time = next.UTC()
		}
		if earlier.SpanID == note.SpanID {
			_ = json.Unmarshal(earlier.Body, &own) // one that cannot be read is no label
		}
	}
	if r.Passed == telemetry.NotKnown && own.Passed == telemetry.NotKnown {
		return fmt.Errorf("say whether the run passes or fails: %q has no label on it to withdraw", r.Reviewer)
	}
	if r.Queue == "" || own.Queue == Random {
		r.Queue = own.Queue
	}
	return nil
}

func tidy(r telemetry.Review) telemetry.Review {
	prose := func(text string) string {
		return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n"))
	}
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	r.Time = r.Time.UTC().Truncate(time.Microsecond)
	r.Reviewer, r.Comment = strings.Join(strings.Fields(prose(r.Reviewer)), " "), prose(r.Comment)
	r.Faults = append([]telemetry.ReviewedFault{}, r.Faults...)
	if r.Passed == telemetry.NotKnown {
		r.Faults, r.Comment = r.Faults[:0], ""
	}
	for i := range r.Faults {
		r.Faults[i].Message = prose(r.Faults[i].Message)
	}
	slices.SortStableFunc(r.Faults, func(a, b telemetry.ReviewedFault) int {
		return cmp.Or(cmp.Compare(uint(a.Call-1), uint(b.Call-1)), cmp.Compare(a.Type, b.Type)) // no call comes last
	})
	r.Faults = slices.Compact(r.Faults)
	return r
}

func check(run *telemetry.Run, r telemetry.Review) error {
	switch {
	case r.Reviewer == "":
		return errors.New("a label needs the reviewer's name")
	case utf8.RuneCountInString(r.Reviewer) > longestName || strings.ContainsFunc(r.Reviewer, unicode.IsControl):
		return fmt.Errorf("the reviewer's name must be plain text of at most %d characters", longestName)
	case utf8.RuneCountInString(r.Comment) > longestComment:
		return fmt.Errorf("the comment is over %d characters", longestComment)
	case len(r.Faults) > mostFaults:
		return fmt.Errorf("a label can mark at most %d faults", mostFaults)
	case !slices.Contains([]string{"", Failures, Disagreements, Random}, r.Queue):
		return fmt.Errorf("%.40q is no queue: the queues are %s, %s and %s", r.Queue, Failures, Disagreements, Random)
	}
	for _, fault := range r.Faults {
		switch {
		case !slices.Contains(grade.FaultTypes(), grade.FaultType(fault.Type)):
			return fmt.Errorf("%.40q is not one of the fault types %v", fault.Type, grade.FaultTypes())
		case fault.Call < 0 || fault.Call > len(run.Calls):
			return fmt.Errorf("the run has no call %d: it made %d", fault.Call, len(run.Calls))
		case utf8.RuneCountInString(fault.Message) > longestMessage:
			return fmt.Errorf("the message of a fault is over %d characters", longestMessage)
		}
	}
	return nil
}
