package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpcert/mcpcert/telemetry"
)

var store = DestinationOf("store")

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		playRole(role, os.Getenv(dirVariable))
	}
	goleak.VerifyTestMain(m)
}

// optionsFor is patient, so that a busy machine does not pass for a stalled disk. Calls in the order of their numbers go
// to an errand, and all else to the appender.
func optionsFor(dir string) Options {
	return Options{Dir: dir, Destinations: []Destination{store}, Direct: true, patience: time.Minute}
}

func newCall(n int) *telemetry.Call {
	c := &telemetry.Call{Method: telemetry.MethodToolCall, Tool: "get_order", Outcome: telemetry.OK}
	c.RequestID = strconv.Itoa(n)
	binary.BigEndian.PutUint64(c.SpanID[:], uint64(n)+1)
	c.Start = time.Date(2026, 1, 31, 9, 0, n, 0, time.UTC)
	c.Agent, c.Release, c.Source = "support", "v7", telemetry.Live
	return c
}

func largeCall(n, size int) *telemetry.Call {
	c := newCall(n)
	c.Result.JSON = `"` + strings.Repeat("x", size) + `"`
	return c
}

func hungCall(n int) *telemetry.Call {
	c := newCall(n)
	c.Outcome = telemetry.TransportError
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// shipment is what a destination got.
type shipment struct {
	calls   []telemetry.Call
	notes   []telemetry.Note // all but reports
	reports []labelledReport
	damage  []*Damage
}

type labelledReport struct {
	telemetry.Span
	telemetry.WriterReport
}

func (s *shipment) add(t testing.TB, batch *telemetry.Batch, damage *Damage) {
	t.Helper()
	s.calls = append(s.calls, batch.Calls...)
	if damage != nil {
		s.damage = append(s.damage, damage)
	}
	for _, note := range batch.Notes {
		if note.Kind != telemetry.NoteWriter {
			s.notes = append(s.notes, note)
			continue
		}
		report := labelledReport{Span: note.Span}
		must(t, json.Unmarshal(note.Body, &report.WriterReport))
		s.reports = append(s.reports, report)
	}
}

// ship takes all that a shipper would.
func (s *shipment) ship(t testing.TB, dir string) *shipment {
	t.Helper()
	must(t, Adopt(dir, store))
	for _, segment := range waiting(t, dir, store) {
		batch, damage, err := segment.Read()
		must(t, err)
		s.add(t, batch, damage)
		must(t, segment.Done())
	}
	return s
}

func ship(t testing.TB, dir string) *shipment {
	t.Helper()
	return new(shipment).ship(t, dir)
}

func waiting(t testing.TB, dir string, destination Destination) []*Segment {
	t.Helper()
	segments, err := Waiting(dir, destination)
	must(t, err)
	return segments
}

// ids lists the calls as "1 2! 3", where a mark is a transport error.
func (s *shipment) ids() string {
	ids := make([]string, len(s.calls))
	for i, c := range s.calls {
		if ids[i] = c.RequestID; c.Outcome == telemetry.TransportError {
			ids[i] += "!"
		}
	}
	return strings.Join(ids, " ")
}

type totals struct{ Seen, Lost, Closed int64 }

func (s *shipment) totals() (sum totals) {
	for _, report := range s.reports {
		sum.Seen += report.Seen
		sum.Lost += report.Lost
		if report.Closed {
			sum.Closed++
		}
	}
	return sum
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if names, err := list(dir); err != nil || len(names) > 0 {
		t.Errorf("the journal still holds %v (%v)", names, err)
	}
}

func glob(t testing.TB, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", pattern))
	must(t, err)
	return paths
}

// faultyDisk is the real disk, until it is told to fill up.
type faultyDisk struct{ full atomic.Bool }

type faultyFile struct {
	file
	disk *faultyDisk
}

func (d *faultyDisk) create(path string) (file, error) {
	f, err := createFile(path)
	return faultyFile{f, d}, err
}

// WriteAt writes half of the data to a full disk.
func (f faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	if f.disk.full.Load() {
		n, _ := f.file.WriteAt(data[:len(data)/2], offset)
		return n, syscall.ENOSPC
	}
	return f.file.WriteAt(data, offset)
}

type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logBook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) want(t *testing.T, text string, times int) {
	t.Helper()
	if got := strings.Count(l.String(), text); got != times {
		t.Errorf("the log says %q %d times, want %d:\n%s", text, got, times, l)
	}
}
