package journal

import (
	"os"
	"runtime"
	"testing"
	"time"
)

var collector = DestinationOf("collector").Optional()

// leave has a writer record one large call and end. If stored is set, only the collector still waits for it.
func leave(t *testing.T, dir string, n int, age time.Duration, stored bool) {
	options := optionsFor(dir)
	options.Destinations = []Destination{store, collector}
	w := NewWriter(options)
	w.Call(largeCall(n, 100_000))
	w.Close(t.Context())
	for _, segment := range waiting(t, dir, store) {
		if segment.Writer == w.ID() {
			must(t, os.Chtimes(segment.Path(), time.Time{}, time.Now().Add(-age)))
			if stored {
				must(t, segment.Done())
			}
		}
	}
}

func idsWaiting(t *testing.T, dir string, destination Destination) (ids map[string]bool) {
	ids = map[string]bool{}
	for _, segment := range waiting(t, dir, destination) {
		batch, _, err := segment.Read()
		must(t, err)
		for _, call := range batch.Calls {
			ids[call.RequestID] = true
		}
	}
	return ids
}

func TestTheOldestSpareSegmentsAreShed(t *testing.T) {
	for name, c := range map[string]struct {
		limit    int64
		maxFiles int
		age      time.Duration // between one segment and the next
		shed     int64
	}{
		"with room":         {age: time.Hour},
		"at the limit":      {age: time.Hour, limit: 500_000, shed: 3},
		"with many files":   {age: time.Hour, maxFiles: 40, shed: 2},
		"when they are old": {age: 36 * time.Hour, shed: 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			leave(t, dir, 9, 30*24*time.Hour, false)
			for n := 4; n >= 0; n-- {
				leave(t, dir, n, time.Duration(5-n)*c.age, true)
			}
			// This writer is not set up for the collector, as after export was turned off.
			options := optionsFor(dir)
			options.MaxSize, options.maxSpareFiles = c.limit, c.maxFiles
			w := NewWriter(options)
			w.Call(newCall(10))
			eventually(t, "it is shed", func() bool { return w.Shed(collector) >= c.shed })
			w.Close(t.Context())

			left := idsWaiting(t, dir, collector)
			for n := range 5 {
				if id := newCall(n).RequestID; left[id] != (int64(n) >= c.shed) {
					t.Errorf("call %d waits: %v", n, left[id])
				}
			}
			if stored := idsWaiting(t, dir, store); !stored["9"] || !stored["10"] || w.Shed(collector) != c.shed {
				t.Errorf("the store gets %v, and %d were shed", stored, w.Shed(collector))
			}
		})
	}
}

func TestAClaimHoldsThroughARename(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("segments are not claimed on Windows")
	}
	dir := t.TempDir()
	leave(t, dir, 1, 0, false)
	mine, yours := waiting(t, dir, collector)[0], waiting(t, dir, collector)[0]
	release, ok := mine.Claim()
	must(t, waiting(t, dir, store)[0].Done())
	if _, too := yours.Claim(); !ok || too {
		t.Fatalf("claimed: %v, and a second time: %v", ok, too)
	}
	release()
	if release, ok = yours.Claim(); !ok {
		t.Error("a released segment cannot be claimed")
	}
	release()
}
