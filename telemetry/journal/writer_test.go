package journal

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestACallIsOnDiskWhenCallReturns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := NewWriter(optionsFor(dir))
	defer w.Close(t.Context())
	w.Postpone(true)
	for n := range 100 {
		w.Call(newCall(n))
		data, err := os.ReadFile(glob(t, dir, "*"+openSuffix)[0])
		must(t, err)
		if got := len(decode(data).Calls); got != n+1 {
			t.Fatalf("%d calls on disk, want %d", got, n+1)
		}
	}
}

func TestAnIdleWriterMakesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	NewWriter(optionsFor(filepath.Join(dir, "journal"))).Close(t.Context())
	wantEmpty(t, dir)
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "journal")
	w := NewWriter(optionsFor(dir))
	defer w.Close(t.Context())
	w.Postpone(true)
	w.Open(hungCall(1))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %s", path, info.Mode())
		}
		return err
	}))
}

func TestAnOpenCallEndsOnceOrFails(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := NewWriter(optionsFor(dir))
	w.Open(hungCall(1))
	w.Open(hungCall(2))
	<-w.Sealed()
	got := ship(t, dir)
	if got.ids() != "" {
		t.Errorf("calls that are still open were shipped: %s", got.ids())
	}
	w.Call(newCall(1))
	w.Close(t.Context())
	if got.ship(t, dir).ids() != "1 2!" {
		t.Errorf("calls %q, want 1 and a failed 2", got.ids())
	}
	wantEmpty(t, dir)
}

func TestAFullSegmentIsSealed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := NewWriter(optionsFor(dir))
	defer w.Close(t.Context())
	w.Postpone(true)
	for n := range 5 {
		w.Call(largeCall(n, segmentSize/4))
	}
	<-w.Sealed()
	if backlog := w.Stats().Backlog; backlog < segmentSize {
		t.Errorf("the backlog is %d", backlog)
	}
	if got := ship(t, dir).ids(); got != "0 1 2 3" {
		t.Errorf("the first segment holds %q", got)
	}
	eventually(t, "the backlog shrinks", func() bool { return w.Stats().Backlog < segmentSize/2 })
}

func TestAReaderGetsALiveWritersCalls(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := NewWriter(optionsFor(dir))
	defer w.Close(t.Context())
	w.Postpone(true)
	for n := range 5 {
		w.Call(newCall(n))
		open, err := AwaitSeals(t.Context(), dir, store)
		if got := ship(t, dir).ids(); err != nil || len(open) > 0 || got != strconv.Itoa(n) {
			t.Fatalf("got %q, want %d; still open: %v, %v", got, n, open, err)
		}
	}
}

func TestAReaderStopsWaitingForAStuckWriter(t *testing.T) {
	t.Parallel()
	dir := plant(t, "000000001"+openSuffix, nil)
	lock, err := tryLock(filepath.Dir(glob(t, dir, "*")[0]))
	must(t, err)
	defer lock.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if open, err := AwaitSeals(ctx, dir, store); err != nil || len(open) != 1 {
		t.Errorf("still open: %v, %v", open, err)
	}
}

func TestWritersShareAFolderWithBusyAdopters(t *testing.T) {
	t.Parallel()
	const writers, callers, each = 24, 4, 20
	dir := t.TempDir()
	var writing, adopting sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	adopting.Go(func() {
		for ctx.Err() == nil {
			if err := Adopt(dir, store); err != nil {
				t.Error(err)
			}
		}
	})
	for i := range writers {
		writing.Go(func() {
			w := NewWriter(optionsFor(dir))
			defer w.Close(t.Context())
			var calling sync.WaitGroup
			defer calling.Wait()
			for j := range callers {
				calling.Go(func() { callMany(w, (i*callers+j)*each, each) })
			}
		})
	}
	writing.Wait()
	stop()
	adopting.Wait()

	got := ship(t, dir)
	wantOnce(t, got, writers*callers*each)
	if want := (totals{Seen: writers * callers * each, Closed: writers}); got.totals() != want {
		t.Errorf("reports %+v, want %+v", got.totals(), want)
	}
	wantEmpty(t, dir)
}

