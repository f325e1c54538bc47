package shipper

import "time"

// Rejection is what a Sink returns when it is done with a batch, but some of it will never be taken. The batch is
// not sent again.
type Rejection struct {
	Records int64
	Calls   int64 // the tool calls among them
	Cause   error
}

func (r *Rejection) Error() string { return "rejected for good: " + r.Cause.Error() }

func (r *Rejection) Unwrap() error { return r.Cause }

// Throttled is what a Sink returns when its destination asks to be left alone for a while.
type Throttled struct {
	Wait  time.Duration
	Cause error
}

func (t *Throttled) Error() string {
	return t.Cause.Error() + "; it asks for a pause of " + t.Wait.String()
}

func (t *Throttled) Unwrap() error { return t.Cause }
