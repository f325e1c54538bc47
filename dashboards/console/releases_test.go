package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/nightly"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
)

// twoReleases records a release that does all of 12 tasks, and then one that fails 9.
func (s *site) twoReleases(agent, text string) {
	tasks := "tasks:\n"
	for i := range 12 {
		tasks += fmt.Sprintf("  - {id: t%d, prompt: p, expect: [{tool: get_order}]}\n", i)
	}
	s.useSuite(tasks)
	for _, release := range []string{"v1", "v2"} {
		var runs []string
		for i := range 12 {
			labels := telemetry.Labels{Agent: agent, Release: release + text, Task: fmt.Sprint("t", i)}
			labels.Run = fmt.Sprint(release, text, i)
			result := "fine" + text
			if release == "v2" && i < 9 {
				result = "Error: no such order" + text
			}
			runs = append(runs, oneCall(labels, "get_order", result))
		}
		s.importRuns(runs...)
	}
}

func (s *site) certifyNow(agent, release string) {
	s.t.Helper()
	w := s.send(http.MethodPost, "/certificates", url.Values{"agent": {agent}, "release": {release}}.Encode())
	if w.Code != http.StatusSeeOther {
		s.t.Fatalf("certify now: status %d\n%s", w.Code, w.Body)
	}
	s.get(w.Header().Get("Location"))
}

func TestReleasesShowTheirVerdictsAndTrafficOnEitherStore(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { checkReleases(t, newSite(t)) })
	t.Run("ClickHouse", func(t *testing.T) {
		server := testenv.ClickHouse(t, testenv.ClickHouseOptions{})
		store, err := clickhouse.Open(t.Context(), clickhouse.Options{URL: server.Native})
		if err != nil {
			t.Fatal(err)
		}
		checkReleases(t, siteOn(t, store))
	})
}

func checkReleases(t *testing.T, s *site) {
	s.wantPage("/", "No release is on record yet", "mcpcert proxy")
	s.wantPage("/certificates", "No certificate yet")
	s.twoReleases("shop", "")
	s.restart()
	s.wantPage("/", "Not certified", "75.0%")
	s.wantPage("/release?agent=shop&release=v2", "A preview")
	if kept, _ := s.store.Certificates(t.Context(), "", "", 0); len(kept) > 0 {
		t.Error("looking at a page kept a certificate")
	}

	s.certifyNow("shop", "v1")
	s.certifyNow("shop", "v2")
	s.certifyNow("shop", "v2")
	var o overview
	s.getJSON("/api/releases", &o)
	newest := o.Agents[0].Releases[0]
	if newest.Release != "v2" || newest.Latest.Verdict != certify.Fail || len(newest.History) != 2 ||
		*newest.Traffic.ErrorRate != 0.75 || newest.Traffic.LatencyP95 != nil || newest.Latest.FailedRuns != 9 ||
		!slices.Contains(newest.Latest.Regressions, "task_pass_rate") {
		t.Errorf("%+v\n%+v\n%+v", newest, newest.Latest, newest.Traffic)
	}
	s.wantPage("/", "1 current release fails", "Worse than v1", "/runs/"+newest.Latest.Run)
	s.wantPage("/certificates/"+newest.History[0].ID, "a later certificate")
	var certificate certify.Certificate
	if s.getJSON("/api/certificates/"+newest.Latest.ID, &certificate); certificate.Runs != 12 || certificate.Release != "v2" {
		t.Errorf("%+v", certificate)
	}

	var comparison certify.Comparison
	s.getJSON("/api/compare?agent=shop", &comparison)
	if r := comparison.Releases; len(r) != 2 || r[0].PassK[1] != 1 || r[1].PassK[1] != 0.25 || r[1].Baseline.TasksWorse != 9 {
		t.Errorf("%+v", comparison)
	}
	s.wantPage("/compare?agent=shop", "pass^1 against cost", "Cost a run", "9 got worse")
}

func TestWhatIsNotThereOrNotUpIsSaid(t *testing.T) {
	s := newSite(t)
	s.twoReleases("shop", "")
	for path, status := range map[string]int{
		"/nowhere": 404, "/releases?agent=x": 404, "/release?agent=shop&release=v9": 404, "/release": 400,
		"/certificates/abc": 404, "/certificates?skip=-1": 400, "/compare?agent=x": 404, "/compare?agent=shop&release=v9": 404,
	} {
		for _, prefix := range []string{"", "/api"} {
			if w := s.send(http.MethodGet, prefix+path, ""); w.Code != status {
				t.Errorf("%s%s: status %d, want %d", prefix, path, w.Code, status)
			}
		}
	}
	s.options.Store = func(context.Context) (telemetry.Store, error) { return nil, errors.New("the store is down") }
	s.restart()
	if w := s.send(http.MethodGet, "/", ""); w.Code != 503 || !strings.Contains(w.Body.String(), "the store is down") {
		t.Errorf("status %d\n%s", w.Code, w.Body)
	}
}

