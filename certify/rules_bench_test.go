package certify_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/bench/traffic"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// BenchmarkRulesOnAMillionCalls certifies runs of ten, with results of 1 KB, against rules that touch every one.
func BenchmarkRulesOnAMillionCalls(b *testing.B) {
	const calls, batchSize = 1_000_000, 10_000
	const settings = `rules:
  - {name: look-first, call: "update_*", after: "get_*", same: [account]}
  - {name: bounded, call: "search_*", require: 'args.offset >= 0 && args.status == "open"'}
  - {name: close, call: "list_*", then: "update_*"}`
	r := certify.Request{
		Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: "shop", Release: "v1"}}, Now: morning.Add(time.Hour),
	}
	node, err := yamlfile.Parse(strings.NewReader(settings), "mcpcert.yaml")
	if err == nil {
		err = node.Decode(&r.Settings)
	}
	if err != nil {
		b.Fatal(err)
	}
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	s, results := &shop{store: store}, traffic.NewResults(1024)
	for from := 0; from < calls; from += batchSize {
		s.batch = telemetry.Batch{Name: fmt.Sprint(from)}
		for n := from; n < from+batchSize; n++ {
			call := s.call(string(traffic.AppendRun(nil, n)), "", traffic.Tool(n), n)
			call.Arguments.JSON, call.Result.JSON = string(traffic.AppendArguments(nil, n)), string(results.AppendResult(nil, n))
			call.Duration = time.Millisecond
		}
		if err := store.Add(b.Context(), &s.batch); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		c, err := certify.Make(b.Context(), store, r)
		if err != nil {
			b.Fatal(err)
		}
		if read := c.Rules.Rules[0].Runs; read != calls/traffic.RunLength {
			b.Fatalf("the rules read %d runs", read)
		}
	}
}
