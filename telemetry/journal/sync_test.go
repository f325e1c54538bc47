package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// fileLog has what was done to each segment's file.
type fileLog struct {
	mu   sync.Mutex
	done map[string]string
}

type loggedFile struct {
	file
	note func(step string)
}

func (f loggedFile) Sync() error  { f.note("synced "); return f.file.Sync() }
func (f loggedFile) Close() error { f.note("closed"); return f.file.Close() }

func (l *fileLog) create(path string) (file, error) {
	f, err := createFile(path)
	return loggedFile{f, func(step string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.done[filepath.Base(path)] += step
	}}, err
}

func (l *fileLog) want(t *testing.T, segment int, steps string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if got := l.done[fmt.Sprintf("%09d%s", segment, openSuffix)]; got != steps {
		t.Errorf("segment %d was %q, want %q", segment, got, steps)
	}
}

func TestAFullSegmentThatCannotBeSealedIsSynced(t *testing.T) {
	log, dir := &fileLog{done: map[string]string{}}, t.TempDir()
	full := &openSegment{dir: dir, name: sealedName{stem: "000000001", size: segmentSize}}
	var err error
	full.file, err = log.create(full.path())
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(dir, full.name.String(), "in the way"), privateDir))
	k := keeper{Writer: new(Writer), unsealed: []*openSegment{full}}
	if k.seal() == nil {
		t.Fatal("the segment was sealed")
	}
	log.want(t, 1, "synced closed")
}

func TestASegmentIsSyncedWithinASecondUnlessItIsShipped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there, every segment is synced as it is sealed")
	}
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		log, options := &fileLog{done: map[string]string{}}, optionsFor(dir)
		options.create = log.create
		w := NewWriter(options)
		w.Call(largeCall(1, segmentSize))
		synctest.Wait()
		new(shipment).ship(t, dir)
		w.Call(largeCall(2, segmentSize))
		w.Call(newCall(3))

		time.Sleep(segmentAge + pollEvery)
		synctest.Wait()
		log.want(t, 1, "closed")
		log.want(t, 2, "")
		log.want(t, 3, "synced closed")
		time.Sleep(syncEvery - segmentAge)
		synctest.Wait()
		log.want(t, 2, "synced closed")

		w.Call(largeCall(4, segmentSize))
		w.Close(t.Context())
		log.want(t, 4, "synced closed")
	})
}
