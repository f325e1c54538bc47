package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A segment is spare when only optional destinations still wait for it. Any writer sheds spare segments, the oldest
// first, so that a destination that is down, or that nobody is set up for any more, costs the others nothing.
const (
	optionalPrefix = "_"

	// maxSpareFiles bounds what every listing of the journal has to wade through. A folder costs folderWeight files.
	maxSpareFiles = 20_000
	folderWeight  = 10

	maxSpareAge = 7 * 24 * time.Hour
	ageEvery    = time.Hour
)

// Optional returns the name of d as a destination that must do without its records when the journal needs the room.
func (d Destination) Optional() Destination { return optionalPrefix + d }

func (n sealedName) spare() bool {
	return !slices.ContainsFunc(n.waiting, func(d Destination) bool { return !strings.HasPrefix(string(d), optionalPrefix) })
}

type spareSegment struct {
	dir     string
	name    sealedName
	written time.Time
	bytes   int64 // that it counts against the limit
	files   int
}

// listSpare returns the spare segments, oldest first.
func listSpare(dir string) (all []spareSegment) {
	folders, _ := list(dir)
	for _, folder := range folders {
		names, _ := list(filepath.Join(dir, folder))
		first := len(all)
		for _, name := range names {
			sealed, ok := parseSealedName(name)
			if !ok || !sealed.spare() || !strings.HasSuffix(folder, folderSuffix) {
				continue
			}
			if info, err := os.Stat(filepath.Join(dir, folder, name)); err == nil {
				all = append(all, spareSegment{filepath.Join(dir, folder), sealed, info.ModTime(), countedSize(folder, sealed), 1})
			}
		}
		if len(all) > first {
			all[len(all)-1].files += folderWeight
		}
	}
	slices.SortStableFunc(all, func(a, b spareSegment) int { return a.written.Compare(b.written) })
	return all
}

// shed deletes spare segments if there is cause to, and returns their names. It starts at nine tenths of the limit,
// so that writing never has to stop, and frees a tenth more, so that it is seldom needed.
func (u *usage) shed(limit int64, maxFiles int) (deleted []sealedName) {
	u.mu.Lock()
	defer u.mu.Unlock()
	full, crowded := u.bytes.Load() >= limit/10*9, u.spareFiles > maxFiles
	if u.spareFiles == 0 || !full && !crowded && time.Since(u.aged) < ageEvery {
		return nil
	}
	files := u.spareFiles
	u.spareFiles, u.aged = 0, time.Now() // until the next measurement
	for _, s := range listSpare(u.dir) {
		if full && s.bytes > 0 && u.bytes.Load() > limit/10*8 || crowded && files > maxFiles*9/10 ||
			time.Since(s.written) > maxSpareAge {
			// Of several processes, the one that deletes a segment counts it.
			if os.Remove(filepath.Join(s.dir, s.name.String())) == nil {
				deleted = append(deleted, s.name)
				removeIfEmpty(s.dir)
			}
			u.bytes.Add(-s.bytes)
			files -= s.files
		}
	}
	return deleted
}

// shedding is what a Writer has shed.
type shedding struct {
	calls    map[Destination]int64 // tool calls
	total    int64
	loggedAt time.Time
}

func (w *Writer) shed() {
	deleted := w.usage.shed(w.options.MaxSize, w.options.maxSpareFiles)
	if len(deleted) == 0 {
		return
	}
	w.mu.Lock()
	s := &w.shedding
	if s.calls == nil {
		s.calls = map[Destination]int64{}
	}
	for _, name := range deleted {
		s.total += name.calls
		for _, destination := range name.waiting {
			s.calls[destination] += name.calls
		}
	}
	total, due := s.total, time.Since(s.loggedAt) >= logEvery
	if due {
		s.loggedAt = time.Now()
	}
	w.mu.Unlock()
	if due {
		w.options.Log.Warn("the oldest records that wait only to be exported were shed; the store has them",
			"tool_calls_in_all", total)
	}
}

// Shed returns how many tool calls this Writer has deleted while an optional destination still waited for them.
func (w *Writer) Shed(destination Destination) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.shedding.calls[destination]
}
