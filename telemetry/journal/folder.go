package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"go.opentelemetry.io/otel/trace"
)

// folder is the files of one writer. Its methods must not be called at once.
type folder struct {
	dir    string
	create func(path string) (file, error)
	lock   *flock.Flock // nil until the folder is made

	numbered int
	current  *openSegment   // nil until a record needs one
	finished []*openSegment // take no more records, and are not sealed yet
	ended    []trace.SpanID // whose start records the keeper is to delete

	lastOpened atomic.Pointer[time.Time] // of a segment; it may be read at any time
}

// openSegment is a segment that its writer has not sealed.
type openSegment struct {
	file   file // nil once closed
	dir    string
	name   sealedName
	opened time.Time
}

func newFolder(writer string, options Options) *folder {
	return &folder{dir: filepath.Join(options.Dir, folderName(writer, options.Destinations)), create: options.create}
}

// write puts the queue on disk. After an error the queue holds exactly what is not there.
func (f *folder) write(q *queue) error {
	for !q.empty() {
		var err error
		switch _, entries := q.rest(); {
		case entries[0].starts:
			err = f.writeStart(q)
		case entries[0].size == 0:
			f.ended = append(f.ended, entries[0].span)
			q.advance(entries[0])
		default:
			err = f.writeRun(q)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) writeStart(q *queue) error {
	frames, entries := q.rest()
	frame, name := frames[:entries[0].size], entries[0].span.String()+startSuffix
	stamp(frame, entries[0].calls())
	file, err := f.createFile(name)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(frame, 0)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = remove(filepath.Join(f.dir, name))
		return err
	}
	q.advance(entries[0])
	return nil
}

// writeRun appends, in one write, as many frames as fit into the segment.
func (f *folder) writeRun(q *queue) error {
	if err := f.openSegment(); err != nil {
		return err
	}
	segment := f.current
	frames, entries := q.rest()
	size, calls := 0, segment.name.calls
	for i, e := range entries {
		if e.starts || e.size == 0 || segment.name.size+int64(size) >= segmentSize {
			entries = entries[:i]
			break
		}
		calls += e.calls()
		stamp(frames[size:size+e.size], calls)
		size += e.size
	}
	if _, err := segment.file.WriteAt(frames[:size], segment.name.size); err != nil {
		// Should this fail too, the next try writes the same bytes in the same place.
		_ = segment.file.Truncate(segment.name.size)
		return err
	}
	segment.name.size += int64(size)
	segment.name.calls = calls
	for _, e := range entries {
		if q.advance(e); e.ends {
			f.ended = append(f.ended, e.span)
		}
	}
	if segment.name.size >= segmentSize {
		f.finishCurrent()
	}
	return nil
}

func (f *folder) openSegment() error {
	if f.current != nil {
		return nil
	}
	stem := fmt.Sprintf("%09d", f.numbered+1)
	file, err := f.createFile(stem + openSuffix)
	if err != nil {
		return err
	}
	f.numbered++
	f.current = &openSegment{file: file, dir: f.dir, name: sealedName{stem: stem}, opened: time.Now()}
	f.lastOpened.Store(new(f.current.opened))
	return nil
}

// createFile makes the folder first, if it is new or somebody has deleted it.
func (f *folder) createFile(name string) (_ file, err error) {
	if f.lock != nil && !stillNamed(f.lock) {
		_ = f.lock.Close()
		f.lock = nil
	}
	if f.lock == nil {
		if f.lock, err = claim(f.dir); err != nil {
			return nil, err
		}
	}
	return f.create(filepath.Join(f.dir, name))
}

func (f *folder) finishCurrent() {
	if f.current != nil {
		f.finished, f.current = append(f.finished, f.current), nil
	}
}

func (s *openSegment) path() string { return filepath.Join(s.dir, s.name.stem+openSuffix) }

// close puts the segment safely on disk. Windows renames and deletes only closed files.
func (s *openSegment) close() error {
	if s.file == nil {
		return nil
	}
	err := errors.Join(s.file.Sync(), s.file.Close())
	s.file = nil
	return err
}

// seal hands a finished segment over to the shippers.
func (s *openSegment) seal(destinations []Destination) error {
	if s.name.size == 0 {
		return remove(s.path())
	}
	s.name.waiting = destinations
	return os.Rename(s.path(), filepath.Join(s.dir, s.name.String()))
}

// syncDir makes a folder's names outlast a power cut, on the systems that can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
