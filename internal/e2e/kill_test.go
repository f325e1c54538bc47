//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// killedLife is what the client of one killed proxy saw.
type killedLife struct {
	answered []string
	hung     string
	log      string
}

// liveAndBeKilled keeps a proxy busy, and kills it at a random moment.
func liveAndBeKilled(t *testing.T, u *user, name, transport string, hang bool, after time.Duration) (life killedLife) {
	r := startRig(t, u.data, transport, newRigTools().serve)
	var (
		callers sync.WaitGroup
		mu      sync.Mutex
	)
	if hang {
		life.hung = name + "-hung"
		if transport == rigStdio {
			fmt.Fprintln(r.stdin, rigRequest(life.hung, "wait", 0))
		} else {
			callers.Go(func() { _, _ = r.call(life.hung, "wait", 0) })
		}
		rigAwait(t, "a start record", func() bool { return u.journalFileWith("*.start", life.hung) != "" })
	}
	busy := make(chan struct{})
	for caller := range 4 {
		callers.Go(func() {
			for n := 0; ; n++ {
				id, err := r.call(fmt.Sprint(name, "-", caller, "-", n), "work", 1000)
				if err != nil {
					return
				}
				mu.Lock()
				if life.answered = append(life.answered, id); len(life.answered) == 20 {
					close(busy)
				}
				mu.Unlock()
			}
		})
	}
	if !rigDue(busy, r.exited) {
		t.Errorf("the proxy ended by itself:\n%s", &r.log)
	}
	time.Sleep(after)
	r.kill()
	callers.Wait()
	life.log = r.log.String()
	return life
}

func (u *user) journalFileWith(pattern, text string) string {
	for _, path := range u.journalFiles(pattern) {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			return path
		}
	}
	return ""
}

func TestAHundredKillsLoseAndDoubleNothing(t *testing.T) {
	const proxies, kills = 8, 100
	u, lives := newUser(t), make([]killedLife, kills)
	var running sync.WaitGroup
	for proxy := range proxies {
		running.Go(func() {
			t.Run(fmt.Sprint("proxy ", proxy), func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, uint64(proxy)))
				transport := []string{rigStdio, rigJSON, rigStdio, rigSSE}[proxy%4]
				for n := proxy; n < kills; n += proxies {
					// Some live long enough to be killed while they seal and ship.
					round, span := n/proxies+proxy, 50*time.Millisecond
					if round%4 == 0 {
						span = 900 * time.Millisecond
					}
					after := time.Duration(random.Int64N(int64(span)))
					lives[n] = liveAndBeKilled(t, u, fmt.Sprint("life", n), transport, round%6 == 0, after)
				}
			})
		})
	}
	running.Wait()

	outcomes, answered, hung := u.outcomesByID(), 0, 0
	for _, life := range lives {
		answered += len(life.answered)
		if missing := slices.DeleteFunc(life.answered, func(id string) bool { return outcomes[id] == "ok" }); len(missing) > 0 {
			t.Errorf("%d answered calls are not on record once; %s is %q\n%s",
				len(missing), missing[0], outcomes[missing[0]], life.log)
		}
		if life.hung != "" {
			if hung++; outcomes[life.hung] != "transport_error" {
				t.Errorf("%s is on record as %q", life.hung, outcomes[life.hung])
			}
		}
	}
	for id, outcome := range outcomes {
		if strings.Contains(outcome, " ") {
			t.Errorf("%s is on record as %q", id, outcome)
		}
	}
	if left := u.journalFiles("*"); len(left) > 0 {
		t.Errorf("the journal still holds %v", left)
	}
	t.Logf("%d calls answered, %d hung, %d on record", answered, hung, len(outcomes))
}

func TestCallsReachANewStoreAfterTheDataFolderIsDeleted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	r := startRig(t, u.data, rigStdio, newRigTools().serve)
	r.callMany(1, 0)
	rigAwait(t, "the proxy ships the call", func() bool {
		_, err := os.Stat(filepath.Join(u.data, "mcpcert.db"))
		return err == nil && u.journalShipped()
	})
	check(t, os.RemoveAll(u.data))
	_, err := r.call("afterwards", "work", 0)
	check(t, err)
	rigAwait(t, "the proxy ships the next call", u.journalShipped)
	r.stop()
	if outcomes := u.outcomesByID(); len(outcomes) != 1 || outcomes["afterwards"] != "ok" {
		t.Errorf("on record: %v\n%s", outcomes, &r.log)
	}
}

func TestADamagedJournalLosesOneRecordAndSaysSo(t *testing.T) {
	const calls = 20
	flip := func(content []byte, at int) []byte { content[at] ^= 1; return content }
	cut := func(content []byte, at int) []byte { return content[:at] }
	for name, c := range map[string]struct {
		end    func(*rig)
		victim string
		damage func(content []byte, at int) []byte
	}{
		"a bit flips after an exit": {(*rig).stop, "call-7-", flip},
		"a bit flips after a kill":  {(*rig).kill, "call-7-", flip},
		"cut after an exit":         {(*rig).stop, "call-19-", cut},
		"cut after a kill":          {(*rig).kill, "call-19-", cut},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			obstacle := filepath.Join(u.data, "mcpcert.db") // keeps the records in the journal
			check(t, os.MkdirAll(obstacle, 0o700))
			r := startRig(t, u.data, rigStdio, newRigTools().serve)
			r.callMany(calls, 100)
			rigAwait(t, "the last call is written", func() bool { return u.journalFileWith("*", "call-19-") != "" })
			c.end(r)
			check(t, os.Remove(obstacle))

			path := u.journalFileWith("*", c.victim)
			content, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, c.damage(content, bytes.Index(content, []byte(c.victim))), 0o600))

			_, said := u.finish(0, u.command(binary, "calls"))
			for _, want := range []string{"damaged", filepath.Dir(path), "offset=", "tool_calls_lost=1"} {
				if !strings.Contains(said, want) {
					t.Errorf("the command does not say %q:\n%s", want, said)
				}
			}
			if outcomes := u.outcomesByID(); len(outcomes) != calls-1 || outcomes[c.victim] != "" {
				t.Errorf("on record: %v", outcomes)
			}
			if recorded, lost := u.recordingGap(); recorded != calls-1 || lost != 1 {
				t.Errorf("the certificate has %d calls and a gap of %d", recorded, lost)
			}
			if text := u.mcpcert(3, "certify"); !strings.Contains(text, "1 call could not be recorded") {
				t.Errorf("the certificate does not show the gap:\n%s", text)
			}
		})
	}
}
