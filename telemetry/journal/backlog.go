package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Backlog is what waits in a journal, as one destination sees it.
type Backlog struct {
	Bytes     int64     // for all destinations, as they count against the limit
	Calls     int64     // tool calls in sealed segments that this destination lacks
	Oldest    time.Time // when the oldest of those segments was written
	Elsewhere int64     // tool calls in sealed segments that only others lack, optional ones aside
}

// Measure counts what it can see of a journal, and changes nothing.
func Measure(dir string, destination Destination) Backlog {
	var backlog Backlog
	backlog.Bytes, _ = measure(dir)
	folders, _ := list(dir)
	for _, folder := range folders {
		names, _ := list(filepath.Join(dir, folder))
		if slices.Contains(names, stagedName) {
			continue
		}
		for _, name := range names {
			sealed, ok := parseSealedName(name)
			if !ok || !slices.Contains(sealed.waiting, destination) {
				if !sealed.spare() {
					backlog.Elsewhere += sealed.calls
				}
				continue
			}
			backlog.Calls += sealed.calls
			info, err := os.Stat(filepath.Join(dir, folder, name))
			if err == nil && (backlog.Oldest.IsZero() || info.ModTime().Before(backlog.Oldest)) {
				backlog.Oldest = info.ModTime()
			}
		}
	}
	return backlog
}
