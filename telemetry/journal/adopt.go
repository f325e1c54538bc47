package journal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Adopt seals what dead writers left for a destination, and discards imports that were never committed. Any number
// of processes may do so at once.
func Adopt(dir string, destination Destination) error {
	folders, err := listFolders(dir, destination)
	for _, folder := range folders {
		if !slices.ContainsFunc(folder.names, needsWriter) {
			removeIfEmpty(folder.dir)
			continue
		}
		lock, cause := tryLock(folder.dir)
		if lock != nil {
			cause = settle(lock, folder.destinations)
		}
		err = errors.Join(err, cause)
	}
	return err
}

// needsWriter reports whether a file is one that only its writer, or an adopter, will deal with.
func needsWriter(name string) bool {
	return name == lockName || name == stagedName || name == hurryName ||
		strings.HasSuffix(name, openSuffix) || strings.HasSuffix(name, startSuffix)
}

// settle leaves only sealed segments in a locked folder, and unlocks it. It needs no free space, and may be killed
// at any step and done again.
func settle(lock *flock.Flock, destinations []Destination) error {
	dir := filepath.Dir(lock.Path())
	names, err := list(dir)
	if slices.Contains(names, stagedName) {
		return discard(lock)
	}
	if err == nil {
		err = sealLeftovers(dir, names, destinations)
	}
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	return errors.Join(remove(filepath.Join(dir, hurryName)), release(lock))
}

// sealLeftovers seals the open segments last: until then they show which start records are out of date.
func sealLeftovers(dir string, names []string, destinations []Destination) error {
	var segments []*openSegment
	for _, name := range withSuffix(names, openSuffix) {
		sealed, read, err := inspect(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := deleteOutdated(dir, withSuffix(names, startSuffix), read); err != nil {
			return err
		}
		segments = append(segments, &openSegment{dir: dir, name: sealed})
	}
	for _, name := range withSuffix(names, startSuffix) {
		if err := sealStart(filepath.Join(dir, name), destinations); err != nil && !absent(err) {
			return err
		}
	}
	for _, segment := range segments {
		if err := segment.seal(destinations); err != nil {
			return err
		}
	}
	return nil
}

// inspect reads a file that was never sealed, to find what its sealed name must say.
func inspect(path string) (sealedName, *contents, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return sealedName{}, nil, err
	}
	read := decode(data)
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	name := sealedName{stem: stem, calls: read.counted, size: int64(len(data))}
	if read.damagedUpTo(name.size) {
		name.calls++ // no later frame says what the last record was, so it counts as a tool call
	}
	return name, read, nil
}

// deleteOutdated deletes the start records of spans that are in a segment.
func deleteOutdated(dir string, starts []string, read *contents) (err error) {
	if len(starts) == 0 {
		return nil
	}
	ended := map[string]bool{}
	for i := range read.Calls {
		ended[read.Calls[i].SpanID.String()] = true
	}
	for i := range read.Notes {
		ended[read.Notes[i].SpanID.String()] = true
	}
	for _, name := range starts {
		if ended[strings.TrimSuffix(name, startSuffix)] {
			err = errors.Join(err, remove(filepath.Join(dir, name)))
		}
	}
	return err
}

// sealStart makes a start record a segment of its own.
func sealStart(path string, destinations []Destination) error {
	name, read, err := inspect(path)
	if err != nil {
		return err
	}
	if name.size == 0 {
		return remove(path)
	}
	// A writer's last report takes its time from the file, and must be shipped after its calls.
	name.stem, name.waiting = "hung-"+name.stem, destinations
	if len(read.Notes) > 0 {
		name.stem = "last-" + read.Notes[0].SpanID.String()
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return os.Rename(path, filepath.Join(filepath.Dir(path), name.String()))
}

// discard deletes a locked import, its marker last, and unlocks it.
func discard(lock *flock.Flock) error {
	dir := filepath.Dir(lock.Path())
	names, err := list(dir)
	for _, name := range withSuffix(names, openSuffix) {
		err = errors.Join(err, remove(filepath.Join(dir, name)))
	}
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	return errors.Join(remove(filepath.Join(dir, stagedName)), release(lock))
}

func withSuffix(names []string, suffix string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

// AwaitSeals asks live writers to seal the segments that they have open now for a destination, and waits until
// they have, or ctx ends. It returns the segments that are still open. Dead writers' are adopted.
func AwaitSeals(ctx context.Context, dir string, destination Destination) ([]string, error) {
	var open []string
	folders, err := listFolders(dir, destination)
	for _, folder := range folders {
		if !slices.Contains(folder.names, stagedName) {
			for _, name := range withSuffix(folder.names, openSuffix) {
				open = append(open, filepath.Join(folder.dir, name))
			}
		}
	}
	for err == nil {
		err = Adopt(dir, destination)
		open = slices.DeleteFunc(open, func(path string) bool { _, err := os.Stat(path); return absent(err) })
		if len(open) == 0 || ctx.Err() != nil {
			break
		}
		for _, path := range open {
			// Unasked, as on a full disk, the writer seals a little later.
			_ = os.WriteFile(filepath.Join(filepath.Dir(path), hurryName), nil, privateFile)
		}
		time.Sleep(pollEvery / 2)
	}
	return open, err
}
