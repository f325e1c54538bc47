package main

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// emptyStore stands for a database that does not exist, so that a command that only reads makes none.
type emptyStore struct{}

var errNoStore = errors.New("nothing has been recorded, so there is no store to add to")

func nothing[T any](func(T, error) bool) {}

func (emptyStore) Calls(context.Context, telemetry.CallQuery) iter.Seq2[*telemetry.Call, error] {
	return nothing
}

func (emptyStore) Runs(context.Context, telemetry.RunQuery) iter.Seq2[*telemetry.Run, error] {
	return nothing
}

func (emptyStore) Notes(context.Context, telemetry.NoteKind, telemetry.Filter) iter.Seq2[*telemetry.Note, error] {
	return nothing
}

func (emptyStore) Releases(context.Context, telemetry.Filter) ([]telemetry.Release, error) {
	return nil, nil
}

func (emptyStore) Tally(_ context.Context, _ telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
	return &telemetry.Tally{Groups: make([]telemetry.Counts, len(plan.Groups))}, nil
}

func (emptyStore) Certificates(context.Context, string, string, int) ([]telemetry.KeptCertificate, error) {
	return nil, nil
}

func (emptyStore) Add(context.Context, *telemetry.Batch) error { return errNoStore }
func (emptyStore) KeepCertificate(context.Context, telemetry.KeptCertificate) error {
	return errNoStore
}
func (emptyStore) Expire(context.Context, time.Time) error { return nil }
func (emptyStore) Close() error                            { return nil }