func callMany(w *Writer, first, count int) {
	for n := first; n < first+count; n++ {
		if n%10 == 0 {
			w.Open(hungCall(n))
		}
		w.Call(newCall(n))
	}
}

func wantOnce(t *testing.T, got *shipment, count int) {
	t.Helper()
	seen := map[string]bool{}
	for _, c := range got.calls {
		seen[c.RequestID] = true
	}
	if len(got.calls) != count || len(seen) != count || got.damage != nil {
		t.Errorf("%d calls, %d of them different, want %d; damage %v", len(got.calls), len(seen), count, got.damage)
	}
}

func TestReports(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	options := optionsFor(dir)
	options.heartbeat = 10 * time.Millisecond
	w := NewWriter(options)
	ping, next := newCall(2), newCall(3)
	ping.Method, ping.Release, next.Release = "ping", "none", "v8"
	for _, c := range []*telemetry.Call{newCall(0), newCall(1), ping, next} {
		w.Call(c)
	}
	var got shipment
	eventually(t, "a heartbeat", func() bool { return got.ship(t, dir).totals().Seen == 3 })
	if got.totals().Closed > 0 {
		t.Error("a live writer says that it has closed")
	}
	w.Close(t.Context())

	byRelease := map[string]*shipment{"v7": {}, "v8": {}}
	for _, report := range got.ship(t, dir).reports {
		byRelease[report.Release].reports = append(byRelease[report.Release].reports, report)
	}
	if v7, v8 := byRelease["v7"].totals(), byRelease["v8"].totals(); v7 != (totals{2, 0, 1}) || v8 != (totals{1, 0, 1}) {
		t.Errorf("v7 %+v, v8 %+v", v7, v8)
	}
}

func TestClientsCannotOpenEndlessAccounts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := NewWriter(optionsFor(dir))
	for n := range maxReleases + 50 {
		c := newCall(n)
		c.Release = strconv.Itoa(n)
		w.Call(c)
	}
	w.Close(t.Context())
	if got, want := ship(t, dir).totals(), (totals{Seen: maxReleases + 50, Closed: maxReleases + 1}); got != want {
		t.Errorf("reports %+v, want %+v", got, want)
	}
}

func TestASegmentStaysUntilEveryDestinationHasIt(t *testing.T) {
	t.Parallel()
	dir, other := t.TempDir(), DestinationOf("other")
	options := optionsFor(dir)
	options.Destinations = []Destination{store, other}
	w := NewWriter(options)
	w.Postpone(true)
	w.Call(newCall(1))
	w.Close(t.Context())
	if got := waiting(t, dir, DestinationOf("stranger")); len(got) > 0 {
		t.Errorf("a stranger is offered %v", got)
	}

	// These are listed before the first destination renames the file.
	listed, rival := waiting(t, dir, other)[0], waiting(t, dir, other)[0]
	if got := ship(t, dir).ids() + "|" + ship(t, dir).ids(); got != "1|" {
		t.Errorf("two shipments hold %q", got)
	}
	batch, _, err := listed.Read()
	if err != nil || len(batch.Calls) != 1 || batch.Name != rival.Name() {
		t.Fatalf("the second destination reads %+v, %v", batch, err)
	}
	must(t, listed.Done())
	if batch, _, err := rival.Read(); batch != nil || err != nil || rival.Done() != nil {
		t.Errorf("a segment that is gone reads as %+v, %v", batch, err)
	}
	wantEmpty(t, dir)
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	data, _ := sample()
	dir, newer := plant(t, "000000001"+openSuffix, data), "dead."+string(store)+".v2"
	must(t, os.Rename(filepath.Dir(glob(t, dir, "*")[0]), filepath.Join(dir, newer)))
	must(t, os.WriteFile(filepath.Join(dir, ".DS_Store"), nil, privateFile))
	before := glob(t, dir, "*")
	if got := ship(t, dir); len(got.calls) > 0 || !slices.Equal(glob(t, dir, "*"), before) {
		t.Errorf("shipped %q, and left %v", got.ids(), glob(t, dir, "*"))
	}
	if got := OtherFormats(dir); !slices.Equal(got, []string{newer}) {
		t.Errorf("other formats: %v", got)
	}
}