// TestEveryLinkLeadsToAPageWhereRecordedTextIsText follows the links from the front page, a few of each kind.
func TestEveryLinkLeadsToAPageWhereRecordedTextIsText(t *testing.T) {
	const hostile = `/../"'><hostile hostile=1></title></textarea></svg>?&#%2F+ javascript:{{.}}`
	s := newSite(t)
	s.twoReleases("javascript:"+hostile, hostile)
	s.certifyNow("javascript:"+hostile, "v1"+hostile)
	s.certifyNow("javascript:"+hostile, "v2"+hostile)
	seen, kinds := map[string]bool{}, map[string]int{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path, _, _ := strings.Cut(queue[0], "#")
		kind, _, _ := strings.Cut(path, "?")
		kind = kind[:min(len(kind), len("/certificates/"))]
		if strings.HasPrefix(kind, "/runs/") {
			kind = "/runs/"
		}
		if seen[path] || kinds[kind] >= 4 || strings.HasPrefix(kind, "/review/next") {
			continue
		}
		seen[path], kinds[kind] = true, kinds[kind]+1
		if page := s.get(path); strings.HasPrefix(page, "<!doctype") {
			queue = append(queue, linksOf(t, path, page)...)
		}
	}
	for _, kind := range []string{"/release", "/certificates", "/certificates/", "/compare", "/runs", "/runs/", "/review"} {
		if kinds[kind] == 0 {
			t.Errorf("no link led to %s: %v", kind, kinds)
		}
	}
}

func linksOf(t *testing.T, path, page string) (links []string) {
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for node := range document.Descendants() {
		if node.Type == html.ElementNode && node.Data == "hostile" {
			t.Errorf("%s: recorded text became an element", path)
		}
		for _, attribute := range node.Attr {
			switch leads := attribute.Key == "href" || attribute.Key == "src"; {
			case attribute.Key == "hostile" || attribute.Key == "style" || strings.HasPrefix(attribute.Key, "on"):
				t.Errorf("%s: <%s> has the attribute %s", path, node.Data, attribute.Key)
			case !leads || strings.HasPrefix(attribute.Val, "#") && attribute.Val != "#ZgotmplZ":
			case ownPath(attribute.Val) != attribute.Val:
				t.Errorf("%s: a link leads off the site: %s", path, attribute.Val)
			default:
				links = append(links, attribute.Val)
			}
		}
	}
	return links
}

func TestSlowWorkLetsAPageGoOutAndKeepsTheLastResult(t *testing.T) {
	s, results := newSlowWork(t.Context()), make(chan int)
	work := func(context.Context) (int, error) { return <-results, nil }
	if _, ready, _ := await(s, "k", 0, time.Now(), work); ready {
		t.Fatal("ready before the work was done")
	}
	results <- 1
	for value := 0; value != 1; { // whether or not the work has been started again by now
		value, _, _ = await(s, "k", 0, time.Now(), work)
	}
	close(results)
	for value := 1; value != 0; {
		var ready bool
		if value, ready, _ = await(s, "k", 0, time.Now(), work); !ready {
			t.Fatal("the last result was dropped before the next was there")
		}
	}
}

func TestANightsBadNewsOutranksAnEarlierPass(t *testing.T) {
	s := newSite(t)
	s.twoReleases("shop", "")
	job, err := nightly.New(nightly.Options{
		Agents: []string{"absent"},
		Request: func(telemetry.Filter) (certify.Request, error) {
			return certify.Request{}, errors.New("a broken suite")
		},
	})
	s.must(err)
	_, err = job.Once(t.Context(), s.store, time.Now().Add(-time.Hour), time.Now())
	s.must(err)
	s.wantPage("/", "From the last nightly", "a broken suite", "absent")
}

func TestAPanicInSlowWorkIsItsError(t *testing.T) {
	_, _, err := await(newSlowWork(t.Context()), "k", 0, time.Now().Add(time.Hour),
		func(context.Context) (int, error) { panic("oh") })
	if err == nil {
		t.Error("no error")
	}
}
