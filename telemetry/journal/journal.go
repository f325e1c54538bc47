// Package journal keeps records on disk until every destination has them. It is a spool, not a database.
// docs/journal.md describes the format.
package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"log/slog"
	"os"
	"time"
)

// DefaultMaxSize is how many bytes the journal may take before writers stop adding to it.
const DefaultMaxSize = 1 << 30

const (
	// patience is how long a caller waits for the disk. It leaves the scheduler 5 ms of the 50 that are promised.
	patience = 45 * time.Millisecond
	// memoryLimit is how many bytes of records wait for a disk that stalls or fails.
	memoryLimit = 16 << 20
	// burstLimit holds instead while the disk works: a thousand calls that end at once can keep the appender from
	// the processor, and their records are in memory either way. A write that takes hangAfter is no longer working.
	burstLimit = 96 << 20
	hangAfter  = time.Second
	// maxRecord bounds what one record makes a reader hold.
	maxRecord = 256 << 20

	segmentSize = 4 << 20
	segmentAge  = 500 * time.Millisecond
	syncEvery   = time.Second
	retryEvery  = 100 * time.Millisecond
	pollEvery   = 20 * time.Millisecond
	logEvery    = 10 * time.Second

	privateFile = 0o600
	privateDir  = 0o700
)

// Destination names a place that records are shipped to, and gives nothing away about it.
type Destination string

// DestinationOf returns the name of the destination at an address, which must hold no credentials.
func DestinationOf(address string) Destination {
	sum := sha256.Sum256([]byte(address))
	return Destination(hex.EncodeToString(sum[:6]))
}

// Options are the settings of a Writer or a Stage.
type Options struct {
	// Dir is the journal's folder, which many processes may share. It is made when the first record comes.
	Dir string
	// Destinations must all have a record before it is deleted. There must be at least one.
	Destinations []Destination
	// MaxSize caps the journal, in bytes. Zero means DefaultMaxSize. A Stage is neither capped nor counted.
	MaxSize int64
	// Log is told of trouble and of losses. Nil discards.
	Log *slog.Logger
	// Direct has a call that overlaps no other written on its caller's thread, which spares it the waking of a second.
	// The Writer's Call must then never be used under runtime.LockOSThread.
	Direct bool

	// Tests put a faulty disk and a shorter wait here.
	create        func(path string) (file, error)
	heartbeat     time.Duration
	maxSpareFiles int
	patience      time.Duration
	hangAfter     time.Duration
}

// file is what the journal needs of an *os.File.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
	Stat() (os.FileInfo, error)
}

func (o Options) withDefaults() Options {
	o.MaxSize = cmp.Or(o.MaxSize, DefaultMaxSize)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.heartbeat = cmp.Or(o.heartbeat, heartbeat)
	o.patience = cmp.Or(o.patience, patience)
	o.hangAfter = cmp.Or(o.hangAfter, hangAfter)
	o.maxSpareFiles = cmp.Or(o.maxSpareFiles, maxSpareFiles)
	if o.create == nil {
		o.create = createFile
	}
	return o
}

func createFile(path string) (file, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
}

// signal wakes whoever waits on a channel with room for one, and never blocks.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
