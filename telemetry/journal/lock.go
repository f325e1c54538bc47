package journal

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// tryLock takes a writer's folder. It returns nil if another process has it, or has just deleted it.
func tryLock(dir string) (*flock.Flock, error) {
	// NFS locks only a file that is open for writing.
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	locked, err := lock.TryLock()
	if err != nil && !absent(err) {
		return nil, err
	}
	if locked && stillNamed(lock) {
		return lock, nil
	}
	return nil, lock.Close()
}

// stillNamed reports whether the file that is locked is the one that others would open.
func stillNamed(lock *flock.Flock) bool {
	held, err := lock.Stat()
	named, errNamed := os.Stat(lock.Path())
	return err == nil && errNamed == nil && os.SameFile(held, named)
}

// claim makes a writer's folder and locks it.
func claim(dir string) (*flock.Flock, error) {
	// Until it is locked, a new folder looks abandoned, and an adopter may lock or delete it.
	for range 50 {
		if err := os.MkdirAll(dir, privateDir); err != nil {
			return nil, err
		}
		if lock, err := tryLock(dir); lock != nil || err != nil {
			return lock, err
		}
		time.Sleep(time.Millisecond)
	}
	return nil, errors.New("another process holds " + dir)
}

// release gives up a folder that needs no writer any more, and deletes it if nothing waits in it.
func release(lock *flock.Flock) error {
	// Unix deletes the file while it is locked, so nobody can lock it in between. Windows deletes it only once it
	// is closed, and not if somebody else has opened it by then, who will delete it in turn.
	deleted := remove(lock.Path()) == nil
	err := lock.Close()
	if !deleted {
		_ = remove(lock.Path())
	}
	removeIfEmpty(filepath.Dir(lock.Path()))
	return err
}

func removeIfEmpty(dir string) { _ = os.Remove(dir) }
