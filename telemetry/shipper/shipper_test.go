package shipper

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errDown = errors.New("connection refused")

// place is a destination that keeps all that it is sent, second sendings too.
type place struct {
	address string

	mu                      sync.Mutex
	down, hangs, losesReply bool
	refuses                 string // a tool
	opens, closes, tries    int
	batches                 []*telemetry.Batch
}

func (p *place) with(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *place) destination() Destination {
	return Destination{Address: p.address, Open: func(context.Context) (Sink, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.down {
			p.tries++
			return nil, errDown
		}
		p.opens++
		return p, nil
	}}
}

func (p *place) Add(ctx context.Context, batch *telemetry.Batch) error {
	p.mu.Lock()
	if p.hangs {
		p.mu.Unlock()
		<-ctx.Done()
		return ctx.Err()
	}
	defer p.mu.Unlock()
	p.tries++
	if p.down || slices.ContainsFunc(batch.Calls, func(c telemetry.Call) bool { return c.Tool == p.refuses }) {
		return errDown
	}
	p.batches = append(p.batches, batch)
	if p.losesReply {
		p.losesReply = false
		return errDown
	}
	return nil
}

func (p *place) Close() error {
	p.with(func() { p.closes++ })
	return nil
}

// want compares the tools that were called, in any order, and the number of reports that close a writer.
func (p *place) want(t *testing.T, tools string, closed int) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	var got []string
	closings := 0
	for _, batch := range p.batches {
		for _, c := range batch.Calls {
			got = append(got, c.Tool)
		}
		if slices.ContainsFunc(batch.Notes, closesWriter) {
			closings++
		}
	}
	if slices.Sort(got); strings.Join(got, "") != tools || closings != closed {
		t.Errorf("%s has %q and %d closed, want %q and %d", p.address, got, closings, tools, closed)
	}
}

// scene is a journal on the real disk, under the clock of a synctest bubble.
type scene struct {
	*testing.T
	dir   string
	store *place

	mu  sync.Mutex
	log bytes.Buffer
}

func inScene(t *testing.T, play func(*scene)) {
	synctest.Test(t, func(t *testing.T) { play(&scene{T: t, dir: t.TempDir(), store: &place{address: "store"}}) })
}

func (s *scene) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *scene) logger() *slog.Logger { return slog.New(slog.NewTextHandler(s, nil)) }

func (s *scene) logged(text string, times int) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Count(s.log.String(), text); got != times {
		s.Errorf("the log says %q %d times, want %d:\n%s", text, got, times, &s.log)
	}
}

func (s *scene) options() journal.Options { return journal.Options{Dir: s.dir, Log: s.logger()} }

func (s *scene) start(others ...Destination) *Shipper {
	return Start(s.Context(), s.options(), append(others, s.store.destination())...)
}

// writer has no shipper.
func (s *scene) writer(address string, tools ...string) *journal.Writer {
	w := journal.NewWriter(journal.Options{Dir: s.dir, Destinations: []journal.Destination{journal.DestinationOf(address)}})
	for _, tool := range tools {
		w.Call(call(tool))
	}
	return w
}

func (s *scene) drain() error { return Drain(s.Context(), s.dir, s.store.destination(), s.logger()) }

func (s *scene) segments() []string {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "*", "*.seg"))
	return paths
}

func (s *scene) wantEmpty() {
	s.Helper()
	if left, err := os.ReadDir(s.dir); err != nil || len(left) > 0 {
		s.Errorf("the journal still holds %v (%v)", left, err)
	}
}

func call(tool string) *telemetry.Call {
	return &telemetry.Call{Method: telemetry.MethodToolCall, Tool: tool}
}

