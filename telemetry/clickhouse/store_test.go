package clickhouse

import (
	"testing"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, options Options) telemetry.Store {
	t.Helper()
	store, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func shared(t testing.TB) *testenv.ClickHouseServer {
	t.Helper()
	return testenv.ClickHouse(t, testenv.ClickHouseOptions{})
}

func openNew(t testing.TB) telemetry.Store { return open(t, Options{URL: shared(t).Native}) }

func TestStore(t *testing.T)     { storetest.Run(t, openNew) }
func BenchmarkAdd(b *testing.B)  { storetest.BenchmarkAdd(b, openNew) }
func BenchmarkRead(b *testing.B) { storetest.BenchmarkRead(b, openNew) }
