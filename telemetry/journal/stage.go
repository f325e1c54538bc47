package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mcpcert/mcpcert/telemetry"
)

// stageBuffer is how many bytes a Stage gathers for one write.
const stageBuffer = 256 << 10

// Stage writes records that count only once they are committed: all of them, or none. Call and Note have a Writer's
// shape; the first error stops the Stage, and Err and Commit return it. Its methods must not be called at once.
type Stage struct {
	options Options
	folder  *folder
	queue   queue
	err     error
}

var errStageEnded = errors.New("the stage was committed or aborted")

// NewStage returns an empty stage, which touches the disk only when it has records.
func NewStage(options Options) *Stage {
	options = options.withDefaults()
	return &Stage{options: options, folder: newFolder(importPrefix+newWriterID(), options)}
}

// Call stages a call.
func (s *Stage) Call(c *telemetry.Call) {
	if s.err == nil {
		s.added(s.queue.addCall(c, entry{}), c.Run)
	}
}

// Note stages a note.
func (s *Stage) Note(n *telemetry.Note) {
	if s.err == nil {
		s.added(s.queue.addNote(n, entry{}), n.Run)
	}
}

// Err returns the error that stopped the Stage, for a caller that would rather not read on.
func (s *Stage) Err() error { return s.err }

func (s *Stage) added(fits bool, run string) {
	switch {
	case !fits:
		s.err = fmt.Errorf("run %q has a record of over %d MB", run, maxRecord>>20)
	case len(s.queue.frames) >= stageBuffer:
		s.fail(s.flush())
	}
}

func (s *Stage) fail(err error) {
	if err != nil {
		s.err = fmt.Errorf("write the journal: %w", err)
	}
}

func (s *Stage) flush() error {
	if s.folder.lock != nil && !stillNamed(s.folder.lock) {
		return errors.New(s.folder.dir + " was deleted")
	}
	if s.folder.lock == nil && !s.queue.empty() {
		marker, err := s.folder.createFile(stagedName)
		if err != nil {
			return err
		}
		if err := marker.Close(); err != nil {
			return err
		}
		syncDir(s.folder.dir)
	}
	if err := s.folder.write(&s.queue); err != nil {
		return err
	}
	s.queue.reset()
	return s.closeFinished()
}

// closeFinished keeps a stage of any size to one open file.
func (s *Stage) closeFinished() (err error) {
	for _, segment := range s.folder.finished {
		err = errors.Join(err, segment.close())
	}
	return err
}

// Commit makes every record count. After an error none does.
func (s *Stage) Commit() error {
	if s.err == nil {
		s.fail(s.commit())
	}
	if err := s.err; err != nil {
		s.Abort()
		return err
	}
	s.err = errStageEnded
	return nil
}

func (s *Stage) commit() error {
	if err := s.flush(); err != nil || s.folder.lock == nil {
		return err
	}
	s.folder.finishCurrent()
	if err := s.closeFinished(); err != nil {
		return err
	}
	syncDir(s.folder.dir)
	if err := os.Remove(filepath.Join(s.folder.dir, stagedName)); err != nil {
		return err
	}
	syncDir(s.folder.dir)
	syncDir(s.options.Dir)

	// The records count now, and an adopter does whatever fails from here on.
	for _, segment := range s.folder.finished {
		_ = segment.seal(s.options.Destinations)
	}
	_ = settle(s.folder.lock, s.options.Destinations)
	s.folder.lock = nil
	return nil
}

// Abort discards the records. After Commit it does nothing.
func (s *Stage) Abort() {
	s.err = errStageEnded
	if s.folder.lock == nil {
		return
	}
	s.folder.finishCurrent()
	_ = s.closeFinished()
	// Should this fail, the marker stays, and an adopter discards the rest.
	_ = discard(s.folder.lock)
	s.folder.lock = nil
}
