package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// An outage starts a proxy on a data folder that is in trouble. Calling mend ends the trouble.
type outage func(t testing.TB, data, transport string) (r *rig, mend func())

// mountOwnDisk puts a small disk at dir, if the machine allows it. Only the calling goroutine, and the processes that
// it starts, see it.
func mountOwnDisk(t testing.TB, dir string) bool {
	rigMust(t, os.MkdirAll(dir, 0o700))
	runtime.LockOSThread() // for good, so that the thread and its mounts end with the test
	err := unix.Unshare(unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if err == nil {
		err = unix.Mount("tmpfs", dir, "tmpfs", 0, "size=64m")
	}
	if err != nil {
		t.Logf("cannot mount a disk (%v); limits and permissions stand in for it", err)
		return false
	}
	t.Cleanup(func() { rigMust(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return true
}

func outageFullDisk(t testing.TB, data, transport string) (*rig, func()) {
	if !mountOwnDisk(t, data) {
		return outageSizeLimit(t, data, transport)
	}
	ballast := filepath.Join(data, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 65<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("the disk did not fill up: %v", err)
	}
	return startRig(t, data, transport, newRigTools().serve), func() { rigMust(t, os.Remove(ballast)) }
}

// outageSizeLimit cuts each write short, in the middle of its first record.
func outageSizeLimit(t testing.TB, data, transport string) (*rig, func()) {
	r := startRig(t, data, transport, newRigTools().serve)
	var usual unix.Rlimit
	rigMust(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	rigMust(t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 50, Max: usual.Max}, nil))
	return r, func() { rigMust(t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil)) }
}

func outageReadOnly(t testing.TB, data, transport string) (*rig, func()) {
	mend := func() { rigMust(t, unix.Mount("", data, "", unix.MS_REMOUNT, "")) }
	switch {
	case mountOwnDisk(t, data):
		rigMust(t, unix.Mount("", data, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	case os.Geteuid() == 0:
		testenv.Missing(t, "this test needs a user whom permissions bind, or the right to mount")
	default:
		rigMust(t, os.Chmod(data, 0o500))
		mend = func() { rigMust(t, os.Chmod(data, 0o700)) }
	}
	return startRig(t, data, transport, newRigTools().serve), mend
}

func outageLockedStore(t testing.TB, data, transport string) (*rig, func()) {
	rigMust(t, os.MkdirAll(data, 0o700))
	db, err := sql.Open("sqlite", "file:"+filepath.Join(data, "mcpcert.db")+"?_txlock=exclusive&_pragma=journal_mode(wal)")
	rigMust(t, err)
	t.Cleanup(func() { db.Close() })
	lock, err := db.BeginTx(t.Context(), nil)
	rigMust(t, err)
	return startRig(t, data, transport, newRigTools().serve), func() { rigMust(t, lock.Rollback()) }
}

// So many calls with results of this size overflow the memory in which records wait for the disk.
const outageCalls, outageResult = 350, 60_000

func TestCallsOutlastAnUnwritableDiskAndTheLossIsCertified(t *testing.T) {
	for name, c := range map[string]struct {
		outage    outage
		transport string
	}{
		"full, stdio":      {outageFullDisk, rigStdio},
		"full, HTTP":       {outageFullDisk, rigJSON},
		"read-only, stdio": {outageReadOnly, rigStdio},
		"read-only, HTTP":  {outageReadOnly, rigSSE},
		"short writes":     {outageSizeLimit, rigStdio},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			r, mend := c.outage(t, u.data, c.transport)
			r.callMany(outageCalls, outageResult)
			r.awaitLog(`cannot write the journal`)
			r.awaitLog(`records were lost.*(no space left|read-only|permission denied|too large)`)

			mend()
			r.awaitLog(`can be written again`)
			var recorded, lost int
			rigAwait(t, "the running proxy's loss is certified", func() bool {
				if len(u.runs()) > 0 {
					recorded, lost = u.recordingGap()
				}
				return lost > 0
			})
			if recorded+lost != outageCalls {
				t.Errorf("the certificate has %d calls and a gap of %d, of %d", recorded, lost, outageCalls)
			}
			_, err := r.call("afterwards", "work", 0)
			check(t, err)
			r.stop()
			if later, stillLost := u.recordingGap(); later != recorded+1 || stillLost != lost {
				t.Errorf("one call later, %d calls and a gap of %d; were %d and %d", later, stillLost, recorded, lost)
			}
			if want := "tool_calls_in_all=" + strconv.Itoa(lost) + " "; !strings.Contains(r.log.String(), want) {
				t.Errorf("the log does not say %q:\n%s", want, &r.log)
			}
		})
	}
}

func TestAProxyThatExitsOnAnUnwritableDiskLogsItsLoss(t *testing.T) {
	for name, outage := range map[string]outage{"full": outageFullDisk, "read-only": outageReadOnly} {
		t.Run(name, func(t *testing.T) {
			r, _ := outage(t, newUser(t).data, rigStdio)
			r.callMany(5, 100)
			r.stop()
			if log := r.log.String(); !strings.Contains(log, "tool_calls_in_all=5 ") {
				t.Errorf("the log does not count the loss:\n%s", log)
			}
		})
	}
}

func TestALockedStoreCostsNoCallAndNoRecord(t *testing.T) {
	u := newUser(t)
	r, mend := outageLockedStore(t, u.data, rigStdio)
	r.callMany(outageCalls, outageResult)
	r.stop()
	if log := r.log.String(); !strings.Contains(log, "records are left in the journal") {
		t.Errorf("the log does not say where the records are:\n%s", log)
	}
	mend()
	if recorded, lost := u.recordingGap(); recorded != outageCalls || lost != 0 {
		t.Errorf("the certificate has %d calls and a gap of %d, of %d", recorded, lost, outageCalls)
	}
}

// BenchmarkACallInAnOutage times whole calls with a 1 KB result, the test's own client and server included.
func BenchmarkACallInAnOutage(b *testing.B) {
	healthy := func(t testing.TB, data, transport string) (*rig, func()) {
		return startRig(t, data, transport, newRigTools().serve), nil
	}
	for _, transport := range []string{rigStdio, rigJSON} {
		for _, state := range []struct {
			name   string
			outage outage
		}{{"healthy", healthy}, {"full", outageFullDisk}, {"read-only", outageReadOnly}, {"locked", outageLockedStore}} {
			b.Run(transport+"/"+state.name, func(b *testing.B) {
				r, _ := state.outage(b, filepath.Join(b.TempDir(), "data"), transport)
				r.callMany(100, 1000)
				var times []time.Duration
				for b.Loop() {
					began := time.Now()
					_, err := r.call("timed", "work", 1000)
					times = append(times, time.Since(began))
					rigMust(b, err)
				}
				slices.Sort(times)
				for _, percent := range []int{50, 99} {
					b.ReportMetric(float64(times[len(times)*percent/100].Microseconds()), fmt.Sprintf("p%d-µs", percent))
				}
			})
		}
	}
}
