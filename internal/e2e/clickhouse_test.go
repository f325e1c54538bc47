//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

var (
	ofTheMoment = regexp.MustCompile(`(?m)^  "(id|time)": .*\n`)
	ofTheClock  = regexp.MustCompile(`(?ms)^    "(latency_|run_duration|startup_)\w+": \{.*?^    \}|` +
		`^ *"(latency_\w+|slowest_run|first|last)": [^\n]*\n`)
)

func TestEveryStoreGivesTheSameCertificate(t *testing.T) {
	t.Parallel()
	node := testenv.ClickHouse(t, testenv.ClickHouseOptions{})
	cluster := testenv.ClickHouse(t, testenv.ClickHouseOptions{Shards: 2})
	u, suite := newUser(t), testenv.Shared(t, "data/airline/suite.json")
	// A reader has nothing but the store's URL.
	certificate := func(flags ...string) string {
		printed := newUser(t).mcpcert(1, append([]string{"certify", "--format", "json", "--suite", suite}, flags...)...)
		return ofTheMoment.ReplaceAllString(printed, "")
	}
	u.replay("airline/gpt-4o")
	want := certificate("--data", u.data)

	t.Run("replayed into ClickHouse", func(t *testing.T) {
		newUser(t).replay("airline/gpt-4o", "--http", "--", "--store", node.Native)
		// Another replay has other timings, which also order the tools, and over HTTP no start-up.
		untimed := func(text string) []string { return slices.Sorted(strings.Lines(ofTheClock.ReplaceAllString(text, ""))) }
		if diff := cmp.Diff(untimed(want), untimed(certificate("--store", node.HTTP))); diff != "" {
			t.Errorf("(-SQLite +ClickHouse):\n%s", diff)
		}
	})
	t.Run("copied twice into two shards", func(t *testing.T) {
		var nodes []string
		for _, shard := range cluster.Shards {
			nodes = append(nodes, hostOf(t, shard.Native))
		}
		config := u.write("cluster.yaml", fmt.Sprintf("store: %q\ncluster: {name: %s, nodes: [\"%s\"]}\n",
			cluster.Native, testenv.ClickHouseCluster, strings.Join(nodes, `", "`)))
		for range 2 {
			u.mcpcert(0, "copy", "--config", config)
		}
		if kept := u.mcpcert(0, "certificates", "--format", "json", "--config", config); strings.Count(kept, "\n") != 1 {
			t.Errorf("kept certificates: %s", kept)
		}
		for _, shard := range cluster.Shards {
			if shard.Query("SELECT count() > 100 FROM spans_local") != "1" {
				t.Error("a shard has next to nothing")
			}
		}
		if diff := cmp.Diff(want, certificate("--store", cluster.Shards[1].Native)); diff != "" {
			t.Errorf("(-SQLite +two shards):\n%s", diff)
		}
		for _, command := range [][]string{{"calls", "--all"}, {"runs"}} {
			command = append(command, "--format", "json")
			if u.mcpcert(0, command...) != u.mcpcert(0, append(command, "--config", config)...) {
				t.Errorf("%v differs", command)
			}
		}
	})
}

func hostOf(t *testing.T, address string) string {
	parsed, err := url.Parse(address)
	check(t, err)
	return parsed.Host
}

// lossyLink stands between proxies and ClickHouse's HTTP port. Once armed, it drops the acknowledgement of an insert,
// and then lets nothing through until it is mended.
type lossyLink struct {
	armed, cut atomic.Bool
	inserts    atomic.Int64
}

func (l *lossyLink) start(t *testing.T, store string) (through string) {
	server := hostOf(t, store)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server})
	relay.ErrorLog = log.New(io.Discard, "", 0)
	relay.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode != http.StatusOK || !r.Request.URL.Query().Has("insert_deduplication_token") ||
			!strings.Contains(r.Request.URL.Query().Get("query"), "INSERT") {
			return nil
		}
		if l.armed.Swap(false) {
			l.cut.Store(true)
			return errors.New("lost")
		}
		l.inserts.Add(1)
		return nil
	}
	link := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(link.Close)
	return strings.Replace(store, server, hostOf(t, link.URL), 1)
}

