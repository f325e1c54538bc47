// Package statefile keeps small JSON files that many processes share without a lock.
package statefile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Patience is how long a call waits for a file that is being read in the background. A disk that is slower than
// that is done without.
const Patience = 25 * time.Millisecond

// Await waits for done, but not past the deadline.
func Await(done <-chan struct{}, deadline time.Time) {
	select {
	case <-done:
		return
	default:
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
	}
}

// Read decodes the file into value.
func Read(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// Write replaces the file, so that a reader sees all of the old one or all of the new. Only its owner can read it.
func Write(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	if err = errors.Join(encoder.Encode(value), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Prune deletes the files in dir that were not written for so long.
func Prune(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
