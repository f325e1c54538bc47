package main

import (
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/moment"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 1, 31, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"90m":                       "2026-01-31T08:30:00Z",
		"24h":                       "2026-01-30T10:00:00Z",
		"7d":                        "2026-01-24T10:00:00Z",
		"1.5d":                      "2026-01-29T22:00:00Z",
		"1w2d3h":                    "2026-01-22T07:00:00Z",
		"2026-01-05":                "2026-01-04T22:00:00Z",
		"2026-01-05 09:30":          "2026-01-05T07:30:00Z",
		"2026-01-05 09:30:15":       "2026-01-05T07:30:15Z",
		"2026-01-05T09:30:15":       "2026-01-05T07:30:15Z",
		"2026-01-05T09:30:15.25Z":   "2026-01-05T09:30:15.25Z",
		"2026-01-05T09:30:15-05:00": "2026-01-05T14:30:15Z",
	} {
		if got, err := moment.Parse(text, now); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q is %v, %v; want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"7", "-1h", "-1d", "d", "1..2d", "yesterday", "2026-13-01", "05/01/2026", "99999999w"} {
		if got, err := moment.Parse(text, now); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
