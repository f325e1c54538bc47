// Package pairing pairs replies with their requests, and sees to it that every request ends exactly once.
package pairing

import (
	"bytes"
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Limits on the requests that wait for a reply, over one proxy.
const (
	// maxWaiting requests are paired. One more is recorded at once, with an unknown outcome.
	maxWaiting = 10_000
	// maxWaitingBytes of arguments are held. Past that, a request's arguments are cut to crowdedArguments.
	maxWaitingBytes  = 16 << 20
	crowdedArguments = 1 << 10
)

// Ledger is what the conversations of one proxy share.
type Ledger struct {
	recorder telemetry.Recorder
	fields   *jsonrpc.Fields
	waiting  atomic.Int64
	bytes    atomic.Int64
	secrets  map[*telemetry.Route][]string

	log        *slog.Logger
	complaints rate.Sometimes
	doubts     rate.Sometimes
}

// NewLedger returns a ledger that reports to recorder.
func NewLedger(recorder telemetry.Recorder, payloadLimit int, log *slog.Logger) *Ledger {
	return &Ledger{
		recorder: recorder, fields: jsonrpc.NewFields(payloadLimit), secrets: map[*telemetry.Route][]string{},
		log: log, complaints: rate.Sometimes{Interval: time.Minute}, doubts: rate.Sometimes{Interval: time.Minute},
	}
}

// admit counts a request in, and reports whether there is room for it to wait.
func (l *Ledger) admit(request *telemetry.Request) bool {
	arguments := &request.Arguments
	if size := len(arguments.JSON); size > crowdedArguments && l.bytes.Load()+int64(size) > maxWaitingBytes {
		*arguments = telemetry.Raw{JSON: bytes.Clone(arguments.JSON[:crowdedArguments]), Cut: true}
	}
	l.bytes.Add(int64(len(arguments.JSON)))
	return l.waiting.Add(1) <= maxWaiting
}

func (l *Ledger) release(request *telemetry.Request) {
	l.bytes.Add(-int64(len(request.Arguments.JSON)))
	l.waiting.Add(-1)
}

// Doubt logs an HTTP exchange of which the record cannot tell all, once a minute at most.
func (l *Ledger) Doubt(route *telemetry.Route, status int, message string) {
	l.doubts.Do(func() { l.log.Warn(message, "server", cmp.Or(route.Name, route.Default), "status", status) })
}

// Closed is the error type of a call whose stream or server went away.
const Closed = "connection_closed"

// Failure returns the reply of a call that got no answer.
func Failure(outcome telemetry.Outcome, errorType, message string) *telemetry.Reply {
	return &telemetry.Reply{Time: time.Now(), Outcome: outcome, ErrorType: errorType, Error: message}
}
