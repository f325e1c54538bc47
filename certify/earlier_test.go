package certify_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// BenchmarkEarlierReleases shows what four earlier releases add to a certificate: the first has none before it.
func BenchmarkEarlierReleases(b *testing.B) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	s := &shop{store: store}
	for release := range 5 {
		s.batch = telemetry.Batch{Name: fmt.Sprint(release)}
		s.release(fmt.Sprint("v", release), func() {
			for i := range 20_000 {
				if call := s.call(fmt.Sprint(release, "-", i/10), "", "get_order", i); i%8 == 0 {
					fail(call, "down")
				}
			}
		})
		if err := store.Add(b.Context(), &s.batch); err != nil {
			b.Fatal(err)
		}
	}
	for _, release := range []string{"v0", "v4"} {
		b.Run(release, func(b *testing.B) {
			filter := telemetry.Filter{Labels: telemetry.Labels{Agent: "shop", Release: release}}
			r := certify.Request{Filter: filter, Now: morning.Add(time.Hour)}
			for b.Loop() {
				if _, err := certify.Make(b.Context(), store, r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
