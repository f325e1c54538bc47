package journal

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	roleVariable = "JOURNAL_TEST_ROLE"
	dirVariable  = "JOURNAL_TEST_DIR"
	callsEach    = 1_000_000 // the ids that one process has to itself
)

// playRole is a process that runs until it is killed, or its test has gone. It prints what it has done.
func playRole(role, dir string) {
	if role == "import" {
		stage := NewStage(optionsFor(dir))
		for n := range 10 {
			stage.Call(largeCall(n, 1<<20))
		}
		fmt.Println(stage.Err())
	} else {
		first, _ := strconv.Atoi(role)
		w := NewWriter(optionsFor(dir))
		w.Open(hungCall(first))
		for caller := range 2 {
			go answerCalls(w, first+1+caller)
		}
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func answerCalls(w *Writer, first int) {
	for n := first; ; n += 2 {
		if n%3 == 0 {
			w.Open(hungCall(n))
		}
		w.Call(newCall(n))
		fmt.Println(n)
	}
}

// runAndKill kills a process once it has printed so many lines, and returns all that it printed.
func runAndKill(t *testing.T, role, dir string, after int, before func()) (lines []string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role, dirVariable+"="+dir), os.Stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Error(err)
		return nil
	}
	defer stdin.Close()
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		if lines = append(lines, scanner.Text()); len(lines) == after {
			before()
			_ = cmd.Process.Kill()
		}
	}
	if err := cmd.Wait(); len(lines) < after {
		t.Errorf("the process ended by itself: %v", err)
	}
	return lines
}

func TestKilledWritersLoseAndDoubleNothing(t *testing.T) {
	const together, rounds = 8, 13
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var (
		mu      sync.Mutex
		got     shipment
		want    = map[string]telemetry.Outcome{}
		running sync.WaitGroup
	)
	for round := range rounds {
		for i := range together {
			first, after := (round*together+i)*callsEach, 1+random.IntN(60)
			running.Go(func() {
				answered := runAndKill(t, strconv.Itoa(first), dir, after, func() {})
				_ = Adopt(dir, store) // beside live writers and other adopters; ship reports what fails
				mu.Lock()
				defer mu.Unlock()
				want[strconv.Itoa(first)] = telemetry.TransportError
				for _, id := range answered {
					want[id] = telemetry.OK
				}
			})
		}
		running.Wait()
		got.ship(t, dir)
	}

	recorded := map[string]telemetry.Outcome{}
	for _, c := range got.calls {
		if earlier, doubled := recorded[c.RequestID]; doubled {
			t.Errorf("call %s is on record as %s and as %s", c.RequestID, earlier, c.Outcome)
		}
		recorded[c.RequestID] = c.Outcome
	}
	for id, outcome := range want {
		if recorded[id] != outcome {
			t.Errorf("call %s is on record as %q, want %s", id, recorded[id], outcome)
		}
	}
	if closed := got.totals().Closed; closed != together*rounds {
		t.Errorf("%d of %d writers were closed", closed, together*rounds)
	}
	wantEmpty(t, dir)
}

func TestAKillBetweenACallAndItsStartRecordDoublesNothing(t *testing.T) {
	data, _ := sample()
	dir := plant(t, "000000001"+openSuffix, data)
	folder := filepath.Dir(glob(t, dir, "*")[0])
	for _, c := range []*telemetry.Call{hungCall(4), hungCall(5)} {
		frame := appendCall(nil, c)
		stamp(frame, 1)
		must(t, os.WriteFile(filepath.Join(folder, c.SpanID.String()+startSuffix), frame, privateFile))
	}
	if got := ship(t, dir).ids(); got != "0 1 9 2 3 4 5!" {
		t.Errorf("calls %q", got)
	}
}

func TestAKilledWritersLastReportComesLast(t *testing.T) {
	dir := t.TempDir()
	runAndKill(t, "0", dir, 5, func() {})
	reports := ship(t, dir).reports
	first, last := reports[0], reports[len(reports)-1]
	if !last.Closed || last.Release != "v7" || !last.Start.After(first.Start) {
		t.Errorf("reports: %+v", reports)
	}
}

func TestAKilledImportLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	lines := runAndKill(t, "import", dir, 1, func() {
		if got := ship(t, dir); len(got.calls) > 0 || len(glob(t, dir, "*"+openSuffix)) < 2 {
			t.Errorf("while it runs, %q is shipped and %v is staged", got.ids(), glob(t, dir, "*"))
		}
	})
	if got := ship(t, dir); len(got.calls) > 0 || strings.Join(lines, "") != "<nil>" {
		t.Errorf("%q was imported; the process said %v", got.ids(), lines)
	}
	wantEmpty(t, dir)
}
