package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

var day = time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)

// batchOf makes batch number n, with so many runs of one call.
func batchOf(n, runs int) *telemetry.Batch {
	batch := &telemetry.Batch{Name: fmt.Sprint("batch-", n), Calls: make([]telemetry.Call, runs)}
	for i := range batch.Calls {
		call := &batch.Calls[i]
		binary.BigEndian.PutUint64(call.SpanID[:], uint64(n<<20+i))
		call.Run, call.Start = fmt.Sprint(n, "-", i), day.Add(time.Duration(n)*time.Hour)
		call.Method, call.Outcome, call.Result.JSON = telemetry.MethodToolCall, telemetry.OK, strings.Repeat("7", 1000)
	}
	return batch
}

func wantCalls(t *testing.T, store telemetry.Store, want int64) {
	t.Helper()
	tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{})
	if must(t, err); tally.Calls != want {
		t.Errorf("the store has %d calls, want %d", tally.Calls, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not say %q", err, part)
		}
	}
}

// direct opens a file as another program would.
func direct(t *testing.T, path string, statements ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	for _, statement := range statements {
		_, err := db.Exec(statement)
		must(t, err)
	}
	return db
}

func TestFilesArePrivateAndMayHaveAnyName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and refuses such names")
	}
	path := filepath.Join(t.TempDir(), "new folder", "50%41 ?mode=ro#é.db")
	must(t, openAt(t, path).Add(t.Context(), batchOf(1, 1)))
	for suffix, want := range map[string]os.FileMode{"": 0o600, "-wal": 0o600, "-shm": 0o600, "/..": 0o700} {
		info, err := os.Stat(filepath.Clean(path + suffix))
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", info.Name(), info.Mode().Perm(), want)
		}
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	for want, prepare := range map[string]func(path string){
		"not a database":    func(path string) { must(t, os.WriteFile(path, []byte(strings.Repeat("notes\n", 200)), 0o600)) },
		"another program's": func(path string) { direct(t, path, "CREATE TABLE runs (x)").Close() },
		"upgrade mcpcert": func(path string) {
			must(t, openAt(t, path).Close())
			direct(t, path, "PRAGMA user_version = 999").Close()
		},
	} {
		path := newPath(t)
		prepare(path)
		before, err := os.ReadFile(path)
		must(t, err)
		_, err = Open(t.Context(), path)
		wantError(t, err, path, want)
		if after, _ := os.ReadFile(path); string(after) != string(before) {
			t.Errorf("the file that gave %q was changed", want)
		}
	}
	_, err := Open(t.Context(), t.TempDir())
	wantError(t, err, "is a folder")
}

func TestAFileMigratedByANewerProcessIsNoLongerUsed(t *testing.T) {
	path := newPath(t)
	store := openAt(t, path)
	direct(t, path, "PRAGMA user_version = 999")
	wantError(t, store.Add(t.Context(), batchOf(1, 1)), "format 999")
	_, err := store.Releases(t.Context(), telemetry.Filter{})
	wantError(t, err, "format 999")
}

func TestProcessesShareANewFile(t *testing.T) {
	const fileVariable, numberVariable = "MCPCERT_TEST_STORE", "MCPCERT_TEST_WRITER"
	if path := os.Getenv(fileVariable); path != "" {
		n, err := strconv.Atoi(os.Getenv(numberVariable))
		must(t, err)
		_, _ = os.Stdin.Read(make([]byte, 1)) // returns when the parent lets them all go
		store := openAt(t, path)
		must(t, store.Add(t.Context(), batchOf(0, 5)))
		must(t, store.Add(t.Context(), batchOf(n, 5)))
		return
	}
	path := newPath(t)
	gate, opener, err := os.Pipe()
	must(t, err)
	defer gate.Close()
	var children sync.WaitGroup
	for n := 1; n <= 10; n++ {
		var output strings.Builder
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fileVariable+"="+path, fmt.Sprint(numberVariable, "=", n))
		child.Stdin, child.Stdout, child.Stderr = gate, &output, &output
		must(t, child.Start())
		children.Go(func() {
			if err := child.Wait(); err != nil {
				t.Errorf("writer %d: %v\n%s", n, err, &output)
			}
		})
	}
	opener.Close()
	children.Wait()
	wantCalls(t, openAt(t, path), 55)
}

func TestAWaitForTheLockEndsWithItsContext(t *testing.T) {
	path := newPath(t)
	store := openAt(t, path)
	other := direct(t, path, "BEGIN IMMEDIATE")
	ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
	defer cancel()
	if err := store.Add(ctx, batchOf(1, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Add returned %v, want the end of its context", err)
	}
	wantCalls(t, openAt(t, path), 0) // neither opening nor reading waits for a writer

	done := make(chan error)
	go func() { done <- store.Add(t.Context(), batchOf(1, 1)) }()
	_, err := other.Exec("COMMIT")
	must(t, errors.Join(err, <-done))
	wantCalls(t, store, 1)
}

func TestABatchThatFailsLeavesNothing(t *testing.T) {
	store, batch := openNew(t), batchOf(1, 3)
	batch.Notes = []telemetry.Note{{Kind: telemetry.NoteRun, Body: []byte("{")}}
	batch.Notes[0].Run = batch.Calls[2].Run
	wantError(t, store.Add(t.Context(), batch), `run "1-2"`)
	wantCalls(t, store, 0)
	must(t, store.Add(t.Context(), batchOf(1, 3)))
	must(t, store.Add(t.Context(), batchOf(1, 4))) // the name is taken
	wantCalls(t, store, 3)
}

func TestADamagedRecordIsAnError(t *testing.T) {
	path := newPath(t)
	store := openAt(t, path)
	must(t, store.Add(t.Context(), batchOf(1, 1)))
	direct(t, path, "UPDATE calls SET facts = substr(facts, 1, length(facts) - 1)")
	_, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{})
	wantError(t, err, path, "damaged")
	for _, err = range store.Runs(t.Context(), telemetry.RunQuery{}) {
		wantError(t, err, path, "damaged")
	}
}

func TestExpiryFreesSpaceForReuse(t *testing.T) {
	const runs = runsPerStep + 20
	path := newPath(t)
	store, db := openAt(t, path), direct(t, path)
	count := func(query string) (n int) {
		must(t, db.QueryRow(query).Scan(&n))
		return n
	}
	must(t, store.Add(t.Context(), batchOf(1, runs)))
	before := count("PRAGMA page_count")
	must(t, store.Expire(t.Context(), day.Add(90*time.Minute)))
	for _, table := range []string{"runs", "calls", "blocks", "batches"} {
		if n := count("SELECT count(*) FROM " + table); n != 0 {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
	must(t, store.Add(t.Context(), batchOf(2, runs)))
	if after := count("PRAGMA page_count"); after > before {
		t.Errorf("the file grew from %d pages to %d", before, after)
	}
}

func TestTimesOutOfRangeKeepTheirOrder(t *testing.T) {
	store := openNew(t)
	must(t, store.Add(t.Context(), batchOf(1, 1)))
	all := telemetry.Filter{Since: day.AddDate(-1000, 0, 0), Until: day.AddDate(7000, 0, 0)}
	if releases, err := store.Releases(t.Context(), all); err != nil || len(releases) != 1 {
		t.Errorf("a window of 8,000 years holds %v, %v; want one release", releases, err)
	}
}
