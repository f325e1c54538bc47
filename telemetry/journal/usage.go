package journal

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// usage is the size of the whole journal: as last measured, plus what this process has written since.
type usage struct {
	dir      string
	bytes    atomic.Int64
	measured atomic.Bool

	mu   sync.Mutex
	last time.Time
	cost time.Duration

	spareFiles int
	aged       time.Time // when the ages of spare segments were last looked at
}

// below reports whether the journal has room. It goes to the disk only at first, and when the answer seems to be no.
func (u *usage) below(limit int64) bool {
	if !u.measured.Load() || u.bytes.Load() >= limit {
		u.refresh(retryEvery)
	}
	return u.bytes.Load() < limit
}

// refresh measures again if the figure is older than age. A large journal is measured less often.
func (u *usage) refresh(age time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.last) < max(age, 20*u.cost) {
		return
	}
	began, before := time.Now(), u.bytes.Load()
	bytes, spareFiles := measure(u.dir)
	u.bytes.Add(bytes - before)
	u.last, u.cost, u.spareFiles = time.Now(), time.Since(began), spareFiles
	u.measured.Store(true)
}

// measure adds up the segments that it can see, and weighs the spare ones.
func measure(dir string) (bytes int64, spareFiles int) {
	folders, _ := list(dir)
	for _, folder := range folders {
		names, _ := list(filepath.Join(dir, folder))
		before := spareFiles
		for _, name := range names {
			if sealed, ok := parseSealedName(name); ok {
				if bytes += countedSize(folder, sealed); sealed.spare() {
					spareFiles++
				}
			} else if strings.HasSuffix(name, openSuffix) && !strings.HasPrefix(folder, importPrefix) {
				if info, err := os.Stat(filepath.Join(dir, folder, name)); err == nil {
					bytes += info.Size()
				}
			}
		}
		if spareFiles > before {
			spareFiles += folderWeight
		}
	}
	return bytes, spareFiles
}

// countedSize leaves imports out, so that a large one costs no proxy its calls.
func countedSize(folder string, name sealedName) int64 {
	const block = 4096 // what the smallest file takes
	if strings.HasPrefix(folder, importPrefix) {
		return 0
	}
	return max(name.size, block)
}
