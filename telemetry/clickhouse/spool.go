package clickhouse

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// spool holds a query's rows, so that the server is never kept waiting by a slow reader, which it would hang up on.
// Past spoolMemory they go to a temporary file.
type spool[T any] struct {
	n       int
	encoder *gob.Encoder
	buffer  bytes.Buffer
	file    *os.File
}

const spoolMemory = 4 << 20

func (s *spool[T]) add(row *T) (err error) {
	if s.encoder == nil {
		s.encoder = gob.NewEncoder(&s.buffer)
	}
	s.n++
	if err := s.encoder.Encode(row); err != nil || s.buffer.Len() < spoolMemory {
		return err
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "mcpcert-rows-"); err != nil {
			return fmt.Errorf("a long list needs a temporary file: %w", err)
		}
		_ = os.Remove(s.file.Name()) // where the system allows, so that not even a kill leaves it behind
	}
	_, err = s.buffer.WriteTo(s.file)
	return err
}

// pages visits the rows in order, in pages that end at pageRows, or with the row that passes pageBytes.
// Size is nil where rows lead to no payloads.
func (s *spool[T]) pages(size func(*T) uint64, visit func([]T) error) error {
	var from io.Reader = &s.buffer
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		from = io.MultiReader(bufio.NewReader(s.file), from)
	}
	decoder := gob.NewDecoder(from)
	for left := s.n; left > 0; {
		var page []T
		for total := uint64(0); left > 0 && len(page) < pageRows && total < pageBytes; left-- {
			var row T
			if err := decoder.Decode(&row); err != nil {
				return err
			}
			if page = append(page, row); size != nil {
				total += size(&row)
			}
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

const (
	pageRows  = 10_000
	pageBytes = 16 << 20
	rowBytes  = 1000 // about what a call takes in memory besides its payloads
)

// clear empties the spool, and frees its file.
func (s *spool[T]) clear() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = spool[T]{}
}

var errStopped = errors.New("stopped")

// stream makes an iterator of a function that emits values.
func stream[T any](ctx context.Context, s *store, read func(emit func(*T) error) error) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		err := read(func(value *T) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !yield(value, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, s.server.explain(reading, err))
		}
	}
}
