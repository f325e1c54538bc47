// Package moment reads times and ages as people write them.
package moment

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// Parse reads a time, or an age counted back from now. A time with no zone is in now's.
func Parse(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, ok := Age(text); ok {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write an age (90m, 24h, 7d), a date (2026-01-31) or RFC 3339 "+
		"(2026-01-31T09:00:00Z)", text)
}

var daysAndWeeks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9.]+[dw]`) })

// Age reads a Go duration that may also count days and weeks.
func Age(text string) (time.Duration, bool) {
	inHours := daysAndWeeks().ReplaceAllStringFunc(text, func(part string) string {
		n, err := strconv.ParseFloat(part[:len(part)-1], 64)
		if err != nil {
			return part
		}
		if part[len(part)-1] == 'w' {
			n *= 7
		}
		return strconv.FormatFloat(n*24, 'f', -1, 64) + "h"
	})
	age, err := time.ParseDuration(inHours)
	return age, err == nil && age >= 0
}
