package journal

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Damage is what could not be read of a segment.
type Damage struct {
	Path   string
	Offset int64 // of the first byte
	Bytes  int64 // in all
	Lost   int64 // tool calls
}

// readBuffers hold a file while it is decoded. Its records are copies.
var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Read returns the segment's records, the same ones each time. If it is damaged, they include a report of the loss.
// The batch is nil if another process has shipped the segment since it was listed.
func (s *Segment) Read() (*telemetry.Batch, *Damage, error) {
	var modified time.Time
	data := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(data)
	err := s.follow(func() error {
		file, err := os.Open(s.Path())
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		modified = info.ModTime().UTC()
		data.Reset()
		data.Grow(int(info.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(file)
		return err
	})
	if absent(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	batch, damage := s.interpret(data.Bytes(), modified)
	return batch, damage, nil
}

func (s *Segment) interpret(data []byte, modified time.Time) (*telemetry.Batch, *Damage) {
	// Bytes past the size in the name are from a write that failed, and was done again elsewhere.
	read := decode(data[:min(int64(len(data)), s.name.size)])
	read.Name = s.Name()
	if size := int64(len(data)); size < s.name.size {
		read.markDamage(size, s.name.size)
	}
	for i := range read.Notes {
		if note := &read.Notes[i]; note.Kind == telemetry.NoteWriter && note.Start.IsZero() {
			note.Start = modified
		}
	}
	if len(read.damage) == 0 {
		return &read.Batch, nil
	}
	damage := &Damage{Path: s.Path(), Offset: read.damage[0].from, Lost: max(s.name.calls-read.toolCalls(), 0)}
	for _, stretch := range read.damage {
		damage.Bytes += stretch.to - stretch.from
	}
	if damage.Lost > 0 {
		read.Notes = append(read.Notes, s.lossReports(read, damage, modified)...)
	}
	return &read.Batch, damage
}

// lossReports charge the loss to no release, since its labels are gone. It counts against each release that the
// writer reported on, so they also name those of the calls around it, whose own reports may be what was damaged.
func (s *Segment) lossReports(read *contents, damage *Damage, at time.Time) []telemetry.Note {
	if len(read.Calls) > 0 {
		at = read.Calls[len(read.Calls)-1].Start
	}
	ended := strings.HasPrefix(s.Writer, importPrefix) // an import makes no other report
	cause := fmt.Sprintf("journal segment %s is damaged at byte %d", s.Name(), damage.Offset)
	notes := []telemetry.Note{reportNote(s.Name(), releaseKey{}, at,
		telemetry.WriterReport{Writer: s.Writer, Lost: damage.Lost, Cause: cause, Closed: ended})}
	named := map[releaseKey]bool{{}: true}
	for i := range read.Calls {
		if key := releaseOf(&read.Calls[i].Span); !named[key] && read.Calls[i].IsToolCall() {
			named[key] = true
			notes = append(notes, reportNote(fmt.Sprint(s.Name(), "/", i), key, at,
				telemetry.WriterReport{Writer: s.Writer, Closed: ended}))
		}
	}
	return notes
}
