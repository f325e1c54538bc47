package journal

import (
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

// Claim keeps other processes that ask from sending the segment until release is called, or this one dies. It
// reports false if another has it. Where a file cannot be locked, everybody may send it.
func (s *Segment) Claim() (release func(), ok bool) {
	release = func() {}
	// There a lock would keep the other destinations from reading and renaming the file.
	if runtime.GOOS == "windows" {
		return release, true
	}
	err := s.follow(func() (err error) {
		lock := flock.New(s.Path(), flock.SetFlag(os.O_RDWR))
		if ok, err = lock.TryLock(); ok {
			release = func() { _ = lock.Close() }
		}
		return err
	})
	return release, ok || err != nil
}
