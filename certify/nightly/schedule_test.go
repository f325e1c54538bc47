package nightly

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
)

const (
	evening  = "2026-01-09 23:00"
	theNight = "v1 01-09T02:00 01-10T02:00"
)

func TestRestartAcrossTheHourDoesTheNightOnce(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		_, stop := w.serve()
		w.waitUntil("2026-01-10 01:59")
		stop()
		w.wantCertificates()
		for _, restart := range []string{"2026-01-10 02:30", "2026-01-10 03:00"} {
			w.waitUntil(restart)
			_, stop = w.serve()
			time.Sleep(time.Minute)
			stop()
			w.wantCertificates(theNight)
		}
		w.wantPosts("a/v1 >fail")
		wantMetrics(w.t, w.job().Schedule(w.open), `verdict{agent="a",release="v1",verdict="fail"} 1`,
			`category_verdict{agent="a",category="reliability",release="v1",verdict="fail"} 1`,
			`agent_silent{agent="a"} 0`, "last_timestamp_seconds 1.7680104e+09", "up 1")
	})
}

func TestSummerTimeNeitherSkipsNorRepeatsANight(t *testing.T) {
	for _, c := range []struct{ start, end, first, second string }{
		{"2026-03-28 23:00", "2026-03-30 01:00", "v1 03-28T01:00 03-29T01:00", "v1 03-29T00:30 03-30T00:30"},
		{"2026-10-24 23:00", "2026-10-26 02:00", "v1 10-24T00:30 10-25T00:30", "v1 10-25T00:30 10-26T01:30"},
	} {
		t.Run(c.start, func(t *testing.T) {
			inFakeTime(t, c.start, func(w *world) {
				w.settings = "at: 02:30\nzone: Europe/Berlin"
				w.record("a", "v1", telemetry.OK)
				w.serve()
				time.Sleep(6 * time.Hour)
				w.wantCertificates(c.first)
				w.record("a", "v1", telemetry.OK)
				w.waitUntil(c.end)
				w.wantCertificates(c.first, c.second)
			})
		})
	}
}

func TestEveryDayHasOneNightAndNoHourIsLeftOut(t *testing.T) {
	zones := []Zone{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/New_York", "Africa/Cairo"}
	for _, zone := range zones {
		for _, at := range []At{"00:00", "01:30", "02:00", "02:15", "23:30"} {
			c, err := Settings{At: at, Zone: zone}.calendar()
			check(t, err)
			start := c.next(moment(t, "2040-01-10 12:00"))
			nights, _ := c.between(start, start.AddDate(1, 0, 0), 1000)
			same(t, fmt.Sprint("nights of a leap year at ", at, " in ", zone), len(nights), 366)
			for i, night := range nights[1:] {
				if c.windowStart(night, 24*time.Hour).After(nights[i]) {
					t.Fatalf("%s, %s: a gap before %s", zone, at, night)
				}
			}
		}
	}
}

func TestStoreThatIsDownDelaysTheNight(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		s, _ := w.serve()
		w.waitUntil("2026-01-10 01:58")
		w.down.Store(true)
		w.waitUntil("2026-01-10 05:00")
		w.wantCertificates()
		wantMetrics(w.t, s, "up 0", "overdue_seconds 10800")
		w.down.Store(false)
		w.waitUntil("2026-01-10 05:06")
		w.wantCertificates(theNight)
		w.wantPosts("a/v1 >fail")
		next, trouble := s.Status()
		check(w.t, trouble)
		same(w.t, "next", next, moment(w.t, "2026-01-11 02:00"))
	})
}

func TestFailedPostIsMadeOnceAfterARestart(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		w.refusing.Store(true)
		s, stop := w.serve()
		w.waitUntil("2026-01-10 02:20")
		wantMetrics(w.t, s, "up 0", "waiting_notifications 1")
		stop()
		w.refusing.Store(false)
		s, _ = w.serve()
		w.serve()
		w.waitUntil("2026-01-10 03:00")
		w.wantCertificates(theNight)
		w.wantPosts("a/v1 >fail")
		wantMetrics(w.t, s, "up 1", "waiting_notifications 0")
	})
}

func TestProcessesThatShareAStoreDoANightOnce(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		var asked atomic.Int32
		w.asked = func(telemetry.Filter) error {
			asked.Add(1)
			time.Sleep(3 * lease)
			return nil
		}
		w.record("a", "v1", telemetry.ToolError)
		one, _ := w.serve()
		other, _ := w.serve()
		w.waitUntil("2026-01-10 03:00")
		same(w.t, "certifications", asked.Load(), 1)
		w.wantCertificates(theNight)
		w.wantPosts("a/v1 >fail")
		wantMetrics(w.t, one, `entries{verdict="fail"} 1`)
		wantMetrics(w.t, other, `entries{verdict="fail"} 1`)
	})
}

