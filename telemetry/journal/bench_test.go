package journal

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// benchWriter's segments are deleted as a shipper would.
func benchWriter(b *testing.B) *Writer {
	dir := b.TempDir()
	w := NewWriter(Options{Dir: dir, Destinations: []Destination{store}})
	go func() {
		for {
			select {
			case <-w.done:
				return
			case <-w.Sealed():
			}
			segments, _ := Waiting(dir, store)
			for _, segment := range segments {
				_ = segment.Done()
			}
		}
	}()
	b.Cleanup(func() {
		w.Close(context.Background())
		if lost := w.Stats().Lost; lost > 0 {
			b.Errorf("%d calls were lost", lost)
		}
	})
	b.ReportAllocs()
	return w
}

func BenchmarkAppend(b *testing.B) {
	call := largeCall(1, 1<<10)
	b.Run("one caller", func(b *testing.B) {
		w := benchWriter(b)
		for b.Loop() {
			w.Call(call)
		}
	})
	b.Run("32 callers", func(b *testing.B) {
		w := benchWriter(b)
		call := largeCall(1, 1<<10)
		call.Duration = time.Second // so each overlaps the one before
		b.SetParallelism(max(32/runtime.GOMAXPROCS(0), 1))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				w.Call(call)
			}
		})
	})
	b.Run("bare write", func(b *testing.B) {
		file, err := os.Create(filepath.Join(b.TempDir(), "bare"))
		must(b, err)
		defer file.Close()
		frame := appendCall(nil, call)
		for b.Loop() {
			_, err := file.Write(frame)
			must(b, err)
		}
	})
}

func BenchmarkStart(b *testing.B) {
	options := Options{Dir: b.TempDir(), Destinations: []Destination{store}}
	for b.Loop() {
		w := NewWriter(options)
		w.Call(newCall(1))
		b.StopTimer()
		w.Close(b.Context())
		ship(b, options.Dir)
		b.StartTimer()
	}
}
