package main

import (
	"testing"

	"github.com/mcpcert/mcpcert/telemetry/journal"
)

func TestProcessorsAreLentWhileABusyProxysShipperKeepsUp(t *testing.T) {
	var seen, backlog int64
	l := lender{backlogs: func() []journal.Backlog { return []journal.Backlog{{}, {Bytes: backlog}} }}
	for _, step := range []struct {
		looks          int
		calls, backlog int64
		want           bool
	}{
		{2, busyCalls - 1, 0, false},
		{2, busyCalls, shipperBehind, true},
		{1, busyCalls, shipperBehind + 1, false},
		{looksInArrears - 1, busyCalls, 0, false},
		{1, busyCalls, 0, true},
		{1, 0, 0, false},
	} {
		for range step.looks {
			if seen, backlog = seen+step.calls, step.backlog; l.lends(seen) != step.want {
				t.Fatalf("wrong at %+v", step)
			}
		}
	}
}
