package journal

import (
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// keeper is the slow side of a Writer: fsync, deleting, sealing, measuring and heartbeats.
type keeper struct {
	*Writer
	unsealed   []*openSegment
	unsynced   []*openSegment // sealed, with their files still open
	ended      []trace.SpanID // whose start records are still to be deleted
	synced     time.Time
	complained time.Time
}

func (w *Writer) runKeeper() {
	defer close(w.done)
	k := keeper{Writer: w}
	heartbeat := time.NewTicker(w.options.heartbeat)
	defer heartbeat.Stop()
	var again <-chan time.Time
	for {
		select {
		case <-heartbeat.C:
			w.reportAll()
		case <-w.appended:
		case <-again:
		case <-w.drained:
			k.finish()
			return
		}
		busy := k.tend(false)
		w.usage.refresh(syncEvery)
		w.shed()
		switch {
		case busy:
			again = time.After(pollEvery)
		case w.usage.bytes.Load() > 0:
			again = time.After(syncEvery)
		default:
			again = nil // an idle proxy does not wake up
		}
	}
}

// tend seals the segments that are due, and reports whether any file is still open.
func (k *keeper) tend(final bool) bool {
	// The request is deleted before the segment is finished, so a reader's later request is never missed.
	asked := os.Remove(filepath.Join(k.folder.dir, hurryName)) == nil

	k.disk.Lock()
	current := k.folder.current
	if current != nil && (final || asked || !k.postponed.Load() && time.Since(current.opened) >= segmentAge) {
		k.folder.finishCurrent()
		current = nil
	}
	k.unsealed, k.folder.finished = append(k.unsealed, k.folder.finished...), nil
	k.ended, k.folder.ended = append(k.ended, k.folder.ended...), nil
	k.disk.Unlock()

	err := k.deleteEnded()
	if err == nil {
		err = k.seal()
	}
	k.complain("cannot seal a journal segment", err)
	if current != nil && min(time.Since(current.opened), time.Since(k.synced)) >= syncEvery {
		k.complain("cannot sync the journal", current.file.Sync())
		k.synced = time.Now()
	}
	k.syncUnshipped(final)
	return current != nil || len(k.unsealed)+len(k.unsynced) > 0
}

// deleteEnded must succeed before a segment is sealed: an adopter tells that a start record is out of date only by
// finding its call in an open segment.
func (k *keeper) deleteEnded() error {
	for len(k.ended) > 0 {
		if err := remove(filepath.Join(k.folder.dir, k.ended[0].String()+startSuffix)); err != nil {
			return err
		}
		k.ended = k.ended[1:]
	}
	return nil
}

func (k *keeper) seal() error {
	for len(k.unsealed) > 0 {
		segment := k.unsealed[0]
		// Under a load that fills segments, most are shipped before their time to sync, and so never cost the disk a
		// write. Windows renames no open file.
		if segment.name.size < segmentSize || runtime.GOOS == "windows" {
			k.complain("cannot sync the journal", segment.close())
		}
		switch err := segment.seal(k.options.Destinations); {
		case absent(err):
			k.loseDeleted(segment.name.calls)
		case err != nil:
			k.complain("cannot sync the journal", segment.close()) // some mounts rename no open file either
			return err
		}
		k.unsealed = k.unsealed[1:]
		signal(k.sealed)
		if segment.file == nil {
			syncDir(segment.dir)
		} else {
			k.unsynced = append(k.unsynced, segment)
		}
	}
	return nil
}

// syncUnshipped syncs the sealed segments that are still waiting when their time has come. It closes the others as
// they are shipped, oldest first: a deleted file holds its memory for as long as it is open.
func (k *keeper) syncUnshipped(final bool) {
	for ; len(k.unsynced) > 0; k.unsynced = k.unsynced[1:] {
		switch segment := k.unsynced[0]; {
		case deleted(segment.file): // every destination has it
			_ = segment.file.Close()
		case final || time.Since(segment.opened) >= syncEvery:
			k.complain("cannot sync the journal", segment.close())
			syncDir(segment.dir)
		default:
			return
		}
	}
}

// finish leaves the folder as an adopter would. What it cannot do, an adopter will.
func (k *keeper) finish() {
	sealed := !k.tend(true)
	for _, segment := range k.unsealed {
		k.complain("cannot sync the journal", segment.close())
	}
	lock := k.folder.lock
	switch {
	case lock == nil:
	case sealed && len(k.ended) == 0:
		k.complain("cannot close the journal", settle(lock, k.options.Destinations))
	default:
		_ = lock.Close()
	}
}

func (k *keeper) complain(what string, err error) {
	if err != nil && time.Since(k.complained) >= logEvery {
		k.complained = time.Now()
		k.options.Log.Warn(what, "cause", err)
	}
}