// steadyLoad calls a proxy until it is stopped, and notes which calls were answered.
func steadyLoad(r *rig, name string, answered *[]string) (stop func() error) {
	var stopped atomic.Bool
	var caller sync.WaitGroup
	var failure error
	caller.Go(func() {
		for n := 0; !stopped.Load() && failure == nil; n++ {
			var id string
			if id, failure = r.call(fmt.Sprint(name, "-", n), "work", 200); failure == nil {
				*answered = append(*answered, id)
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	return func() error {
		stopped.Store(true)
		caller.Wait()
		return failure
	}
}

func TestClickHouseOutagesLoseAndDoubleNothing(t *testing.T) {
	server, u := testenv.ClickHouse(t, testenv.ClickHouseOptions{Own: true}), newUser(t)
	var link lossyLink
	t.Setenv("MCPCERT_STORE", link.start(t, server.HTTP))
	flows := func(what string) {
		before := link.inserts.Load()
		rigAwait(t, "records reach ClickHouse "+what, func() bool { return link.inserts.Load() > before+1 })
	}
	outage := func(r *rig) {
		before := strings.Count(r.log.String(), "cannot ship")
		server.Kill()
		rigAwait(t, "the proxy notices", func() bool { return strings.Count(r.log.String(), "cannot ship") > before })
	}

	server.Kill()
	var answered []string
	r := startRig(t, u.data, rigJSON, newRigTools().serve)
	stop := steadyLoad(r, "first", &answered)
	r.awaitLog("cannot ship")
	server.Start()
	flows("once it is up")
	r.awaitLog("caught up")
	outage(r)
	server.Start()
	flows("after a kill")

	// With no window and no merges, ClickHouse keeps both sendings.
	server.Query("SYSTEM STOP MERGES spans")
	server.Query("ALTER TABLE spans MODIFY SETTING non_replicated_deduplication_window = 0")
	link.armed.Store(true)
	rigAwait(t, "an acknowledgement is lost", link.cut.Load)
	link.cut.Store(false)
	rigAwait(t, "the second sending", func() bool {
		return server.Query("SELECT count() > uniqExact(SpanId) FROM spans") == "1"
	})
	if calls := u.calls(); len(calls) == 0 || strings.Contains(fmt.Sprint(u.outcomesByID()), "ok ok") {
		t.Error("a call that was sent twice counts twice")
	}

	outage(r)
	check(t, stop())
	stop = steadyLoad(r, "doomed", &answered)
	time.Sleep(100 * time.Millisecond)
	r.kill()
	_ = stop() // this one was bound to fail
	r = startRig(t, u.data, rigJSON, newRigTools().serve)
	stop = steadyLoad(r, "second", &answered)
	server.Start()
	flows("from the next proxy")
	check(t, stop())
	r.stop()

	outcomes := u.outcomesByID()
	for _, id := range answered {
		if outcomes[id] != "ok" {
			t.Fatalf("%s is on record as %q", id, outcomes[id])
		}
	}
	if c := u.certify(3); c.Calls != len(outcomes) || len(outcomes) > len(answered)+1 {
		t.Errorf("%d calls answered, %d listed, %d certified", len(answered), len(outcomes), c.Calls)
	}
	t.Logf("%d calls", len(answered))
}

func TestAWrongPasswordStopsNoCallAndIsNeverShown(t *testing.T) {
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{Users: []testenv.ClickHouseUser{
		{Name: "writer", Password: "right-pw", Grants: "ALL"},
	}})
	u := newUser(t)
	t.Setenv("MCPCERT_STORE", server.As("writer", "wrong-pw").Native)
	r := startRig(t, u.data, rigStdio, newRigTools().serve)
	r.callMany(3, 0)
	r.awaitLog("(?i)password")
	r.stop()
	_, refusal := u.finish(2, u.command(binary, "certify"))
	said := r.log.String() + refusal + u.mcpcert(1, "doctor")
	for _, path := range u.journalFiles("*") {
		content, _ := os.ReadFile(path)
		said += path + string(content)
	}
	if strings.Contains(said, "wrong-pw") || !strings.Contains(refusal, "password") {
		t.Errorf("certify said %s, and the proxy:\n%s", refusal, &r.log)
	}

	t.Setenv("MCPCERT_STORE", server.As("writer", "right-pw").Native)
	if calls := u.calls(); len(calls) != 3 {
		t.Errorf("%d of 3 calls arrived once the password was right", len(calls))
	}
}
