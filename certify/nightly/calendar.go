package nightly

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a container, and Windows, may have no zones of their own

	"github.com/robfig/cron/v3"
)

// calendar says when nights are due. Left to a zone, the cron library passes over a time that summer time skips and
// fires twice at one that it repeats. So it is only asked about readings of the wall clock, written as UTC.
type calendar struct {
	readings cron.Schedule
	zone     *time.Location
}

func parseAt(at string) (cron.Schedule, error) {
	if clock, err := time.Parse("15:04", at); err == nil {
		at = fmt.Sprintf("%d %d * * *", clock.Minute(), clock.Hour())
	}
	if strings.Contains(at, "TZ=") {
		return nil, fmt.Errorf("%q names a time zone; give that as the zone", at)
	}
	readings, err := cron.ParseStandard(at)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a time such as 02:00 nor a cron expression such as \"0 2 * * 1-5\": %w", at, err)
	}
	if _, ok := readings.(*cron.SpecSchedule); !ok {
		return nil, fmt.Errorf("%q has no fixed times, so a restart would move it; write it as in \"0 */6 * * *\"", at)
	}
	if readings.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q never comes", at)
	}
	return readings, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; name one such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// next returns the first night after t.
func (c calendar) next(t time.Time) time.Time {
	for reading := c.readings.Next(c.reading(t)); !reading.IsZero(); reading = c.readings.Next(reading) {
		if night := c.moment(reading); night.After(t) {
			return night
		}
	}
	return t.AddDate(5, 0, 0) // the library looks no further
}

// between returns the latest nights after from and up to until, oldest first, and how many earlier ones there were.
func (c calendar) between(from, until time.Time, most int) (nights []time.Time, passed int) {
	for night := c.next(from); !night.After(until); night = c.next(night) {
		if nights = append(nights, night); len(nights) > most {
			nights, passed = nights[1:], passed+1
		}
	}
	return nights, passed
}

// windowStart stretches a window of a day or more over the hour that the end of summer time adds, which would
// otherwise be in no night's window.
func (c calendar) windowStart(night time.Time, window time.Duration) time.Time {
	start := night.Add(-window)
	if byClock := c.moment(c.reading(night).Add(-window)); window >= 24*time.Hour && byClock.Before(start) {
		return byClock
	}
	return start
}

func (c calendar) reading(t time.Time) time.Time {
	_, offset := t.In(c.zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// moment returns when the wall clock first shows a reading, or jumps past it.
func (c calendar) moment(reading time.Time) time.Time {
	for t := reading.Add(-24 * time.Hour).In(c.zone); ; {
		_, offset := t.Zone()
		_, end := t.ZoneBounds()
		moment := reading.Add(-time.Duration(offset) * time.Second).In(c.zone)
		switch {
		case moment.Before(t):
			return t
		case !end.After(t) || moment.Before(end):
			return moment
		}
		t = end
	}
}
