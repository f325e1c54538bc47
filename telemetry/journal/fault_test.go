package journal

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// overflow is enough calls of 1 MB to overflow the memory.
const overflow = memoryLimit>>20 + 4

func faultyWriter(dir string) (*Writer, *faultyDisk, *logBook) {
	disk, log, options := new(faultyDisk), new(logBook), optionsFor(dir)
	options.create, options.Log = disk.create, log.logger()
	return NewWriter(options), disk, log
}

func wantAccountedFor(t *testing.T, w *Writer, got *shipment, cause string) {
	t.Helper()
	stats := w.Stats()
	wantOnce(t, got, int(stats.Seen-stats.Lost))
	if sum := got.totals(); stats.Lost == 0 || sum.Lost != stats.Lost || sum.Seen != stats.Seen {
		t.Errorf("reports %+v, counters %+v", sum, stats)
	}
	for _, report := range got.reports {
		if report.Lost > 0 && !strings.Contains(report.Cause, cause) {
			t.Errorf("the cause of a loss is %q, want %q", report.Cause, cause)
		}
	}
}

// hangingFile waits on a channel, which lets the clock of a synctest bubble run.
type hangingFile struct {
	file
	gate *chan struct{}
}

func (f hangingFile) WriteAt(data []byte, offset int64) (int, error) {
	if *f.gate != nil {
		<-*f.gate
	}
	return f.file.WriteAt(data, offset)
}

func hangingWriter(dir string, gate *chan struct{}, log *logBook, hangAfter time.Duration, direct bool) *Writer {
	return NewWriter(Options{
		Dir: dir, Destinations: []Destination{store}, Log: log.logger(), hangAfter: hangAfter, Direct: direct,
		create: func(path string) (file, error) {
			f, err := createFile(path)
			return hangingFile{f, gate}, err
		},
	})
}

// eitherWay runs a test in fake time, with the appender writing and with errands.
func eitherWay(t *testing.T, test func(t *testing.T, dir string, direct bool)) {
	for name, direct := range map[string]bool{"appender": false, "errand": true} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			synctest.Test(t, func(t *testing.T) { test(t, dir, direct) })
		})
	}
}

func waited(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func TestAStalledDiskHoldsOneCallerBriefly(t *testing.T) {
	t.Parallel()
	eitherWay(t, func(t *testing.T, dir string, direct bool) {
		var gate chan struct{}
		w := hangingWriter(dir, &gate, new(logBook), patience, direct)
		for stall := range 2 { // a second stall shows that callers wait again once the disk is back
			first := stall * 100
			w.Call(newCall(first))
			time.Sleep(time.Second + 30*time.Millisecond)
			synctest.Wait()

			gate = make(chan struct{})
			if wait := waited(func() { w.Call(newCall(first + 1)) }); wait == 0 || wait > 50*time.Millisecond {
				t.Errorf("the first caller waited %s", wait)
			}
			w.mu.Lock()
			if w.errand.writing() != direct {
				t.Errorf("an errand hangs: %t", !direct)
			}
			w.mu.Unlock()
			for n := range overflow {
				if wait := waited(func() { w.Call(largeCall(first+2+n, 1<<20)) }); wait > 0 {
					t.Errorf("a later caller waited %s", wait)
				}
			}
			if held := w.Stats().Held; held < memoryLimit || held > memoryLimit+2<<20 {
				t.Errorf("%d bytes wait in memory", held)
			}
			close(gate)
			synctest.Wait()
		}
		w.Close(t.Context())
		wantAccountedFor(t, w, ship(t, dir), "too slow")
	})
}

func TestABurstDuringOneSlowWriteIsKeptUpToALimit(t *testing.T) {
	t.Parallel()
	eitherWay(t, func(t *testing.T, dir string, direct bool) {
		const fits = burstLimit >> 20
		gate := make(chan struct{})
		w := hangingWriter(dir, &gate, new(logBook), hangAfter, direct)
		for n := range fits + 2 {
			w.Call(largeCall(n, 1<<20))
		}
		if lost := w.Stats().Lost; lost != 2 {
			t.Errorf("%d calls were lost, want the 2 past the limit", lost)
		}
		close(gate)
		w.Close(t.Context())
		wantAccountedFor(t, w, ship(t, dir), "too slow")
	})
}

// On a busy machine the appender waits its turn at every step, and a burst takes it many.
func TestABurstIsKeptWhileItsSegmentsAreBeingWritten(t *testing.T) {
	t.Parallel()
	const burst = 2 * memoryLimit >> 20
	dir, gate := t.TempDir(), make(chan struct{})
	w := hangingWriter(dir, &gate, new(logBook), time.Hour, false)
	for n := range burst {
		w.Call(largeCall(n, 1<<20))
	}
	eventually(t, "a segment is begun", func() bool {
		select {
		case gate <- struct{}{}:
		default:
		}
		return w.folder.lastOpened.Load() != nil
	})
	w.mu.Lock()
	w.takenAt = w.takenAt.Add(-2 * time.Hour)
	w.mu.Unlock()
	w.Call(newCall(burst))
	close(gate)
	w.Close(t.Context())
	wantOnce(t, ship(t, dir), burst+1)
}

func TestCloseDoesNotWaitForAStalledDisk(t *testing.T) {
	t.Parallel()
	eitherWay(t, func(t *testing.T, dir string, direct bool) {
		gate, log := make(chan struct{}), new(logBook)
		w := hangingWriter(dir, &gate, log, hangAfter, direct)
		w.Call(newCall(1))
		w.Call(newCall(2))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if wait := waited(func() { w.Close(ctx) }); wait != time.Second {
			t.Errorf("Close took %s", wait)
		}
		log.want(t, `records=2 tool_calls=2`, 1)
		close(gate)
		<-w.done
	})
}

func TestABrieflyFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w, disk, log := faultyWriter(dir)
	w.Call(newCall(0))
	disk.full.Store(true)
	w.Open(hungCall(50))
	callMany(w, 1, 30)
	disk.full.Store(false)
	eventually(t, "recovery", func() bool { return strings.Contains(log.String(), "written again") })
	w.Close(t.Context())
	got := ship(t, dir)
	wantOnce(t, got, 32)
	if want := (totals{Seen: 31, Closed: 1}); got.totals() != want {
		t.Errorf("reports %+v, want %+v", got.totals(), want)
	}
	log.want(t, "cannot write the journal", 1)
	log.want(t, "lost", 0)
}