// dyingStore takes so many writes and no more, as if its process were killed.
type dyingStore struct {
	telemetry.Store
	writes atomic.Int32
}

func (s *dyingStore) Add(ctx context.Context, batch *telemetry.Batch) error {
	if s.writes.Add(-1) < 0 {
		return errors.New("killed")
	}
	return s.Store.Add(ctx, batch)
}

func (s *dyingStore) KeepCertificate(ctx context.Context, c telemetry.KeptCertificate) error {
	if s.writes.Add(-1) < 0 {
		return errors.New("killed")
	}
	return s.Store.KeepCertificate(ctx, c)
}

func TestDeathAtAnyWriteOfANightCostsNothing(t *testing.T) {
	for writes := range int32(7) { // the next is of a post that was made
		t.Run(fmt.Sprint(writes), func(t *testing.T) {
			inFakeTime(t, "2026-01-10 01:50", func(w *world) {
				w.record("a", "v1", telemetry.ToolError)
				w.record("b", "v2", telemetry.ToolError)
				dying := &dyingStore{Store: w.store}
				dying.writes.Store(writes)
				_, stop := w.serveFrom(func(context.Context) (telemetry.Store, error) { return dying, nil })
				w.waitUntil("2026-01-10 02:01")
				stop()
				w.wantPosts()
				w.serve()
				w.waitUntil("2026-01-10 02:15")
				w.wantCertificates(theNight, "v2"+theNight[2:])
				w.wantPosts("a/v1 >fail", "b/v2 >fail")
			})
		})
	}
}

func TestCatchingUpIsBoundedAndEachNightHasItsWindow(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		_, stop := w.serve()
		time.Sleep(time.Minute)
		stop()
		var want []string
		for day := 9; day < 19; day++ {
			w.record("a", "v1", telemetry.OK)
			time.Sleep(24 * time.Hour)
			want = append(want, fmt.Sprintf("v1 01-%02dT02:00 01-%02dT02:00", day, day+1))
		}
		w.serve()
		time.Sleep(time.Minute)
		w.wantCertificates(want[len(want)-mostMissed:]...)
	})
}

func TestMetricsFollowTheStoreWithNoSchedule(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		idle := w.job().Schedule(w.open)
		wantMetrics(w.t, idle, `entries{verdict="fail"} 0`)
		w.record("a", "v1", telemetry.ToolError)
		w.night("fail", "a/v1 >fail")
		if text := wantMetrics(w.t, idle, `entries{verdict="fail"} 1`, "up 1"); strings.Contains(text, "overdue") {
			w.t.Error("a night is overdue that nobody is to do")
		}
		w.down.Store(true)
		time.Sleep(time.Minute)
		wantMetrics(w.t, idle, `entries{verdict="fail"} 1`, "up 0")
	})
}

func TestLabelsOfMetricsAreBoundedAndDistinct(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		job := w.job()
		for i := range mostSeriesEntries + 50 {
			job.options.Agents = append(job.options.Agents, fmt.Sprint(strings.Repeat("€", longestLabel), i))
		}
		w.record("€€€€", "v1", telemetry.ToolError)
		_, err := job.Once(w.t.Context(), w.store, time.Time{}, time.Time{})
		check(w.t, err)
		text := wantMetrics(w.t, job.Schedule(w.open), `entries{verdict="silent"} 250`, `agent_silent{agent="€€€€"} 0`)
		same(w.t, "agents", strings.Count(text, "agent_silent{"), mostSeriesEntries)
	})
}

func TestProcessesThatShareClickHouseDoANightOnce(t *testing.T) {
	t.Parallel()
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{})
	store, err := clickhouse.Open(t.Context(), clickhouse.Options{URL: server.Native})
	check(t, err)
	defer store.Close()
	at := time.Now().UTC().Add(-time.Hour).Truncate(time.Minute)
	var asked atomic.Int32
	w := &world{t: t, store: store, settings: "at: " + at.Format("15:04")}
	w.asked = func(telemetry.Filter) error { asked.Add(1); return nil }
	w.recordAt(at.Add(-time.Hour), "a", "v1", telemetry.ToolError)
	for _, refusing := range []bool{true, false, false} {
		w.refusing.Store(refusing)
		var processes sync.WaitGroup
		for range 3 {
			s := w.job().Schedule(w.open)
			processes.Go(func() {
				if _, err := s.attend(t.Context()); err != nil && !refusing {
					t.Error(err)
				}
			})
		}
		processes.Wait()
	}
	same(t, "certifications", asked.Load(), 1)
	w.wantCertificates("v1" + at.Add(-24*time.Hour).Format(" 01-02T15:04") + at.Format(" 01-02T15:04"))
	w.wantPosts("a/v1 >fail")
	wantMetrics(t, w.job().Schedule(w.open), `verdict{agent="a",release="v1",verdict="fail"} 1`)
}