func pause(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestACallIsShippedWithinASecond(t *testing.T) {
	inScene(t, func(s *scene) {
		shipper := s.start()
		if pause(time.Hour); s.store.opens > 0 {
			s.Error("the store was opened with nothing to send")
		}
		shipper.Writer().Call(call("a"))
		pause(time.Second)
		s.store.want(s.T, "a", 0)
		shipper.Writer().Call(call("b"))
		shipper.Close(s.Context())
		s.store.want(s.T, "ab", 1)
		if s.store.opens != 1 || s.store.closes != 1 {
			s.Errorf("opened %d times, closed %d", s.store.opens, s.store.closes)
		}
		s.wantEmpty()
		s.logged("\n", 0)
	})
}

func TestShippingOutlivesTheContextItBeganWith(t *testing.T) {
	inScene(t, func(s *scene) {
		ctx, cancel := context.WithCancel(s.Context())
		shipper := Start(ctx, journal.Options{Dir: s.dir}, s.store.destination())
		cancel()
		shipper.Writer().Call(call("a"))
		shipper.Close(s.Context())
		s.store.want(s.T, "a", 1)
	})
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	inScene(t, func(s *scene) {
		s.store.down = true
		shipper := s.start()
		defer shipper.Close(s.Context())
		for range 120 {
			shipper.Writer().Call(call("a"))
			pause(500 * time.Millisecond)
		}
		if tries, files := s.store.tries, len(s.segments()); tries > 40 || files > 20 {
			s.Errorf("a minute's outage took %d tries and left %d files", tries, files)
		}
		s.store.with(func() { s.store.down = false })
		pause(lastRetry + time.Second)
		s.store.want(s.T, strings.Repeat("a", 120), 0)
		s.logged(errDown.Error(), 1)
		s.logged("caught up", 1)
	})
}

func TestASinkThatFailedIsOpenedAgain(t *testing.T) {
	inScene(t, func(s *scene) {
		s.store.losesReply = true
		shipper := s.start()
		shipper.Writer().Call(call("a"))
		pause(time.Second)
		shipper.Close(s.Context())
		if s.store.opens != 2 || s.store.closes != 2 {
			s.Errorf("opened %d times and closed %d times, want 2", s.store.opens, s.store.closes)
		}
	})
}

func TestALostReplyBringsTheSameBatchAgain(t *testing.T) {
	inScene(t, func(s *scene) {
		s.store.losesReply = true
		shipper := s.start()
		defer shipper.Close(s.Context())
		shipper.Writer().Call(call("a"))
		pause(time.Second)
		if got := s.store.batches; len(got) != 2 || got[0].Name == "" || !reflect.DeepEqual(got[0], got[1]) {
			s.Errorf("batches: %+v", got)
		}
	})
}

func TestADestinationThatHangsHoldsUpNoOther(t *testing.T) {
	inScene(t, func(s *scene) {
		collector := &place{address: "collector", hangs: true}
		shipper := s.start(collector.destination())
		pause(time.Second)
		for i := range 70 {
			shipper.Writer().Call(call("a"))
			pause(time.Second)
			s.store.want(s.T, strings.Repeat("a", i+1), 0)
		}
		s.logged("cannot ship", 1) // the first attempt ran out of time

		ctx, cancel := context.WithTimeout(s.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if shipper.Close(ctx); time.Since(began) != time.Second {
			s.Errorf("Close took %s", time.Since(began))
		}
		synctest.Wait()
		s.logged("left in the journal", 1)

		collector.hangs = false
		s.start(collector.destination()).Close(s.Context())
		collector.want(s.T, strings.Repeat("a", 70), 1)
		s.store.want(s.T, strings.Repeat("a", 70), 1)
		s.wantEmpty()
	})
}

func TestABatchThatIsNeverTakenHoldsUpOnlyTheClosingReport(t *testing.T) {
	inScene(t, func(s *scene) {
		s.store.refuses = "x"
		shipper := s.start()
		shipper.Writer().Call(call("x"))
		for i := range 5 {
			pause(20 * time.Second)
			shipper.Writer().Call(call("a"))
			pause(time.Second)
			s.store.want(s.T, strings.Repeat("a", i+1), 0)
		}
		shipper.Close(s.Context())
		s.store.want(s.T, "aaaaa", 0)
		s.logged("cannot ship", 1)
		s.logged("left in the journal", 1)
	})
}

func TestOnlyEndedWritersOfTheSameDestinationAreTakenOver(t *testing.T) {
	inScene(t, func(s *scene) {
		s.writer("store", "a").Close(s.Context())
		s.writer("elsewhere", "x").Close(s.Context())
		live := s.writer("store", "b")
		pause(time.Second)
		shipper := s.start()
		defer shipper.Close(s.Context())
		pause(time.Second)
		s.store.want(s.T, "a", 1)
		live.Close(s.Context())
		pause(adoptEvery)
		s.store.want(s.T, "ab", 2)
		if left := s.segments(); len(left) != 1 {
			s.Errorf("left: %v", left)
		}
	})
}

func TestADeadWriterIsAdopted(t *testing.T) {
	inScene(t, func(s *scene) {
		shipper := s.start()
		defer shipper.Close(s.Context())
		pause(time.Second)
		// A copy of a live writer's folder is what a kill leaves: the same files, and no lock held.
		elsewhere := &scene{T: s.T, dir: s.TempDir()}
		w := elsewhere.writer("store", "a")
		defer w.Close(s.Context())
		hung := call("h")
		hung.SpanID[0] = 1
		w.Open(hung)
		if err := os.CopyFS(s.dir, os.DirFS(elsewhere.dir)); err != nil {
			s.Fatal(err)
		}
		pause(adoptEvery)
		s.store.want(s.T, "ah", 1)
		s.wantEmpty()
	})
}

func TestDrainSeesTheCallThatJustReturned(t *testing.T) {
	inScene(t, func(s *scene) {
		if err := s.drain(); err != nil || s.store.opens > 0 {
			s.Errorf("an empty journal: %v, and %d opens", err, s.store.opens)
		}
		w := s.writer("store", "a")
		defer w.Close(s.Context())
		w.Postpone(true)
		began := time.Now()
		if err := s.drain(); err != nil || time.Since(began) > 50*time.Millisecond {
			s.Errorf("%v after %s", err, time.Since(began))
		}
		s.store.want(s.T, "a", 0)
	})
}

func TestDrainFailsWhenRecordsCannotBeShipped(t *testing.T) {
	inScene(t, func(s *scene) {
		s.writer("store", "a").Close(s.Context())
		s.store.refuses = "a"
		if err := s.drain(); !errors.Is(err, errDown) || !strings.Contains(err.Error(), s.segments()[0]) {
			s.Errorf("got %v", err)
		}
	})
}

func TestDrainSaysWhatItCouldNotRead(t *testing.T) {
	inScene(t, func(s *scene) {
		s.writer("store", "a", "b").Close(s.Context())
		path := s.segments()[0]
		data, _ := os.ReadFile(path)
		data[bytes.LastIndex(data, []byte(telemetry.MethodToolCall))] ^= 1
		newer := filepath.Join(s.dir, "w.d.v2")
		if err := errors.Join(os.WriteFile(path, data, 0o600), os.Mkdir(newer, 0o700), s.drain()); err != nil {
			s.Fatal(err)
		}
		s.store.want(s.T, "a", 1)
		s.logged(filepath.Base(path), 1)
		s.logged("offset=", 1)
		s.logged("tool_calls_lost=1", 1)
		s.logged("newer mcpcert", 1)
	})
}