func TestALossIsReportedOnceTheDiskHasRoom(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w, disk, log := faultyWriter(dir)
	w.Open(hungCall(overflow - 1)) // its call will be lost, and must not count as failed too
	disk.full.Store(true)
	for n := range overflow {
		w.Call(largeCall(n, 1<<20))
	}
	eventually(t, "the loss is logged", func() bool { return strings.Contains(log.String(), "records were lost") })
	var got shipment
	eventually(t, "a seal on the full disk", func() bool { return len(got.ship(t, dir).reports) > 0 })
	disk.full.Store(false)
	eventually(t, "the loss is reported", func() bool { return got.ship(t, dir).totals().Lost > 0 })
	w.Close(t.Context())
	wantAccountedFor(t, w, got.ship(t, dir), syscall.ENOSPC.Error())
}

func TestAFailedWriteLeavesNoHalfRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w, disk, log := faultyWriter(dir)
	w.Postpone(true)
	w.Call(newCall(0))
	disk.full.Store(true)
	callMany(w, 1, 5)
	w.Close(t.Context())
	segment := waiting(t, dir, store)[0]
	if info, err := os.Stat(segment.Path()); err != nil || info.Size() != segment.name.size {
		t.Errorf("%s is not as long as its name says (%v)", segment.Path(), err)
	}
	if got := ship(t, dir); got.ids() != "0" || got.damage != nil || w.Stats().Lost != 5 {
		t.Errorf("calls %q, damage %v, counters %+v", got.ids(), got.damage, w.Stats())
	}
	eventually(t, "the loss is logged", func() bool { return strings.Contains(log.String(), "tool_calls_in_all=5") })
}

func TestAnUnusableFolderIsTriedAgain(t *testing.T) {
	t.Parallel()
	obstacle := filepath.Join(t.TempDir(), "data")
	must(t, os.WriteFile(obstacle, nil, privateFile))
	dir := filepath.Join(obstacle, "journal")
	w, _, log := faultyWriter(dir)
	defer w.Close(t.Context())
	callMany(w, 1, 3)
	eventually(t, "a warning", func() bool { return strings.Contains(log.String(), "cannot write the journal") })
	must(t, os.Remove(obstacle))
	var got shipment
	eventually(t, "the calls are written", func() bool { return got.ship(t, dir).ids() == "1 2 3" })
}

func TestTheCapHoldsUntilSegmentsAreShipped(t *testing.T) {
	t.Parallel()
	options := optionsFor(t.TempDir())
	options.MaxSize = 1 << 20
	w := NewWriter(options)
	for n := range overflow {
		w.Call(largeCall(n, 1<<20))
	}
	if size, _ := measure(options.Dir); size > 2<<20 {
		t.Errorf("the journal holds %d bytes", size)
	}
	var got shipment
	eventually(t, "the loss is reported", func() bool { return got.ship(t, options.Dir).totals().Lost > 0 })
	w.Close(t.Context())
	wantAccountedFor(t, w, got.ship(t, options.Dir), "limit of 1048576 bytes")
}

func TestAWriterThatEndsAtTheCapStillReportsItsLoss(t *testing.T) {
	t.Parallel()
	options := optionsFor(t.TempDir())
	options.MaxSize = 1000
	first, second := NewWriter(options), NewWriter(options)
	first.Call(largeCall(0, 2000))
	first.Close(t.Context())
	callMany(second, 8, 4)
	second.Close(t.Context())
	got := ship(t, options.Dir)
	if sum := got.totals(); got.ids() != "0" || sum.Seen != 5 || sum.Lost != 4 || second.Stats().Lost != 4 {
		t.Errorf("calls %q, reports %+v, counters %+v", got.ids(), sum, second.Stats())
	}
	wantEmpty(t, options.Dir)
}

func TestADeletedJournalIsMadeAgain(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete open files")
	}
	dir := t.TempDir()
	w, _, _ := faultyWriter(dir)
	w.Postpone(true)
	callMany(w, 1, 3)
	must(t, os.RemoveAll(dir))
	w.Postpone(false)
	eventually(t, "the loss is seen", func() bool { return w.Stats().Lost == 3 })
	w.Call(newCall(4))
	w.Close(t.Context())
	wantAccountedFor(t, w, ship(t, dir), "deleted")
}
