package main

import (
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

func TestRepliesAndTheCountAreChecked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmarks need Linux")
	}
	r, err := newRig("")
	if err != nil {
		t.Fatal(err)
	}
	defer r.remove()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() { _ = traffic.NewUpstream(kb, true).Serve(listener) }()

	good := turn{
		rig: r, contender: contender{mcpcert, r.binaries[0]}, scenario: scenario{sse, 1, 2},
		upstream: listener.Addr().String(), results: traffic.NewResults(kb), length: 500 * time.Millisecond,
	}
	if s, err := good.take(t.Context()); err != nil || s.rate == 0 || s.cpu == 0 || s.peak == 0 {
		t.Errorf("a turn came to %+v, %v", s, err)
	}
	misled := good
	misled.results = good.results[1:]
	if _, err := misled.take(t.Context()); err == nil || !strings.Contains(err.Error(), "wrong reply") {
		t.Errorf("with other results than the server's: %v", err)
	}

	s := scale{site: &site{rig: r}}
	s.history = history{results: good.results, began: time.Now(), runLength: 10, objects: true}
	if s.store, err = s.newStore(); err != nil {
		t.Fatal(err)
	}
	if err := s.grow(t.Context(), io.Discard, 0, 100); err != nil {
		t.Fatal(err)
	}
	if err := s.store.checkCount(t.Context(), 100); err != nil {
		t.Error(err)
	}
	for _, made := range []int64{99, 101} {
		if err := s.store.checkCount(t.Context(), made); err == nil || !strings.Contains(err.Error(), "the store has 100") {
			t.Errorf("with %d calls made: %v", made, err)
		}
	}
}

func TestASoakFailsOnGrowth(t *testing.T) {
	for leak, want := range map[int]string{0: "", 1: "not flat: open files"} {
		result := soaked{Measure: traffic.Measure{Rate: 100}}
		for i := range 30 {
			result.samples = append(result.samples, sample{footprint: footprint{files: 40 + i*leak}})
		}
		got := ""
		if err := result.report(io.Discard, 100); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("leaking %d files a sample: %q, want %q", leak, got, want)
		}
	}
}
