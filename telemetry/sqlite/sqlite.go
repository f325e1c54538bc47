// Package sqlite is the embedded store: one file that many processes share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/mcpcert/mcpcert/telemetry"
)

type store struct {
	path    string
	file    os.FileInfo // that the path named when it was opened
	readers *sql.DB     // as many connections as are asked for, so that a reader never waits for another
	writer  *sql.DB     // one connection; nil if the file is read-only
}

// Settings of connections. A wait for a lock is short, and whileBusy repeats it. A commit is synced because the
// journal deletes what the store has taken.
const (
	waitBriefly    = "_pragma=busy_timeout(100)"
	readerSettings = waitBriefly + "&_pragma=query_only(1)"
	writerSettings = waitBriefly + "&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=journal_size_limit(67108864)" +
		"&_pragma=wal_autocheckpoint(2048)&_pragma=cache_size(-16384)"
)

// Open opens the store in a file, which it creates or migrates as needed. A file that may not be written is opened
// for reading.
func Open(ctx context.Context, path string) (telemetry.Store, error) {
	s := &store{path: path}
	if err := s.open(ctx, len(migrations)); err != nil {
		return nil, errors.Join(s.wrap("open", err), s.Close())
	}
	return s, nil
}

// open migrates the file only if its format is older than the one needed.
func (s *store) open(ctx context.Context, needed int) error {
	if err := create(s.path); err != nil {
		return err
	}
	var err error
	if s.file, err = os.Stat(s.path); err != nil {
		return err
	}
	writable, err := s.writable(ctx)
	if err != nil {
		return err
	}
	if writable {
		err = s.openToWrite(ctx, needed)
		// The folder may be read-only though the file is not.
		if code := codeOf(err); code != sqlite3.SQLITE_READONLY && code != sqlite3.SQLITE_CANTOPEN {
			return err
		}
		if err := s.Close(); err != nil {
			return err
		}
	}
	return s.openToRead(ctx)
}

// inPlace fails once the file has been deleted or replaced. SQLite would go on writing to one that nobody can read.
func (s *store) inPlace() error {
	named, err := os.Stat(s.path)
	if err == nil && !os.SameFile(s.file, named) {
		return errors.New("the file was replaced while it was open")
	}
	return err
}

// creating keeps a goroutine from locking a file that another is about to close: closing any descriptor of a file
// drops all the locks that the process has on it.
var creating sync.Mutex

// create makes an empty file that only its owner may read. SQLite gives its other files the same mode.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return errors.New("it is a folder; name a file")
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// writable asks SQLite, which opens the file without reading it and without disturbing its locks.
func (s *store) writable(ctx context.Context) (bool, error) {
	db, err := s.connect("mode=rw")
	if err != nil {
		return false, err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	var readOnly bool
	err = conn.Raw(func(raw any) (err error) {
		readOnly, err = raw.(interface{ IsReadOnly(string) (bool, error) }).IsReadOnly("main")
		return err
	})
	return !readOnly, err
}

func (s *store) openToWrite(ctx context.Context, needed int) (err error) {
	if s.readers, err = s.connect("mode=rw&" + readerSettings); err != nil {
		return err
	}
	if s.writer, err = s.connect("mode=rw&" + writerSettings); err != nil {
		return err
	}
	s.writer.SetMaxOpenConns(1)
	s.readers.SetConnMaxIdleTime(time.Second) // a proxy reads at its start, and seldom again
	format, err := s.format(ctx)
	if err != nil {
		return err
	}
	// The file keeps these, but a backup of it may have lost the mode. Only an empty file takes the page size.
	err = whileBusy(ctx, func() error {
		_, err := s.writer.ExecContext(ctx, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
		return err
	})
	if err != nil || format >= needed {
		return err
	}
	return s.migrate(ctx)
}

func (s *store) openToRead(ctx context.Context) (err error) {
	// With no log beside it, nobody has the file open and it is whole. SQLite would create a log unless told so.
	mode := "mode=ro&"
	if _, err := os.Stat(s.path + "-wal"); err != nil {
		mode += "immutable=1&"
	}
	s.writer = nil
	if s.readers, err = s.connect(mode + readerSettings); err != nil {
		return err
	}
	format, err := s.format(ctx)
	if err == nil && format < oldestReadable {
		return fmt.Errorf("it is read-only, and must be brought from format %d to %d; open a copy that may be written",
			format, len(migrations))
	}
	return err
}

func (s *store) format(ctx context.Context) (format int, err error) {
	err = s.view(ctx, func(t *txn) error {
		format = t.format
		return nil
	})
	return format, err
}

func (s *store) connect(settings string) (*sql.DB, error) {
	path, err := filepath.Abs(s.path)
	if err != nil {
		return nil, err
	}
	if path = filepath.ToSlash(path); !strings.HasPrefix(path, "/") {
		path = "/" + path // before a drive letter
	}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String())
}

// wrap says what could not be done, and to which file.
func (s *store) wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s store %s: %w", doing, s.path, err)
}

func (s *store) Close() error {
	var errs []error
	for _, db := range []*sql.DB{s.readers, s.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return s.wrap("close", errors.Join(errs...))
}
