package main

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
)

var _ recorder.Sink = (*spool)(nil)

func appWithData(t *testing.T, dir string) *app {
	return &app{dataFlag: dir, config: &config{}, log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func spooledCall(id byte) *telemetry.Call {
	return &telemetry.Call{
		Span: telemetry.Span{
			TraceID: [16]byte{1}, SpanID: [8]byte{id}, Start: time.Now(), Source: telemetry.Live,
			Labels: telemetry.Labels{Agent: "support", Release: "v7", Run: "r1"},
		},
		Method: telemetry.MethodToolCall, Tool: "get_order", Outcome: telemetry.OK,
	}
}

func wantStored(t *testing.T, a *app, calls, lost int64) {
	t.Helper()
	store, err := a.openStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: "support", Release: "v7"}}
	tally, err := store.Tally(t.Context(), filter, telemetry.TallyPlan{Now: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	if tally.Calls != calls || tally.Lost != lost {
		t.Errorf("%d calls and %d lost, want %d and %d", tally.Calls, tally.Lost, calls, lost)
	}
}

func TestReadingMakesNoDataFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	wantStored(t, appWithData(t, dir), 0, 0)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is there: %v", err)
	}
}

func TestTheNextCommandSeesALiveProxysCall(t *testing.T) {
	a := appWithData(t, filepath.Join(t.TempDir(), "data"))
	spool, err := a.startSpool(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for id := range byte(3) {
		spool.Call(spooledCall(id + 1))
		for spool.Stats().Held > 0 { // a busy machine can pass for a stalled disk
			time.Sleep(time.Millisecond)
		}
		wantStored(t, a, int64(id)+1, 0)
	}
	spool.Close()
	wantStored(t, a, 3, 0)
	if info, err := os.Stat(a.dataFlag); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the data folder: %v, %v", info, err)
	}
}

// leaveInJournal writes calls as a proxy would that could not ship them.
func leaveInJournal(t *testing.T, a *app, calls byte) (segment string) {
	place, err := a.findStore()
	if err != nil {
		t.Fatal(err)
	}
	w := journal.NewWriter(journal.Options{Dir: place.journal, Destinations: place.names()})
	w.Postpone(true)
	for id := range calls {
		w.Call(spooledCall(id + 1))
	}
	w.Close(t.Context())
	paths, _ := filepath.Glob(filepath.Join(place.journal, w.ID()+"*", "*.seg"))
	return paths[0]
}

func TestDamageReachesTheTally(t *testing.T) {
	a := appWithData(t, t.TempDir())
	path := leaveInJournal(t, a, 4)
	data, _ := os.ReadFile(path)
	if err := os.WriteFile(path, data[:strings.LastIndex(string(data), "get_order")], 0o600); err != nil {
		t.Fatal(err)
	}
	wantStored(t, a, 3, 1)
}

func TestRecordsGoOnlyToTheirOwnStore(t *testing.T) {
	dir := t.TempDir()
	own, other := appWithData(t, filepath.Join(dir, "data")), appWithData(t, filepath.Join(dir, "data"))
	other.storeFlag = "sqlite:" + filepath.Join(dir, "other.db")
	leaveInJournal(t, own, 1)
	leaveInJournal(t, other, 2)
	wantStored(t, other, 2, 0)

	moved := appWithData(t, filepath.Join(dir, "moved"))
	if err := os.Rename(own.dataFlag, moved.dataFlag); err != nil {
		t.Fatal(err)
	}
	moved.storeFlag = "sqlite://" + filepath.Join(moved.dataFlag, "mcpcert.db")
	wantStored(t, moved, 1, 0)
}

func TestAStageIsStoredWholeOrNotAtAll(t *testing.T) {
	a, badLine := appWithData(t, t.TempDir()), errors.New("bad line")
	stage := func(result error) error {
		return a.withStage(t.Context(), func(stage *journal.Stage) error {
			stage.Call(spooledCall(1))
			stage.Call(spooledCall(2))
			return result
		})
	}
	if err := stage(badLine); !errors.Is(err, badLine) {
		t.Errorf("got %v", err)
	}
	database := filepath.Join(a.dataFlag, "mcpcert.db")
	if err := os.Mkdir(database, 0o700); err != nil {
		t.Fatal(err)
	}
	if stage(nil) == nil {
		t.Error("a store that cannot be opened is no error")
	}
	if err := os.Remove(database); err != nil {
		t.Fatal(err)
	}
	wantStored(t, a, 0, 0)

	if err := stage(nil); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(filepath.Join(a.dataFlag, "journal")); len(left) > 0 {
		t.Errorf("not shipped: %v", left)
	}
	wantStored(t, a, 2, 0)
}

func TestABadStoreURLIsRefusedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:hunter2@db/calls":  `--store: there is no store of the kind "postgres"`,
		"postgres://me:hunter2%@db/calls": `"postgres"`,
		"hunter2:hunter2@db:9000":         "not a store's URL",
		"me:hunter2://@db":                "not a store's URL",
		"sqlite:":                         "names no file",
	} {
		a := appWithData(t, t.TempDir())
		a.storeFlag = url
		_, reading := a.openStore(t.Context())
		_, proxying := a.startSpool(t.Context())
		for _, err := range []error{reading, proxying} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: got %v, want %q", url, err, want)
			}
		}
	}
}

func TestTheConfiguredStoreIsRelativeToItsFile(t *testing.T) {
	dir := t.TempDir()
	path, a := filepath.Join(dir, "mcpcert.yaml"), appWithData(t, t.TempDir())
	err := os.WriteFile(path, []byte("store: sqlite:calls.db\n"), 0o600)
	if err == nil {
		a.config, err = loadConfig(path, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	if place, err := a.findStore(); err != nil || place.file != filepath.Join(dir, "calls.db") {
		t.Errorf("got %+v, %v", place, err)
	}
}

func TestStateFolder(t *testing.T) {
	named := t.TempDir()
	for _, test := range []struct{ system, home, variable, value, want string }{
		{"linux", "/home/a", "", "", "/home/a/.local/state"},
		{"linux", "", "XDG_STATE_HOME", named, named},
		{"linux", "/home/a", "XDG_STATE_HOME", "relative", "/home/a/.local/state"},
		{"linux", "", "", "", ""},
		{"darwin", "/Users/a", "XDG_STATE_HOME", named, "/Users/a/Library/Application Support"},
		{"windows", "/Users/a", "LOCALAPPDATA", named, named},
		{"windows", "/Users/a", "", "", "/Users/a/AppData/Local"},
	} {
		getenv := func(name string) string { return map[string]string{test.variable: test.value}[name] }
		if got := stateFolder(test.system, test.home, getenv); got != filepath.FromSlash(test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
