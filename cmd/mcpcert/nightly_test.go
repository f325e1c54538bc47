package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/nightly"
	"github.com/mcpcert/mcpcert/telemetry"
)

const lenientConfig = "confidence: off\nthresholds: {selection_accuracy: off}\n"

func (c *certifier) nightly(status int, says string, args ...string) string {
	c.t.Helper()
	command := []string{"nightly", "--out", filepath.Join(c.dir, "out"), "--until", "2023-11-15"}
	return c.want(status, says, append(command, args...)...)
}

func (c *certifier) published(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.dir, "out", filepath.FromSlash(name)))
	return string(text)
}

func TestNightlyExitsWithTheWorstVerdict(t *testing.T) {
	c := newCertifier(t)
	c.nightly(exitTrouble, "nothing to certify")
	c.record("a", "v1", 3, telemetry.OK)
	c.nightly(exitInconclusive, "selection_accuracy: no ground truth")
	c.write("mcpcert.yaml", lenientConfig)
	c.nightly(exitDone, "index.html")
	c.nightly(exitInconclusive, "no run since 2023-11-14 22:13 UTC", "--window", "1h")
	c.nightly(exitTrouble, `no run of the agent "b"`, "--agent", "b")
	c.write("mcpcert.yaml", lenientConfig+"agents: {gone: {confidence: off}}")
	c.nightly(exitInconclusive, "silent")
	c.nightly(exitDone, "", "--retired", "gone")
	c.nightly(exitInconclusive, "no run is on record")
	c.write("mcpcert.yaml", lenientConfig) // an agent that never ran is known only by its entry
	c.nightly(exitDone, "")
	c.write("mcpcert.yaml", lenientConfig+"agents: {a: {suite: missing.yaml}}")
	c.nightly(exitTrouble, "missing.yaml")
	c.want(exitTrouble, `the configuration's "suite": open `, "certify")
	if c.published("agents/a/releases/v1.xml") != "" || strings.Contains(c.published("agents/a/badge.svg"), "pass") {
		t.Error("an earlier pass stands for a release that was not certified")
	}
	c.record("b", "v1", 3, telemetry.ToolError)
	c.nightly(exitFail, "missed error_rate")
}

func TestNightlyWritesWhatItsIndexNamesAndPosts(t *testing.T) {
	c := newCertifier(t)
	posts := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	defer server.Close()
	c.write("mcpcert.yaml", lenientConfig+"nightly: {console: 'https://console.example', webhook: '"+server.URL+"'}")
	c.record("../<b>", "V1", 3, telemetry.OK)
	c.record("../<b>", "v1", 3, telemetry.ToolError)
	printed := c.nightly(exitFail, "", "--format", "json")
	var night nightly.Night
	if err := json.Unmarshal([]byte(printed), &night); err != nil || printed != c.published("index.json") {
		t.Fatalf("%v in:\n%s", err, printed)
	}
	if len(night.Entries) != 2 || night.Entries[1].Baseline != "V1" {
		t.Fatalf("the entries are %+v", night.Entries)
	}
	for _, e := range night.Entries {
		for _, name := range []string{e.Files.HTML, e.Files.JSON, e.Files.Markdown, e.Files.JUnit, e.Files.Badge} {
			if text := strings.ToLower(c.published(name)); !strings.Contains(text, string(e.Verdict)) {
				t.Errorf("%s does not say %s", name, e.Verdict)
			}
		}
		if !strings.Contains(c.published("index.html"), e.Files.HTML) {
			t.Errorf("the index does not lead to %s", e.Files.HTML)
		}
	}
	c.nightly(exitFail, "")
	if len(posts) != 1 || !strings.Contains(<-posts, "https://console.example/certificates/"+night.Entries[1].Certificate) {
		t.Error("the change was not posted once, with its link")
	}
}

func TestNightlyKeyAsPeopleWriteIt(t *testing.T) {
	for _, text := range []string{
		``, `{}`, `{at: "02:00", window: 24h}`, `{at: 2:00, window: 7d, zone: Asia/Kolkata}`, `{at: "0 2 * * mon-fri"}`,
		`{at: "@daily", retired: old}`, `{webhook: "${NO_SUCH_HOOK:-}"}`,
		`{webhook: [{url: "http://127.0.0.1/a", format: slack}, "http://127.0.0.1/b"], retired: [a, b]}`,
	} {
		a := &app{config: goodConfig(t, "nightly: "+text)}
		if _, err := a.newSchedule(&nightlyFlags{}, "", nil); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for text, want := range map[string]string{
		`{at: "25:00"}`: "neither a time", `{at: 2}`: "neither a time", `{at: ""}`: "neither a time", `{at: [1]}`: "must be",
		`{at: "@every 1h"}`: "no fixed times", `{at: "0 0 30 2 *"}`: "never comes", `{at: "TZ=UTC"}`: "time zone",
		`{zone: Berlin}`: "not a time zone", `{window: 24}`: "not a window", `{window: 0s}`: "not a window",
		`{windw: 1h}`: `did you mean "window"`, `{webhook: {format: slack}}`: "needs a url",
		`{webhook: {url: x, format: teams}}`: "slack or json", `{webhook: "example/secret"}`: "must be a URL",
		`{webhook: "http://[secret"}`: "must be a URL", `{webhook: "${NO_SUCH_HOOK}"}`: "NO_SUCH_HOOK",
		`{console: "localhost:8080"}`: "must be a URL",
	} {
		c, err := configOf(t, "\nnightly: "+text)
		if err == nil {
			_, err = (&app{config: c}).newSchedule(&nightlyFlags{}, "", nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), ":2:") ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v; want line 2 and %q", text, err, want)
		}
	}
}

func TestNightlyTimeIsAFlagOfServeAlone(t *testing.T) {
	c := newCertifier(t)
	c.want(exitTrouble, "neither a time", "serve", "--at", "25:00")
	c.nightly(exitTrouble, "unknown flag", "--at", "02:00")
}
