//go:build unix

package sqlite

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// unprivileged makes modes count for the rest of a test: they do not bind root.
func unprivileged(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
}

func TestAReadOnlyStoreCanBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		file, folder os.FileMode
		log          bool // the calls are only in the log, as a writer that was killed leaves them
	}{
		"file":                 {0o400, 0o700, false},
		"folder":               {0o600, 0o500, false},
		"both":                 {0o400, 0o500, false},
		"both, with their log": {0o400, 0o500, true},
	} {
		t.Run(name, func(t *testing.T) {
			unprivileged(t)
			original, path := newPath(t), newPath(t)
			writer := openAt(t, original)
			must(t, writer.Add(t.Context(), batchOf(1, 3)))
			suffixes := []string{"", "-wal", "-shm"}
			if !c.log {
				must(t, writer.Close())
				suffixes = suffixes[:1]
			}
			for _, suffix := range suffixes {
				data, err := os.ReadFile(original + suffix)
				must(t, err)
				must(t, os.WriteFile(path+suffix, data, c.file))
			}
			must(t, os.Chmod(filepath.Dir(path), c.folder))
			t.Cleanup(func() { must(t, os.Chmod(filepath.Dir(path), 0o700)) })

			store := openAt(t, path)
			wantCalls(t, store, 3)
			wantError(t, store.Add(t.Context(), batchOf(2, 1)), path, "read-only")
			if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != len(suffixes) {
				t.Errorf("reading left files behind: %v", files)
			}
		})
	}
}

func TestAReadOnlyFileOfFormat1CanBeRead(t *testing.T) {
	dump := readFormat1(t)
	unprivileged(t)
	path, fresh := format1(t, dump), openNew(t)
	must(t, os.Chmod(path, 0o400))
	fillAsFormat1(t, fresh)
	old := openAt(t, path)
	if diff := cmp.Diff(contents(t, fresh), contents(t, old)); diff != "" {
		t.Errorf("the old file reads otherwise (-fresh +old):\n%s", diff)
	}
	wantError(t, old.Add(t.Context(), batchOf(2, 1)), "read-only")
}
