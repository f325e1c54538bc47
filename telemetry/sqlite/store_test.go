package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/storetest"
)

func openAt(t testing.TB, path string) telemetry.Store {
	t.Helper()
	store, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

func openNew(t testing.TB) telemetry.Store { return openAt(t, newPath(t)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStore(t *testing.T)     { storetest.Run(t, openNew) }
func BenchmarkAdd(b *testing.B)  { storetest.BenchmarkAdd(b, openNew) }
func BenchmarkRead(b *testing.B) { storetest.BenchmarkRead(b, openNew) }
